"""Staged rollouts of a definition. `make test-rollouts` runs them with 200 instances."""

import math
import random
import threading

import pytest

from support import nodes
from support.checks import SHORT_WINDOW
from support.cluster import kubeconfig_for, writes_in
from support.controller import HOME, condition, serve
from support.fleet import FAULT, NAME, SITE, SIZE, STEPS, Fleet, site
from support.objects import CONFIG_MAP, CRD, DEFINITION, REVISION, config_map, item, manifest
from support.relay import Relay
from support.waiting import DEADLINE_SECONDS

QUARTER = math.ceil(SIZE / 4)
AWS = ("--aws-namespaces=*", *SHORT_WINDOW)
LEASE = "coordination.k8s.io/v1/Lease"


def table():
    return nodes.table(tableName=NAME)


def tables(cloud):
    return cloud.census().get("Table", 0)


def test_a_bad_edit_reaches_only_the_first_step_and_a_good_one_all(
    start_controller, kube, stackctl
):
    fleet = Fleet(start_controller(), kube, site("1", rollout=STEPS))
    kube.put(site(FAULT, rollout=STEPS))
    status = fleet.wait_for_phase("Halted", 2)
    (fault,) = status["rollout"]["haltedBy"]
    assert fault["name"] == f"{kube.name}/site0"
    assert "division by zero" in fault["reason"]
    fleet.wait_for_counts({"revision": 2, "failed": 1}, {"revision": 1, "ready": SIZE - 1})
    assert condition(kube.get(DEFINITION, "site"))["reason"] == "Halted"
    shown = stackctl("rollout", "status", "site", "--detailed-exitcode", status=2).stdout
    assert "revision 2: Halted at step 1 of 3" in shown
    assert f"{kube.name}/site0: " in shown

    # After a restart the older revision is still served, to a new instance too.
    fleet.controller.stop()
    kube.delete(CONFIG_MAP, "site1")
    kube.put(manifest(SITE, "a-newcomer", spec={}))
    fleet.controller = start_controller()
    fleet.wait_for_counts({"revision": 2, "failed": 1}, {"revision": 1, "ready": SIZE})
    fleet.controller.wait_for(lambda: fleet.on_version("1") == fleet.names, "the repair")

    kube.put(site("3", rollout=STEPS))
    fleet.wait_for_phase("Complete", 3)
    fleet.wait_for_counts({"revision": 3, "ready": SIZE + 1})
    assert fleet.on_version("3") == fleet.names
    assert kube.names(REVISION) == [f"site-r0000{it}" for it in (1, 2, 3)]
    stackctl("rollout", "status", "site", "--detailed-exitcode")


def test_no_kill_moves_more_than_a_step_allows(start_controller, kube, cluster):
    chance = random.Random(20)
    fleet = Fleet(start_controller("--leader-elect"), kube, site("1", gated=True, rollout=STEPS))
    kube.put(site("2", gated=True, rollout=STEPS))
    released = set()

    def check():
        moved = fleet.on_version("2")
        assert len(moved) <= min(it for it in (1, QUARTER, SIZE, SIZE + 1) if it > len(released))
        return [it for it in moved if it not in released]

    def kill_and_restart():
        passes = fleet.controller.metric("stackctl_reconciles_total") + chance.randrange(3)
        for _ in range(chance.randrange(40)):
            if fleet.controller.metric("stackctl_reconciles_total") > passes:
                break
        fleet.controller.process.kill()
        cluster.request("DELETE", cluster.path(LEASE, "stackctl", HOME))
        fleet.controller = start_controller("--leader-elect")

    while len(released) < SIZE:
        kill_and_restart()
        waiting = fleet.controller.wait_for(check, "an instance to move")
        chosen = chance.sample(waiting, chance.randint(math.ceil(len(waiting) / 2), len(waiting)))
        released.update(chosen)
        fleet.release(chosen, "2")
    fleet.wait_for_phase("Complete", 2)


