"""Targets, replacement on request, rollback on failure, and looking at every stack."""

import json

import pytest

from support import nodes
from support.checks import SHORT_WINDOW, assert_refused, assert_settled, kill_after, queues
from support.manifests import graph
from support.objects import item, manifest

ROLLBACK = ("--on-failure", "rollback", *SHORT_WINDOW)


def test_a_target_brings_what_it_depends_on_and_nothing_else(stackctl, cloud):
    stackctl.apply(graph("s", nodes.queue("old", queueName="old"), nodes.role()))
    stack = graph("s", *nodes.network(), nodes.queue(), nodes.role(description="changed"))
    partial = stackctl.apply(stack, "--target", "subnetA")
    assert partial.actions == {"vpc": "create", "subnetA": "create"}
    assert (partial.json["stacks"][0]["state"], partial.json["stacks"][0]["partial"]) == (
        "partial",
        True,
    )
    assert queues(cloud) == ["old"]
    assert "partial" in stackctl("status", "s", "--detailed-exitcode", status=2).stdout
    assert stackctl("history", "s", "-o", "json").json["revisions"][-1]["result"] == "partial"
    assert "This is partial" in stackctl("plan", stack, "--target", "queue").stdout

    assert set(stackctl.apply(stack).actions) == {"subnetB", "queue", "role", "old"}
    stackctl("status", "s", "--detailed-exitcode")


def test_a_target_may_be_inside_a_nested_stack_or_a_collection(stackctl, cloud):
    zones = {"zones": ["us-west-2a", "us-west-2b"]}
    stack = graph(
        "s", item("net", manifest("kro.run/v1alpha1/Network", "main", spec=zones)), nodes.queue()
    )
    subnet = "net/publicSubnets[main-public-us-west-2b]"
    assert set(stackctl.apply(stack, "--target", subnet).actions) == {
        "net/vpc",
        "net/gateway",
        "net/publicRoutes",
        subnet,
    }
    assert_refused(stackctl.apply(stack, "--target", "net/nat", status=1), 'no node "net/nat"')


def test_a_target_leaves_the_old_object_to_its_other_users_and_other_stacks_alone(stackctl, cloud):
    def stack(block):
        return graph("s", nodes.vpc(cidrBlocks=[block]), nodes.security_group())

    stackctl.apply(stack("10.0.0.0/16"))
    partial = stackctl.apply(stack("10.1.0.0/16"), graph("t", nodes.queue()), "--target", "vpc")
    assert "stays until a whole apply, as group uses it" in partial.text
    assert cloud.census() == {"VPC": 2, "SecurityGroup": 1}
    assert "default/t" not in stackctl("list").stdout
    stackctl.apply(stack("10.1.0.0/16"))
    assert cloud.census() == {"VPC": 1, "SecurityGroup": 1}


def test_replace_makes_one_new_object_and_moves_its_dependents(stackctl, cloud):
    tagged = nodes.queue(tags={"server": "${server.status.instanceID}"})
    stack = graph("s", *nodes.network(), nodes.instance(), tagged)
    old = stackctl.apply(stack).change("server")["id"]
    stackctl.plan(stack, "--replace", "server", "--out", "saved.plan")
    assert json.loads((stackctl.folder / "saved.plan").read_text())["version"] == 2
    replaced = stackctl.apply("--plan", "saved.plan")
    assert replaced.actions == {"server": "replace", "queue": "update"}
    assert replaced.change("server")["oldID"] == old
    assert cloud.census()["Instance"] == 1
    assert_settled(stackctl, stack)


def test_replace_is_no_consent_to_losing_data_or_protection(stackctl, cloud):
    stack = graph("s", nodes.queue(), nodes.role(annotations={"protect": "true"}))
    stackctl.apply(stack)
    assert_refused(stackctl.apply(stack, "--replace", "queue", status=1), "--allow-replace queue")
    assert_refused(stackctl.apply(stack, "--replace", "role", status=1), "protected")
    assert_refused(stackctl.apply(stack, "--replace", "rolle", status=1), 'did you mean "role"')


def refuse_roles(cloud):
    cloud.faults.fail(
        lambda call: call.operation == "CreateRole" and call.params["RoleName"] == "late",
        "ValidationError",
        "No more roles",
    )


def late_role(*after):
    return nodes.role("late", name="late", annotations={"depends-on": ",".join(after)})


def test_a_failed_apply_returns_to_the_very_objects_and_keeps_what_it_did_not_make(stackctl, cloud):
    good = graph("s", nodes.vpc(), nodes.bucket(), nodes.queue(delaySeconds="1"), nodes.policy())
    stackctl.apply(good)
    before = cloud.inventory()
    cloud.client("s3").put_object(Bucket="files", Key="kept", Body=b"data")
    cloud.client("iam").create_role(RoleName="app", AssumeRolePolicyDocument=nodes.TRUST)
    refuse_roles(cloud)
    bad = graph(
        "s",
        nodes.vpc(cidrBlocks=["10.1.0.0/16"]),
        nodes.bucket(name="files-2"),
        nodes.queue(delaySeconds="2"),
        nodes.role(),
        nodes.table(),
        late_role("vpc", "bucket", "queue", "role", "table"),
    )
    failed = stackctl.apply(bad, *ROLLBACK, "--adopt", "--allow-replace", "bucket", status=1)
    rollback = failed.json["stacks"][0]["rollback"]
    assert (rollback["ok"], rollback["revision"]) == (True, 1)
    assert "No more roles" in failed.json["errors"][0]["message"]
    after = cloud.inventory()
    assert all(after[kind] == before[kind] for kind in ("VPC", "Queue", "Policy"))
    retained = stackctl("retained", "-o", "json").json["retained"]
    assert sorted(it["node"] for it in retained) == ["bucket", "role", "table"]
    assert cloud.client("s3").get_object(Bucket="files", Key="kept")["Body"].read() == b"data"
    assert_settled(stackctl, good)
    assert "rollback of 2" in stackctl("history", "s").stdout

    cloud.faults.clear()
    cloud.client("s3").delete_object(Bucket="files", Key="kept")
    assert stackctl.apply(bad, *ROLLBACK, "--allow-replace", "bucket").actions["table"] == "adopt"
    assert cloud.census() == {"VPC": 1, "Bucket": 1, "Queue": 1, "Role": 2, "Table": 1}


