"""The main job on moto as it is, which is what a user without an account will try."""

import socket

import pytest

from support import nodes
from support.checks import (
    assert_in_order,
    assert_refused,
    assert_settled,
    creations,
    only_call,
    queue_tags,
)
from support.manifests import graph


def test_seven_kinds_apply_settle_and_delete(stackctl, moto):
    stack = graph(
        "shop",
        *nodes.network(),
        nodes.security_group(ingressRules=[nodes.rule(443)]),
        nodes.bucket(),
        nodes.queue(),
        nodes.policy(),
        nodes.role(policies=[nodes.arn_of("policy")]),
        outputs={"vpc": nodes.VPC_ID, "group": "${group.status.id}"},
    )
    planned = stackctl.plan(stack, "--detailed-exitcode", status=2)
    assert (set(planned.actions.values()), planned.writes) == ({"create"}, [])

    outputs = stackctl.apply(stack).outputs
    inventory = moto.inventory()
    assert sum(map(len, inventory.values())) == 8
    assert ([outputs["vpc"]], [outputs["group"]]) == (inventory["VPC"], inventory["SecurityGroup"])
    assert stackctl("output", "shop", "-o", "json").json == outputs
    assert "default/shop" in stackctl("list").stdout
    assert_settled(stackctl, stack)

    stackctl.delete("shop")
    assert moto.inventory() == {}


def test_a_retained_bucket_keeps_its_objects_and_is_adopted(stackctl, moto):
    stack = graph("shop", nodes.bucket(annotations={"deletion-policy": "retain"}), nodes.queue())
    stackctl.apply(stack)
    moto.client("s3").put_object(Bucket="files", Key="invoice", Body=b"paid")
    stackctl.delete("shop")
    assert moto.inventory() == {"Bucket": ["files"]}

    again = stackctl.apply(stack)
    assert again.actions == {"bucket": "adopt", "queue": "create"}
    assert moto.client("s3").get_object(Bucket="files", Key="invoice")["Body"].read() == b"paid"


def test_an_unmarked_queue_is_refused_until_the_node_may_adopt(stackctl, moto):
    moto.client("sqs").create_queue(QueueName="jobs")
    assert_refused(stackctl.apply(graph("shop", nodes.queue()), status=1), "jobs", "--adopt")

    willing = nodes.queue(annotations={"adoption-policy": "adopt-or-create"})
    assert creations(stackctl.apply(graph("shop", willing))) == []
    assert queue_tags(moto, "jobs")["stackctl.dev/stack"] == "default/shop"


def test_renames_create_before_they_delete_and_a_queue_needs_consent(stackctl, moto):
    stackctl.apply(graph("shop", nodes.queue(), nodes.role()))
    renamed = graph("shop", nodes.queue(queueName="tasks"), nodes.role(name="worker"))
    assert_refused(stackctl.apply(renamed, status=1), "--allow-replace queue")

    result = stackctl.apply(renamed, "--allow-replace", "queue")
    assert_in_order(only_call(result, "CreateQueue"), only_call(result, "DeleteQueue"))
    assert_in_order(only_call(result, "CreateRole"), only_call(result, "DeleteRole"))
    assert moto.inventory() == {"Queue": ["tasks"], "Role": ["worker"]}


def test_missing_credentials_give_one_clear_error(stackctl, moto):
    no_keys = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}
    failed = stackctl.apply(graph("shop", nodes.queue(), nodes.role()), env=no_keys, status=1)
    (error,) = failed.json["errors"]
    assert "credentials" in error["message"]
    assert moto.calls == []
    assert "shop" not in stackctl("list").stdout


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


def test_an_unreachable_endpoint_gives_one_clear_error(stackctl, moto, closed_port):
    elsewhere = {"AWS_ENDPOINT_URL": f"http://{closed_port}"}
    failed = stackctl.apply(graph("shop", nodes.queue(), nodes.role()), env=elsewhere, status=1)
    (error,) = failed.json["errors"]
    assert closed_port in error["message"]
    assert "shop" not in stackctl("list").stdout
