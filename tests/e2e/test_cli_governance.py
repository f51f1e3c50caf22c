"""Policies, saved plans, revisions and rollback."""

import json
import stat

import pytest

from support.binary import ROOT
from support.golden import assert_golden
from support.manifests import graph, node
from support.nodes import queue, role
from support.terminal import Terminal

FORMATS = ROOT / "tests/fixtures/formats"


def policy(*rules):
    return {
        "apiVersion": "stackctl.dev/v1alpha1",
        "kind": "StackPolicy",
        "metadata": {"name": "house-rules"},
        "spec": {"rules": list(rules)},
    }


def description_of(cloud, name):
    return cloud.client("iam").get_role(RoleName=name)["Role"].get("Description")


def app(description):
    return graph("s", role("app", description=description), params={"token": ""})


def test_a_policy_denies_warns_and_waits(stackctl, cloud):
    rules = policy(
        {
            "match": {"kinds": ["Bucket"], "actions": ["create"]},
            "require": "object.spec.?versioning.status.orValue('') == 'Enabled'",
            "message": "buckets must be versioned",
        },
        {
            "match": {"kinds": ["Role"]},
            "require": "has(object.spec.description)",
            "message": "say what a role is for",
            "enforcement": "warn",
        },
        {
            "match": {"kinds": ["Queue"]},
            "require": "!object.spec.tags.owner.startsWith('AROA')",
            "message": "an owner is a team",
        },
    )
    flags = ["--policy", stackctl.write("policy.yaml", rules)]
    nodes = [role("app"), queue("jobs", tags={"owner": "${app.status.roleID}"})]
    file = stackctl.write("s.yaml", graph("s", *nodes, node("logs", "s3/Bucket", {"name": "logs"})))
    denied = stackctl("apply", "-f", file, *flags, "--yes", status=1)
    assert_golden("policy.txt", denied.text)
    assert denied.writes == []

    plan = stackctl.plan(graph("s", *nodes), *flags)
    assert plan.change("jobs")["policy"][0]["result"] == "pending"
    assert "an owner is a team" in stackctl.apply(graph("s", *nodes), *flags, status=1).stderr
    assert cloud.census() == {"Role": 1}


def test_a_policy_covers_repair_clean_up_and_delete(stackctl, cloud):
    stackctl.apply(app("one"))
    freeze = policy({"require": "change.stack != 'default/s'", "message": "frozen"})
    flags = ["--policy", stackctl.write("freeze.yaml", freeze)]
    stackctl.apply(app("one"), *flags)

    cloud.client("iam").update_role(RoleName="app", Description="by hand")
    for result in (
        stackctl.apply(app("one"), *flags, status=1),
        stackctl.apply(app("one"), freeze, status=1),
        stackctl.apply(graph("s"), *flags, status=1),
        stackctl.delete("s", *flags, status=1),
        stackctl.delete("s", "--retain-all", *flags, status=1),
    ):
        assert "frozen" in result.stderr
        assert "could not be evaluated" not in result.stderr
        assert result.writes == []


def test_a_faulty_policy_stops_the_run(stackctl, cloud):
    faulty = policy({"match": {"actions": ["crate"]}, "require": "objet.kind == 'Role'"})
    file = stackctl.write("policy.yaml", faulty)
    assert_golden("policy-mistakes.txt", stackctl("validate", "--policy", file, status=1).stderr)
    for path in (
        file,
        stackctl.write("empty.yaml", ""),
        stackctl.write("s.yaml", app("a")),
        "none",
    ):
        assert stackctl.apply(app("one"), "--policy", path, status=1).calls == []


def test_a_saved_plan_is_done_exactly_or_refused(stackctl, cloud):
    def save(stack):
        stackctl("plan", "-f", stackctl.write("s.yaml", stack), "--out", "s.plan")
        (stackctl.folder / "s.yaml").unlink()

    def assert_stale():
        result = stackctl.apply("--plan", "s.plan", status=1)
        assert "stale" in result.stderr
        assert result.writes == []

    save(app("one"))
    assert stat.S_IMODE((stackctl.folder / "s.plan").stat().st_mode) == 0o600
    for flags in (["--adopt"], ["--set", "token=x"], ["-n", "other"]):
        assert "cannot change" in stackctl.apply("--plan", "s.plan", *flags, status=1).stderr
    assert stackctl.apply("--plan", "s.plan").actions == {"app": "create"}
    assert_stale()

    save(app("two"))
    cloud.client("iam").update_role(RoleName="app", Description="by hand")
    assert_stale()

    save(app("two"))
    assert stackctl.apply("--plan", "s.plan").actions == {"app": "update"}
    assert description_of(cloud, "app") == "two"