def test_an_edit_that_drops_a_table_under_the_guard_deletes_none(
    start_controller, kube, cloud, stackctl
):
    guarded = {"rollout": STEPS, "data_loss": "refuse"}
    fleet = Fleet(start_controller(*AWS), kube, site("1", table(), **guarded))

    start = len(kube.cluster.audit())
    preview = stackctl("plan", "--instances", "-o", "json", site("1", **guarded), status=1)
    assert preview.json["totals"] == {
        "changed": 0,
        "unchanged": 0,
        "failing": SIZE,
        "kept": 0,
        "losingData": SIZE,
        "objectsLosingData": SIZE,
    }
    assert preview.writes == []
    assert (
        writes_in(it for it in kube.cluster.audit(start) if it["user"]["username"] == "admin") == []
    )

    kube.put(site("1", **guarded))
    assert "table" in fleet.wait_for_phase("Halted", 2)["rollout"]["message"]
    assert tables(cloud) == SIZE


def test_a_deadline_rolls_back_and_keeps_new_data(start_controller, kube, cloud, stackctl):
    settings = {"rollout": "1,2", "on_failure": "rollback", "gated": True}
    fleet = Fleet(start_controller(*AWS), kube, site("1", **settings), size=4)
    kube.put(site("2", table(), **settings))
    fleet.controller.wait_for(lambda: fleet.on_version("2") == ["site0"], "the first step")
    waiting = fleet.controller.wait_for_ready(kube, SITE, "site0", "False", "readyWhen")
    assert waiting["status"]["stackctl"]["nodes"][0] == {
        "id": "page",
        "kind": "ConfigMap",
        "object": f"{kube.name}/site0",
        "state": "waiting",
        "waitingFor": 'readyWhen ${page.data.?seen.orValue("1") == page.data.version}, '
        'but data.seen is not set, data.version is "2"',
    }
    fleet.release(["site0"], "2")
    fleet.controller.wait_for(lambda: tables(cloud) == 2, "the second step")
    fleet.annotate(DEFINITION, "site", "rollout-deadline", "1ms")

    status = fleet.wait_for_phase("RollingBack", 2)
    assert status["rollout"]["haltedBy"] == [
        {"name": f"{kube.name}/site1", "reason": "it was not ready by the deadline"}
    ]
    fleet.release(["site0"], "1")
    fleet.wait_for_phase("RolledBack", 2)
    assert (fleet.on_version("1"), tables(cloud)) == (fleet.names, 2)

    fleet.annotate(DEFINITION, "site", "rollout-deadline", None)
    stackctl("rollout", "resume", "site")
    fleet.wait_for_phase("Progressing", 2)
    fleet.release(fleet.names, "2")
    fleet.wait_for_phase("Complete", 2)
    assert tables(cloud) == 4


def test_a_failed_instance_goes_back_to_its_own_last_revision(start_controller, kube):
    fleet = Fleet(start_controller(), kube, site("1", on_failure="rollback"), size=1)
    refused = config_map(f"{NAME}-more", {"not a key": "x"})
    kube.put(site("2", item("more", refused), on_failure="rollback"))
    stored = fleet.controller.wait_for_ready(kube, SITE, "site0", "False", "RolledBack")
    details = stored["status"]["stackctl"]
    assert (details["revision"], details["rolledBackTo"]) == (2, 1)
    assert fleet.on_version("1") == ["site0"]


def test_order_soak_pins_pause_and_undo(start_controller, kube, stackctl):
    settings = {"rollout": "1,2", "rollout_order": "env=dev,env=test", "rollout_soak": "1h"}
    stages = ["prod", "test", "prod", "dev"]
    fleet = Fleet(
        start_controller(), kube, site("1", **settings), 4, lambda index: {"env": stages[index]}
    )
    assert "no earlier revision" in stackctl("rollout", "undo", "site", status=1).stderr
    fleet.annotate(SITE, "site2", "revision", "1")
    stackctl("rollout", "pause", "site")
    kube.put(site("2", **settings))
    fleet.wait_for_phase("Paused", 2)
    assert fleet.on_version("2") == []

    stackctl("rollout", "resume", "site")
    fleet.wait_for_phase("Soaking", 2)
    assert fleet.on_version("2") == ["site3"]
    fleet.annotate(DEFINITION, "site", "rollout-soak", "1ms")
    fleet.wait_for_phase("Complete", 2)
    fleet.wait_for_counts({"revision": 2, "ready": 3}, {"revision": 1, "ready": 1, "pinned": 1})

    stackctl("rollout", "undo", "site")
    fleet.wait_for_phase("RolledBack", 2)
    assert fleet.on_version("1") == fleet.names
    fleet.annotate(SITE, "site2", "revision", "9")
    fleet.controller.wait_for_ready(kube, SITE, "site2", "False", "has no revision 9")


