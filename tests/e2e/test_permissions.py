"""`stackctl permissions`, judged by a stand-in that enforces what it prints.

test_contract.py leads every kind's life under its policy too.
"""

import re

import pytest

from cloud.authorization import actions_of, allows
from contract import cluster as eks_cluster
from support import nodes
from support.binary import ROOT
from support.checks import SHORT_WINDOW
from support.examples import NAMES, example_file
from support.manifests import graph

STATE = ("--state", "s3://team-state/production")


def policy_for(stackctl, *arguments):
    return stackctl("permissions", *arguments).json


def actions_in(policy):
    return {action for it in policy["Statement"] for action in it["Action"]}


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.slow
def test_an_example_needs_no_more_than_is_printed(stackctl, cloud, cluster, kube, name):
    cloud.eks_api_server = cluster.eks_endpoint
    cloud.client("s3").create_bucket(
        Bucket="team-state", CreateBucketConfiguration={"LocationConstraint": "us-west-2"}
    )
    stack = ("-f", example_file(name), "-n", kube.name, *STATE, *prepare_for(name, stackctl, cloud))
    before = cloud.inventory()
    reader, writer = policy_for(stackctl, *stack, "--read-only"), policy_for(stackctl, *stack)

    cloud.policy = reader
    stackctl.plan(*stack)
    assert "s3:PutObject" in stackctl.apply(*stack, status=1).text
    # With a store that it may write, it gets as far as the first create.
    refused = stackctl.apply(*stack, "--state=local", status=1)
    assert refused.writes
    assert all(it.is_denied for it in refused.writes)
    stackctl.delete(*stack, "--state=local")
    assert cloud.inventory() == before

    first = len(cloud.calls)
    cloud.policy = writer
    (made,) = stackctl.apply(*stack, *SHORT_WINDOW).json["stacks"]
    cloud.policy = reader
    stackctl.plan(*stack, "--detailed-exitcode")
    stackctl("drift", made["name"], *STATE)
    stackctl.delete(*stack, "--dry-run")
    cloud.policy = writer
    deleted = stackctl.delete(*stack)
    assert set(deleted.actions.values()) <= {"delete", "retain"}
    assert [it for it in cloud.calls[first:] if it.is_denied] == []


def prepare_for(name, stackctl, cloud):
    """Makes what the example takes for granted, and gives its flags."""
    if name == "queue-worker":
        stackctl.apply(graph("platform", *eks_cluster()), "--state=platform")
        return ("--set", "clusterName=main")
    if name == "governed-cluster":
        cloud.client("iam").create_role(
            RoleName="platform-administrator", AssumeRolePolicyDocument=nodes.TRUST
        )
    return ()


def test_every_operation_that_the_tables_have_is_allowed_for_some_kind(stackctl):
    """So a hook cannot gain a call, which must be added to the model, and leave it undeclared."""
    kinds = stackctl("kinds", "-o", "json").json["kinds"]
    everything = {"stackctl.dev/empty-on-delete": "true"}
    allowed = {}
    for kind in kinds:
        template = {"apiVersion": kind["apiVersion"], "kind": kind["kind"], "spec": "${params.any}"}
        template["metadata"] = {"name": "it", "annotations": everything}
        stack = graph(
            "s", {"id": "it", "includeWhen": ["${false}"], "template": template}, params={"any": {}}
        )
        policy = policy_for(stackctl, stack)
        allowed.setdefault(kind["service"], []).extend(policy["Statement"])

    models = {
        it.stem: it.read_text().split() for it in (ROOT / "src/aws/model").glob("*.operations")
    }
    checked = 0
    for folder, statements in allowed.items():
        own = {"cloudwatchlogs": "logs"}.get(folder, folder)
        source = "".join(it.read_text() for it in (ROOT / "src/aws/kinds" / folder).glob("*.[ch]"))
        for operation in set(re.findall(r'"(\w+)"', source)) & set(models[own]):
            checked += 1
            for action in actions_of(own, operation, {}):
                assert allows({"Statement": statements}, action), (folder, operation)
    assert checked > 250