def test_a_saved_plan_keeps_its_options_and_policies(stackctl, cloud):
    cloud.client("sqs").create_queue(QueueName="old")
    stack = graph(
        "s",
        queue("old", queueName="old"),
        role("app"),
        queue("new", queueName="new", tags={"a": "${app.status.roleID}"}),
    )
    rule = {
        "match": {"actions": ["create"], "kinds": ["Queue"]},
        "require": "object.spec.tags.a == ''",
    }
    flags = ["--adopt", "-n", "team", "--policy", stackctl.write("policy.yaml", policy(rule))]
    stackctl("plan", stack, *flags, "--out", "s.plan")

    result = stackctl.apply("--plan", "s.plan", status=1)
    assert result.json["stacks"][0]["name"] == "team/s"
    assert (result.change("old")["action"], result.change("old")["state"]) == ("adopt", "done")
    assert "house-rules" in result.stderr
    assert cloud.census() == {"Queue": 1, "Role": 1}


def test_a_saved_plan_stops_where_apply_would_ask_again(stackctl, cloud):
    def stack(name):
        late = "${source.status.roleID.size() > (source.spec.name == 'first' ? 0 : 99)}"
        return graph(
            "s", role("source", name=name), role("extra", name="extra", includeWhen=[late])
        )

    stackctl.apply(stack("first"))
    stackctl("plan", stack("second"), "--out", "s.plan")
    assert "saved plan did not show" in stackctl.apply("--plan", "s.plan", status=1).stderr
    assert "extra" in cloud.inventory()["Role"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"version": 3}), "format 3"),
        (lambda text: json.dumps(json.loads(text) | {"inputs": 3}), "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"options": {"adopt": [1]}}), "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"stacks": []}), "stale"),
    ],
)
def test_a_damaged_plan_is_refused(stackctl, cloud, damage, message):
    file = stackctl.write("s.plan", damage((FORMATS / "plan-1.json").read_text()))
    result = stackctl.apply("--plan", file, status=1)
    assert message in result.stderr
    assert result.writes == []


def test_a_plan_of_format_1_still_applies(stackctl, cloud):
    assert stackctl.apply("--plan", FORMATS / "plan-1.json").actions == {"app": "create"}
    assert description_of(cloud, "app") == "from a saved plan"


def test_history_and_rollback(stackctl, cloud):
    def history():
        revisions = stackctl("history", "s", "-o", "json").json["revisions"]
        return [(it["revision"], it["result"]) for it in revisions]

    stackctl.apply(app("one"))
    assert "no earlier revision" in stackctl("rollback", "s", "--yes", status=1).stderr
    stackctl.apply(app("two"))
    stackctl.apply(app("two"))
    fault = cloud.faults.fail(lambda call: call.writes, "AccessDenied", status=403, times=1)
    stackctl.apply(app("three"), status=1)
    assert fault.struck.is_set()
    assert history() == [(1, "converged"), (2, "converged"), (3, "failed")]

    assert stackctl("rollback", "s", "--yes", "-o", "json").json["revision"] == 2
    assert stackctl("rollback", "s", "1", status=1).writes == []  # it asks, as apply does
    freeze = stackctl.write("freeze.yaml", policy({"require": "false"}))
    assert stackctl("rollback", "s", "1", "--yes", "--policy", freeze, status=1).writes == []
    stackctl("rollback", "s", "1", "--yes")
    assert description_of(cloud, "app") == "one"
    assert history()[3:] == [(4, "converged"), (5, "converged")]
    assert "no revision 9" in stackctl("rollback", "s", "9", status=1).stderr


def test_revisions_are_bounded_but_keep_the_last_that_worked(stackctl, cloud):
    stackctl.apply(app("good"))
    cloud.faults.fail(lambda call: call.writes, "AccessDenied", status=403)
    for number in range(11):
        stackctl.apply(app(f"bad {number}"), status=1)
    revisions = stackctl("history", "s", "-o", "json").json["revisions"]
    assert [it["revision"] for it in revisions] == [1, *range(4, 13)]


