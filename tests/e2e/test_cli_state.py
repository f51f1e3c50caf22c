"""state export, import, migrate and unlock, and a damaged local store."""

import json

from support.binary import ROOT
from support.manifests import graph
from support.nodes import role

STACK = graph("s", role("app"), outputs={"name": "${app.spec.name}"})


def test_a_backup_restores_the_stack_and_overwrites_nothing(stackctl, cloud):
    assert "nothing to export" in stackctl("state", "export", status=1).stderr
    stackctl.apply(STACK)
    backup = stackctl("state", "export").stdout
    assert "already has records" in stackctl("state", "import", "-", stdin=backup, status=1).stderr

    stackctl("state", "import", stackctl.write("backup.json", backup), "--state", "restored")
    assert stackctl.apply(STACK, "--state", "restored").writes == []

    for damaged in (backup[:-20], json.dumps(json.loads(backup) | {"stacks": [3]})):
        result = stackctl("state", "import", "-", "--state", "other", stdin=damaged, status=1)
        assert "damaged" in result.stderr
    assert not (stackctl.folder / "other").exists()


def test_an_export_of_format_1_opens_with_its_revisions(stackctl, cloud):
    stackctl("state", "import", ROOT / "tests/fixtures/formats/export-1.json")
    assert stackctl("output", "s", "name").stdout == "second\n"
    revisions = stackctl("history", "s", "-o", "json").json["revisions"]
    assert [it["result"] for it in revisions] == ["converged", "converged"]

    stackctl("rollback", "s", "--yes")
    assert stackctl("output", "s", "name").stdout == "first\n"
    assert cloud.inventory() == {"Role": ["first"]}


def test_migrating_keeps_the_holder_and_disables_the_source(stackctl, cloud):
    bucket = {"Bucket": "state", "CreateBucketConfiguration": {"LocationConstraint": "us-west-2"}}
    cloud.client("s3").create_bucket(**bucket)
    shared = "s3://state/team"
    stackctl.apply(STACK)
    assert "already in" in stackctl("state", "migrate", "--to", "./.stackctl/", status=1).stderr
    stackctl("state", "migrate", "--to", shared)
    stackctl("state", "migrate", "--to", shared)

    for words in (["apply", STACK, "--yes"], ["delete", "s", "--yes"], ["output", "s"]):
        refused = stackctl(*words, status=1)
        assert shared in refused.stderr
        assert refused.writes == []
    assert f"moved to {shared}" in stackctl("list").stdout

    moved = stackctl.apply(STACK, env={"STACKCTL_STATE": shared})
    assert [call for call in moved.writes if call.service != "s3"] == []
    assert len(stackctl("history", "s", "--state", shared, "-o", "json").json["revisions"]) == 1

    copy = stackctl("state", "export", "--state", shared).stdout
    assert "left out" in stackctl("state", "import", "-", "--state", "copy", stdin=copy).stderr

    stackctl("state", "migrate", "s", "--state", shared, "--to", ".stackctl")
    stackctl.delete("s")
    assert cloud.census() == {"Bucket": 1}


def test_a_stack_moves_into_a_cluster_untouched(stackctl, cloud, kube):
    address = f"kube://{kube.name}"
    stackctl.apply(STACK)
    stackctl("state", "migrate", "s", "--to", address)
    assert stackctl.apply(STACK, "--state", address).writes == []
    stackctl.delete("s", "--state", address)
    assert cloud.inventory() == {}


def test_unlock_asks_and_the_old_holder_stores_nothing_more(stackctl, cloud):
    held = cloud.faults.hold_reply("CreateRole")
    stuck = stackctl.start("apply", STACK, "--yes")
    stuck.wait_until(held.struck.is_set, "the create")
    assert f"pid {stuck.popen.pid}" in stackctl("state", "unlock", "s", status=1).stderr

    stackctl("state", "unlock", "s", "--yes")
    stackctl.apply(STACK)
    before = stackctl("state", "export").json
    held.release()
    assert "lock" in stuck.wait(status=1).stderr
    assert stackctl("state", "export").json == before
    assert cloud.census() == {"Role": 1}
    assert "was not locked" in stackctl("state", "unlock", "s").stdout


def test_damaged_state_is_never_an_empty_stack(stackctl, cloud):
    stackctl.apply(STACK)
    (stackctl.folder / ".stackctl/state.db").write_bytes(b"")
    for words in (["apply", STACK, "--yes"], ["plan", STACK], ["delete", STACK, "--yes"], ["list"]):
        result = stackctl(*words, status=1)
        assert "is damaged" in result.stderr
        assert result.writes == []