def test_instances_that_wait_keep_their_fields(start_controller, kube):
    first = site("${schema.spec.old}", spec={"old": "string | default=1"}, rollout="1")
    fleet = Fleet(start_controller(), kube, first, size=2)
    kube.patch(SITE, "site1", {"spec": {"old": "mine"}})
    fleet.controller.wait_for(lambda: fleet.on_version("mine"), "the edit")

    second = site(
        "${schema.spec.new}", spec={"new": "string | default=2"}, rollout="1", rollout_soak="1h"
    )
    second["metadata"]["annotations"]["kro.run/allow-breaking-changes"] = "true"
    kube.put(second)
    fleet.wait_for_phase("Soaking", 2)
    fleet.annotate(DEFINITION, "site", "rollout-paused", "true")
    kube.patch(
        DEFINITION, "site", {"metadata": {"annotations": {"kro.run/allow-breaking-changes": None}}}
    )
    kube.delete(CONFIG_MAP, "site1")
    fleet.controller.wait_for(lambda: fleet.on_version("mine") == ["site1"], "the repair")

    def fields():
        (version,) = kube.get(CRD, "sites.kro.run")["spec"]["versions"]
        return list(version["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"])

    assert fields() == ["new", "old"]
    fleet.annotate(DEFINITION, "site", "rollout-soak", None)
    fleet.annotate(DEFINITION, "site", "rollout-paused", None)
    assert fleet.wait_for_phase("Complete", 2)["state"] == "Active"
    fleet.controller.wait_for(lambda: fields() == ["new"], "the old field to go")


def test_a_rollout_spans_the_shards(start_controller, kube):
    start_controller("--selector=shard=1")
    controller = start_controller("--selector=shard=0")
    first = site("1", rollout="1,2")
    fleet = Fleet(controller, kube, first, 4, lambda index: {"shard": str(index % 2)})
    kube.put(site("2", gated=True, rollout="1,2"))
    fleet.wait_for_counts({"revision": 2, "progressing": 1}, {"revision": 1, "ready": 3})
    fleet.release(fleet.names, "2")
    fleet.wait_for_phase("Complete", 2)
    assert fleet.on_version("2") == fleet.names


def test_an_instance_awaits_approval_of_each_revision(start_controller, kube):
    fleet = Fleet(start_controller(), kube, site("1", rollout="1"), size=2)
    fleet.annotate(SITE, "site0", "approval", "manual")
    kube.put(site("2", rollout="1", rollout_deadline="1h"))
    stored = fleet.controller.wait_for_ready(kube, SITE, "site0", "False", "AwaitingApproval")
    plan = stored["status"]["stackctl"]["plan"]
    assert [(it["node"], it["action"]) for it in plan["changes"]] == [("page", "update")]
    assert "status.stackctl.plan" in condition(stored)["message"]
    fleet.wait_for_counts({"revision": 2, "awaitingApproval": 1}, {"revision": 1, "ready": 1})
    assert fleet.on_version("2") == []

    fleet.annotate(SITE, "site0", "approve", plan["digest"])
    fleet.wait_for_phase("Complete", 2)
    kube.put(site("3", rollout="1"))
    fleet.wait_for_counts({"revision": 3, "awaitingApproval": 1}, {"revision": 2, "ready": 1})
    assert fleet.on_version("3") == []