def test_a_revision_holds_only_its_own_stack(stackctl):
    def pair(value):
        return [graph(name, outputs={"value": f"{name}-{value}"}) for name in ("left", "right")]

    stackctl.apply(*pair(1))
    stackctl.apply(*pair(2))
    stackctl("rollback", "left", "--yes")
    assert stackctl("output", "left", "value").stdout == "left-1\n"
    assert stackctl("output", "right", "value").stdout == "right-2\n"
    assert "right" not in stackctl("state", "export", "left").stdout


def test_rollback_asks_again_for_secrets(stackctl, cloud):
    stackctl.apply(app("a-${params.token}"), "--set-secret", "token=hunter2")
    stackctl.apply(app("plain"))
    missing = stackctl("rollback", "s", "--yes", status=1)
    assert "--set-secret" in missing.stderr
    assert missing.writes == []

    terminal = Terminal(stackctl, "rollback", "s")
    terminal.answer("sensitive, not shown", "hunter3")
    terminal.answer("Make this change?", "yes")
    terminal.wait()
    assert "hunter3" not in terminal.screen
    assert description_of(cloud, "app") == "a-hunter3"


def test_saving_a_plan_never_overwrites_another_kind_of_file(stackctl):
    file = stackctl.write("s.yaml", graph("s"))
    before = (stackctl.folder / file).read_text()
    assert "not a saved plan" in stackctl("plan", "-f", file, "--out", file, status=1).stderr
    assert (stackctl.folder / file).read_text() == before


def test_files_lend_a_saved_plan_and_a_rollback_only_their_secrets(stackctl, cloud):
    schema = {
        "apiVersion": "v1alpha1",
        "kind": "Worker",
        "spec": {"token": "string | sensitive=true", "delay": "string"},
    }
    jobs = queue(
        queueName="${schema.metadata.name}",
        delaySeconds="${schema.spec.delay}",
        tags={"token": "${schema.spec.token}"},
    )
    definition = {
        "apiVersion": "kro.run/v1alpha1",
        "kind": "ResourceGraphDefinition",
        "metadata": {"name": "worker"},
        "spec": {"schema": schema, "resources": [jobs]},
    }

    def workers(delay):
        return [
            {
                "apiVersion": "kro.run/v1alpha1",
                "kind": "Worker",
                "metadata": {"name": name},
                "spec": {"token": f"hunter2-{name}", "delay": delay},
            }
            for name in ("one", "two")
        ]

    def settings(name):
        sqs = cloud.client("sqs")
        url = sqs.get_queue_url(QueueName=name)["QueueUrl"]
        read = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["DelaySeconds"])
        return read["Attributes"]["DelaySeconds"], sqs.list_queue_tags(QueueUrl=url)["Tags"][
            "token"
        ]

    stackctl("plan", definition, *workers("1"), "--out", "s.plan")
    assert stackctl.apply("--plan", "s.plan", status=1).writes == []
    stackctl.apply("--plan", "s.plan", *workers("9"))
    assert settings("one") == ("1", "hunter2-one")

    stackctl.apply(definition, *workers("5"))
    stackctl("rollback", "worker/two", "--yes", *workers("9"))
    assert [settings("one"), settings("two")] == [("5", "hunter2-one"), ("1", "hunter2-two")]
    for name in ("s.plan", ".stackctl/state.db"):
        assert b"hunter2" not in (stackctl.folder / name).read_bytes()


def test_a_saved_plan_of_a_new_stack_is_refused_in_another_region(stackctl, cloud):
    stackctl.plan(graph("s", queue("jobs")), "--out", "saved")
    result = stackctl.apply("--plan", "saved", "--region", "eu-west-1", status=1)
    assert "stale" in result.stderr
    assert result.writes == []


def test_a_policy_sees_the_labels_of_what_is_deleted(stackctl, cloud):
    precious = queue("jobs")
    precious["template"]["metadata"]["labels"] = {"tier": "gold"}
    stackctl.apply(graph("s", precious))
    rule = {"require": "object.metadata.?labels.tier.orValue('') != 'gold'"}
    rules = stackctl.write("rules.yaml", policy(rule))
    assert stackctl.delete("s", "--policy", rules, status=1).writes == []