def test_a_rollback_undoes_a_move_that_only_an_annotation_tells_of(stackctl, cloud):
    stackctl.apply(graph("s", nodes.vpc()))
    before = cloud.inventory()
    refuse_roles(cloud)
    moved = graph("s", nodes.vpc("main", annotations={"moved-from": "vpc"}), late_role("main"))
    moved["metadata"]["annotations"] = {"stackctl.dev/on-failure": "rollback"}
    failed = stackctl("apply", "--yes", moved, *SHORT_WINDOW, status=1)
    assert "If it fails: it returns to revision 1" in failed.stdout
    assert "default/s is back at revision 1" in failed.stderr
    assert cloud.inventory() == before


def test_a_rollback_takes_its_secrets_from_the_run_and_none_of_its_settings(stackctl, cloud):
    def stack(*more):
        tagged = nodes.queue(delaySeconds="${params.delay}", tags={"key": "${params.key}"})
        return graph("s", tagged, *more, params={"delay": "1", "key": ""})

    secret = ("--set-secret", "key=open-sesame")
    stackctl.apply(stack(), *secret)
    refuse_roles(cloud)
    bad = stack(late_role("queue"))
    assert_refused(stackctl.apply(bad, *ROLLBACK, status=1), "could not return to revision 1")
    stackctl.apply(bad, *ROLLBACK, *secret, "--set", "delay=9", status=1)
    assert_settled(stackctl, stack(), *secret)


def test_there_is_no_way_back_from_a_first_apply_or_once_old_objects_are_going(stackctl, cloud):
    refuse_roles(cloud)
    first = stackctl.apply(graph("s", nodes.bucket(), late_role("bucket")), *ROLLBACK, status=1)
    assert "rollback" not in first.json["stacks"][0]
    stackctl.apply(graph("s", nodes.bucket()))
    cloud.client("s3").put_object(Bucket="files", Key="kept", Body=b"data")
    for _ in range(2):
        stuck = stackctl.apply(graph("s", nodes.vpc()), *ROLLBACK, status=1)
        assert "rollback" not in stuck.json["stacks"][0]
    assert cloud.census() == {"Bucket": 1, "VPC": 1}


def test_a_deleted_stack_is_not_brought_back_by_a_rollback(stackctl, cloud):
    stackctl.apply(graph("s", nodes.queue()))
    stackctl.delete("s")
    refuse_roles(cloud)
    for _ in range(2):
        stackctl.apply(graph("s", nodes.vpc(), late_role("vpc")), *ROLLBACK, status=1)
    assert cloud.census() == {"VPC": 1}


def test_the_rollback_command_finishes_a_killed_one_by_the_same_rules(stackctl, cloud):
    good = graph("s", nodes.vpc())
    stackctl.apply(good)
    refuse_roles(cloud)
    bad = graph("s", nodes.vpc(), nodes.queue(), nodes.policy(), late_role("queue", "policy"))
    kill_after(stackctl, cloud, "DeletePolicy", "apply", "--yes", bad, *ROLLBACK)
    preview = stackctl("rollback", "s", "--dry-run", "-o", "json")
    assert (preview.writes, preview.actions.get("queue", "retain")) == ([], "retain")
    stackctl("rollback", "s", "--yes", *SHORT_WINDOW)
    assert cloud.census() == {"VPC": 1, "Queue": 1}
    assert_settled(stackctl, good)


def test_a_partial_apply_cannot_be_rolled_back(stackctl, cloud):
    refused = stackctl.apply(graph("s", nodes.vpc()), *ROLLBACK, "--target", "vpc", status=1)
    assert_refused(refused, "--on-failure stop")


@pytest.mark.parametrize("command", [("drift",), ("status", "--detailed-exitcode")])
def test_drift_and_status_take_every_living_stack(stackctl, cloud, command):
    assert_refused(stackctl(*command, status=1), "no stacks")
    stackctl.apply(*(graph(it, nodes.queue(queueName=it)) for it in "abc"))
    stackctl.delete("c")
    well = stackctl(*command, "-o", "json")
    assert [it["name"] for it in well.json["stacks"]] == ["default/a", "default/b"]
    sqs = cloud.client("sqs")
    sqs.delete_queue(QueueUrl=sqs.get_queue_url(QueueName="a")["QueueUrl"])
    assert "default/b" in stackctl(*command, "--visibility-window", "1ms", status=2).stdout
    stackctl(*command, "b")


def test_a_saved_delete_does_what_it_showed_or_refuses(stackctl, cloud):
    stackctl.apply(graph("s", nodes.queue(), nodes.role()))
    assert stackctl("delete", "s", "--retain", "queue", "--out", "delete.plan").writes == []
    assert "retain" in stackctl("show", "delete.plan").stdout
    stackctl.apply(graph("s", nodes.queue(), nodes.role(), nodes.vpc()))
    assert_refused(stackctl.apply("--plan", "delete.plan", status=1), "stale")
    stackctl("delete", "s", "--retain", "queue", "--out", "delete.plan")
    stackctl.apply("--plan", "delete.plan")
    assert cloud.census() == {"Queue": 1}