def test_a_preview_groups_like_changes(start_controller, kube, stackctl):
    fleet = Fleet(start_controller(), kube, site("1"), size=6)
    kube.patch(SITE, "site4", {"spec": {"zero": 1}})
    fleet.annotate(SITE, "site5", "revision", "1")
    more = item("more", config_map(f"{NAME}-more"), includeWhen=["${schema.spec.zero > 0}"])
    edit = site("2-" + NAME, more)
    preview = stackctl.plan(edit, "--instances").json
    groups = [[name.partition("/")[2] for name in it["instances"]] for it in preview["stacks"]]
    assert groups == [fleet.names[:4], ["site4"]]
    assert preview["kept"] == [{"name": f"{kube.name}/site5", "reason": "pinned"}]
    shown = stackctl("plan", edit, "--instances", "--detailed-exitcode", status=2).stdout
    assert "4 instances of site: " in shown
    assert "Instances: 5 to change, 0 unchanged, 0 would fail, 1 pinned" in shown

    breaking = site("1", spec={"other": "string"})
    assert "spec.zero is removed" in stackctl("plan", breaking, "--instances", status=1).stderr


def test_old_revisions_go_unless_they_are_in_use(start_controller, kube):
    fleet = Fleet(start_controller("--keep-revisions=2"), kube, site("1"), size=1)
    fleet.annotate(SITE, "site0", "revision", "1")
    for version in "2345":
        serve(fleet.controller, kube, site(version))
    kept = [f"site-r0000{it}" for it in (1, 4, 5)]
    fleet.controller.wait_for(lambda: kube.names(REVISION) == kept, "the others to go")


@pytest.mark.parametrize(
    ("annotations", "message"),
    [
        ({"rolout": "1"}, 'did you mean "stackctl.dev/rollout"'),
        ({"rollout": "1;50%"}, "neither a count nor a percentage"),
        ({"rollout": "0"}, "neither a count nor a percentage"),
        ({"rollout": "150%"}, "neither a count nor a percentage"),
        ({"rollout": "25%,25%"}, "no larger than a step before it"),
        ({"rollout": "100%,3"}, "no larger than a step before it"),
        ({"rollout": 1}, "quotes"),
        ({"rollout_soak": "5"}, "takes a duration"),
        ({"rollout_order": "dev,prod"}, "takes labels"),
        ({"rollout_paused": "yes"}, "must be one of"),
        ({"rollout_undo": "last"}, "number of a revision"),
    ],
)
def test_a_faulty_annotation_is_refused(stackctl, annotations, message):
    assert message in stackctl("validate", site("1", **annotations), status=1).stderr


def test_a_faulty_annotation_moves_nothing(start_controller, kube):
    fleet = Fleet(start_controller(), kube, site("1", rollout="1"), size=2)
    kube.put(site("2", rollout="one"))
    fleet.controller.wait_for_ready(kube, DEFINITION, "site", "False", "neither a count")
    fleet.controller.stop()
    kube.delete(CONFIG_MAP, "site1")
    start_controller().wait_for(lambda: fleet.on_version("1") == fleet.names, "the repair")


def test_an_edit_made_while_no_controller_ran_begins(start_controller, stackctl, kube, cluster):
    """The list of instances arrives while the definition's first status is on its way."""
    fleet = Fleet(start_controller(), kube, site("1", rollout="1"), size=2)
    fleet.controller.stop()
    kube.put(site("2", rollout="1"))
    is_writing, may_write = threading.Event(), threading.Event()

    def hold_back(method, path):
        if method != "GET" and path.endswith("/resourcegraphdefinitions/site/status"):
            is_writing.set()
            may_write.wait(DEADLINE_SECONDS)
        elif path.endswith("/v1alpha1/sites"):
            is_writing.wait(DEADLINE_SECONDS)
        return False

    with Relay(cluster, cluster.token_of(HOME, "stackctl")) as relay:
        relay.throttles = hold_back
        settings = kubeconfig_for({"server": relay.url}, {"token": relay.accepted_token})
        controller = start_controller(kubeconfig=stackctl.write("config", settings))
        fleet.controller = controller
        controller.wait_for(lambda: controller.metric("stackctl_reconciles_total") >= 2, "a pass")
        may_write.set()
        fleet.wait_for_phase("Complete", 2)
        controller.stop()
