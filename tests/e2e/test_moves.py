"""An object that passes to another stack of the run, or to another node, stays as it is."""

import pytest

from cloud.faults import nth
from support.checks import SHORT_WINDOW, assert_refused, assert_settled, kill_after, queue_tags
from support.manifests import graph
from support.nodes import bucket, queue, role, table, vpc
from support.objects import CONFIG_MAP, config_map, item, uid_of

either_order = pytest.mark.parametrize("order", [1, -1], ids=["old first", "new first"])
TAGS = {"bucket": "${bucket.status.ackResourceMetadata.arn}"}
AFTER = (graph("old", role()), graph("new", bucket(), queue("orders", tags=TAGS)))


@pytest.fixture
def filled(stackctl, cloud):
    stackctl.apply(graph("old", role(), bucket(), queue(tags=TAGS)))
    sqs = cloud.client("sqs")
    sqs.send_message(QueueUrl=sqs.get_queue_url(QueueName="jobs")["QueueUrl"], MessageBody="one")


def assert_moved(stackctl, cloud):
    sqs = cloud.client("sqs")
    url = sqs.get_queue_url(QueueName="jobs")["QueueUrl"]
    assert [it["Body"] for it in sqs.receive_message(QueueUrl=url)["Messages"]] == ["one"]
    tags = queue_tags(cloud, "jobs")
    assert (tags["stackctl.dev/stack"], tags.get("stackctl.dev/retained")) == ("default/new", None)
    assert_settled(stackctl, *AFTER)
    stackctl.delete("old")
    assert cloud.census() == {"Bucket": 1, "Queue": 1}
    stackctl.delete("new")
    assert cloud.census() == {}


@either_order
@pytest.mark.parametrize("flags", [(), ("--take-over", "orders"), ("--data-loss", "refuse")])
@pytest.mark.usefixtures("filled")
def test_a_move_keeps_the_object(stackctl, cloud, order, flags):
    plan = stackctl.plan(*AFTER[::order], *flags, "--out", "move.plan")
    assert {(it["node"], it["action"], it["reason"]) for it in plan.changes if "reason" in it} == {
        ("bucket", "retain", "moved"),
        ("queue", "retain", "moved"),
        ("bucket", "move", "moved"),
        ("orders", "move", "moved"),
    }
    stackctl.apply(*((*AFTER[::order], *flags) if flags else ("--plan", "move.plan")))
    assert_moved(stackctl, cloud)


@pytest.mark.usefixtures("filled")
def test_a_stack_that_is_not_given_keeps_its_objects(stackctl, cloud):
    assert_refused(stackctl.apply(AFTER[1], status=1), "belongs to stack default/old")


@pytest.mark.usefixtures("filled")
def test_a_stack_that_still_wants_its_objects_keeps_them(stackctl, cloud):
    old = graph("old", role(), bucket(), queue(tags=TAGS))
    assert_refused(stackctl.apply(old, AFTER[1], status=1), "belongs to stack default/old")


@either_order
@pytest.mark.parametrize("number", range(4))
@pytest.mark.usefixtures("filled")
@pytest.mark.slow
def test_a_move_that_is_killed_ends_with_the_same_command(stackctl, cloud, order, number):
    command = ("apply", "--yes", *SHORT_WINDOW, "--parallelism=1", *AFTER[::order])
    kill_after(
        stackctl, cloud, nth(number % 2 if order < 0 else number, lambda it: it.writes), *command
    )
    cloud.faults.clear()
    stackctl(*command)
    assert_moved(stackctl, cloud)


@pytest.mark.usefixtures("filled")
def test_a_move_that_only_the_new_stack_has_seen_is_no_handover(stackctl, cloud):
    stackctl.apply(AFTER[1], "--take-over", "bucket", "--take-over", "orders")
    assert "release" not in {it["action"] for it in stackctl.apply(*AFTER).changes}

    stackctl.apply(graph("old", role(), bucket(), queue(tags=TAGS)), graph("new", vpc()))
    assert queue_tags(cloud, "jobs")["stackctl.dev/stack"] == "default/old"
    stackctl.delete("old")
    assert "Queue" not in cloud.census()


def test_moved_from_finds_an_object_after_a_lost_state(stackctl, cloud):
    stackctl.apply(graph("s", vpc()))
    before = cloud.inventory()
    renamed = graph("s", vpc("network", annotations={"moved-from": "vpc"}))
    elsewhere = ("--state", "new-state")
    assert_refused(stackctl.apply(renamed, *elsewhere, status=1), "--adopt")
    assert stackctl.apply(renamed, *elsewhere, "--adopt").actions == {"network": "adopt"}
    assert cloud.inventory() == before
    assert_settled(stackctl, renamed, *elsewhere)


@either_order
def test_a_kubernetes_object_moves_too(stackctl, kube, order):
    def stacks(**owners):
        documents = [
            graph(name, *(item(it, config_map(it, {"key": name})) for it in names))
            for name, names in owners.items()
        ]
        return (*documents[::order], "-n", kube.name)

    stackctl.apply(*stacks(old=["stays", "goes"], new=["other"]))
    before = uid_of(kube.get(CONFIG_MAP, "goes"))
    after = stacks(old=["stays"], new=["other", "goes"])
    stackctl.apply(*after)
    moved = kube.get(CONFIG_MAP, "goes")
    assert (uid_of(moved), moved["data"]) == (before, {"key": "new"})
    assert stackctl.apply(*after).actions == {}
    assert "goes" not in stackctl("retained", "-n", kube.name).stdout

    stackctl.apply(*stacks(old=["stays", "goes"], new=["other"]))
    assert uid_of(kube.get(CONFIG_MAP, "goes")) == before


@either_order
def test_an_object_is_not_moved_and_replaced_at_once(stackctl, cloud, order):
    stackctl.apply(graph("old", role(), table(annotations={"protect": "true"})))
    other_key = [{"attributeName": "code", "keyType": "HASH"}]
    definitions = [{"attributeName": "code", "attributeType": "S"}]
    new = graph("new", table(keySchema=other_key, attributeDefinitions=definitions))
    result = stackctl.apply(*(graph("old", role()), new)[::order], "--allow-replace=*", status=1)
    assert_refused(result, "first move it from stack default/old as it is")