def test_what_is_dangerous_is_allowed_only_where_a_manifest_asks_for_it(stackctl):
    def actions(*items):
        return actions_in(policy_for(stackctl, graph("s", *items)))

    assert not {"s3:DeleteObject", "iam:PassRole"} & actions(nodes.bucket())
    assert "s3:DeleteObject" in actions(nodes.bucket(annotations={"empty-on-delete": "true"}))
    copying = {"roleRef": {"from": {"name": "theirs"}}, "rules": []}
    assert {"iam:PassRole", "iam:GetRole"} <= actions(nodes.bucket(replication=copying))
    assert "iam:CreateRole" not in actions(nodes.bucket(replication=copying))


def test_what_is_only_read_gets_no_write(stackctl, cloud):
    cloud.client("sqs").create_queue(QueueName="jobs")
    cloud.client("sns").create_topic(Name="news")
    topic = {
        "apiVersion": "sns.services.k8s.aws/v1alpha1",
        "kind": "Topic",
        "metadata": {"name": "news"},
    }
    stack = graph(
        "s", nodes.queue(annotations={"read-only": "true"}), {"id": "topic", "externalRef": topic}
    )
    cloud.policy = policy_for(stackctl, stack)
    assert all(re.search(":(Get|List)", it) for it in actions_in(cloud.policy))
    stackctl.apply(stack)


def test_a_node_that_is_turned_off_can_still_be_deleted(stackctl, cloud):
    stackctl.apply(graph("s", nodes.queue()))
    without = graph("s", nodes.queue(includeWhen=["${false}"]))
    cloud.policy = policy_for(stackctl, without)
    stackctl.apply(without)
    assert cloud.census() == {}


def test_another_role_may_be_assumed(stackctl, cloud):
    role = "arn:aws:iam::111122223333:role/deployer"
    stack = graph("s", nodes.queue(annotations={"role-arn": role}))
    printed = stackctl("permissions", stack)
    assert "act as another role" in printed.stderr
    cloud.policy = printed.json
    assert not allows(cloud.policy, "sts:AssumeRole", role + "2")
    stackctl.apply(stack)


def test_the_store_is_allowed_only_below_its_prefix(stackctl):
    policy = policy_for(
        stackctl,
        graph("s", nodes.queue()),
        "--state=s3://team/a?lock-seconds=30",
        "--region=cn-north-1",
    )
    assert allows(policy, "s3:PutObject", "arn:aws-cn:s3:::team/a/stacks/x")
    assert not allows(policy, "s3:GetObject", "arn:aws-cn:s3:::team/ab/stacks/x")
    assert (
        "s3://BUCKET/PREFIX"
        in stackctl("permissions", graph("s", nodes.queue()), "--state=s3:/x", status=1).stderr
    )


def test_kinds_that_go_to_the_cluster_need_nothing(stackctl):
    policy = policy_for(stackctl, graph("s", nodes.queue()), "--aws=cluster")
    assert actions_in(policy) == {"sts:GetCallerIdentity"}


def test_a_denial_names_the_action(stackctl, cloud):
    stack = graph(
        "s",
        nodes.bucket(cors={"corsRules": [{"allowedMethods": ["GET"], "allowedOrigins": ["*"]}]}),
    )
    cloud.faults.fail("PutBucketCors", "AccessDenied", "Access Denied", status=403)
    assert "allowed s3:PutBucketCORS;" in stackctl.apply(stack, status=1).stderr

    stack = graph("f", nodes.role(), nodes.function())
    cloud.policy = policy_for(stackctl, stack)
    cloud.policy["Statement"].pop()
    assert "allowed iam:PassRole;" in stackctl.apply(stack, status=1).stderr
