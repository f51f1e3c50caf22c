"""Updates, drift, moves and replacements."""

import pytest

from cloud.transitions import FOREVER
from support import nodes
from support.checks import (
    SHORT_WINDOW,
    assert_in_order,
    assert_refused,
    assert_settled,
    calls_to,
    creations,
    only_call,
    operations_written,
    queue_tags,
)
from support.manifests import graph, node


def eks_stack(**nodegroup):
    return graph(
        "eks", *nodes.network(), nodes.role(), nodes.cluster(), nodes.nodegroup(**nodegroup)
    )


def test_what_aws_reformats_or_reorders_is_no_change(stackctl, cloud):
    principal = {"AWS": ["123456789012"]}
    actions = ["sqs:SendMessage", "sqs:GetQueueUrl"]
    bucket_policy = nodes.policy_text(
        Action=["s3:GetObject"], Principal=principal, Resource=["arn:aws:s3:::files/*"]
    )
    stack = graph(
        "app",
        nodes.role(
            assumeRolePolicyDocument=nodes.policy_text(
                Action=["sts:AssumeRole"], Principal=principal
            )
        ),
        nodes.queue(policy=nodes.policy_text(Action=actions, Principal=principal, Resource="*")),
        nodes.bucket(policy=bucket_policy),
        nodes.vpc(),
        nodes.security_group(ingressRules=[nodes.rule(80), nodes.rule(443), nodes.rule(22)]),
    )
    stackctl.apply(stack)
    assert_settled(stackctl, stack)


def test_an_ignored_size_and_a_foreign_tag_survive_an_update(stackctl, cloud):
    def stack(most, team):
        return eks_stack(
            scalingConfig={"minSize": 1, "maxSize": most, "desiredSize": 2},
            tags={"team": team},
            annotations={"ignore-drift": "spec.scalingConfig.desiredSize"},
        )

    eks, names = cloud.client("eks"), {"clusterName": "main", "nodegroupName": "first"}
    stackctl.apply(stack(5, "a"))
    eks.update_nodegroup_config(**names, scalingConfig={"desiredSize": 4})
    arn = eks.describe_nodegroup(**names)["nodegroup"]["nodegroupArn"]
    eks.tag_resource(resourceArn=arn, tags={"cost-centre": "42"})
    assert_settled(stackctl, stack(5, "a"))

    cloud.slow("Nodegroup", ready=2)
    stackctl.apply(stack(9, "b"))
    group = eks.describe_nodegroup(**names)["nodegroup"]
    assert group["scalingConfig"] == {"minSize": 1, "maxSize": 9, "desiredSize": 4}
    assert (group["tags"]["team"], group["tags"]["cost-centre"]) == ("b", "42")


def test_a_removed_field_returns_to_its_default_and_lost_marks_are_put_back(stackctl, cloud):
    sqs = cloud.client("sqs")
    stackctl.apply(graph("app", nodes.queue(visibilityTimeout="90", tags={"team": "a"})))
    url, marks = sqs.get_queue_url(QueueName="jobs")["QueueUrl"], queue_tags(cloud, "jobs")
    del marks["team"]
    sqs.untag_queue(QueueUrl=url, TagKeys=["stackctl.dev/node"])

    stackctl.apply(graph("app", nodes.queue()))
    found = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["VisibilityTimeout"])
    assert found["Attributes"] == {"VisibilityTimeout": "30"}
    assert queue_tags(cloud, "jobs") == marks


def test_a_vanished_object_that_held_data_comes_back_only_with_consent(stackctl, cloud):
    stack = graph("app", nodes.bucket())
    stackctl.apply(stack)
    cloud.client("s3").delete_bucket(Bucket="files")
    assert_refused(stackctl.apply(stack, *SHORT_WINDOW, status=1), "--allow-replace bucket")
    stackctl.apply(stack, *SHORT_WINDOW, "--allow-replace", "bucket")
    assert cloud.inventory() == {"Bucket": ["files"]}


def test_a_database_that_upgraded_itself_is_reported_and_left(stackctl, cloud):
    stackctl.apply(graph("db", nodes.database(engineVersion="16.4")))
    cloud.client("rds").modify_db_instance(
        DBInstanceIdentifier="main", EngineVersion="16.8", ApplyImmediately=True
    )
    again = assert_settled(stackctl, graph("db", nodes.database(engineVersion="16.4")))
    assert again.change("database")["notes"][0]["note"] == "ahead"

    grown = stackctl.apply(graph("db", nodes.database(engineVersion="16.4", allocatedStorage=30)))
    assert "EngineVersion" not in only_call(grown, "ModifyDBInstance").params


def test_a_fixed_field_of_a_database_is_refused_until_the_data_loss_is_allowed(stackctl, cloud):
    stackctl.apply(graph("db", nodes.database(dbName="first")))
    changed = graph("db", nodes.database(dbName="second"))
    assert_refused(stackctl.apply(changed, status=1), "dbName", "data", "--allow-replace database")

    cloud.slow("DBInstance", ready=1, gone=2)
    replaced = stackctl.apply(changed, "--allow-replace", "database")
    assert operations_written(replaced) == ["DeleteDBInstance", "CreateDBInstance"]
    snapshots = cloud.client("rds").describe_db_snapshots(SnapshotType="manual")["DBSnapshots"]
    assert len(snapshots) == 1


@pytest.mark.parametrize("annotations", [{"replace-policy": "never"}, {"protect": "true"}])
def test_a_policy_can_forbid_a_replacement_whatever_the_flags(stackctl, cloud, annotations):
    stackctl.apply(graph("app", nodes.role(annotations=annotations)))
    renamed = graph("app", nodes.role(name="other", annotations=annotations), nodes.queue())
    assert_refused(stackctl.apply(renamed, "--allow-replace", "role", status=1), *annotations)


@pytest.mark.parametrize(
    "moved",
    [
        node("network", "ec2/VPC", {"cidrBlocks": ["10.0.0.0/16"]}, name="vpc"),
        nodes.vpc("network", annotations={"moved-from": "vpc"}),
    ],
    ids=["same-metadata-name", "moved-from"],
)
def test_a_new_node_id_is_a_move(stackctl, cloud, moved):
    stackctl.apply(graph("app", nodes.vpc(), nodes.queue()))
    before = cloud.inventory()
    stack = graph("app", moved, nodes.queue("tasks"))
    result = stackctl.apply(stack)
    assert result.actions == {"network": "move", "tasks": "move"}
    assert sorted(operations_written(result)) == ["CreateTags", "TagQueue"]
    assert queue_tags(cloud, "jobs")["stackctl.dev/node"] == "tasks"
    assert cloud.inventory() == before
    assert_settled(stackctl, stack)


def test_a_group_in_use_is_replaced_then_its_rules_then_the_instance_then_the_old(stackctl, cloud):
    def stack(name):
        group = nodes.security_group(name=name, ingressRules=[nodes.rule(443)])
        server = nodes.instance(securityGroupIDs=["${group.status.id}"])
        return graph("app", nodes.vpc(), nodes.subnet(), group, server)

    stackctl.apply(stack("old"))
    before = cloud.inventory()
    result = stackctl.apply(stack("new"))
    assert_in_order(
        only_call(result, "CreateSecurityGroup"),
        only_call(result, "AuthorizeSecurityGroupIngress"),
        only_call(result, "ModifyInstanceAttribute"),
        only_call(result, "DeleteSecurityGroup", before["SecurityGroup"][0]),
    )
    assert cloud.inventory()["Instance"] == before["Instance"]


def test_two_groups_may_name_each_other(stackctl, cloud):
    def group(name, other):
        pair = {"groupRef": {"from": {"name": other}}}
        return nodes.security_group(name, ingressRules=[nodes.rule(443, userIDGroupPairs=[pair])])

    stack = graph("app", nodes.vpc(), group("web", "api"), group("api", "web"))
    stackctl.apply(stack)
    web, api = cloud.client("ec2").describe_security_groups(
        GroupIds=cloud.inventory()["SecurityGroup"]
    )["SecurityGroups"]
    for one, other in ((web, api), (api, web)):
        assert one["IpPermissions"][0]["UserIdGroupPairs"][0]["GroupId"] == other["GroupId"]
    assert_settled(stackctl, stack)

    deleted = stackctl.delete("app")
    assert calls_to(deleted, "RevokeSecurityGroupIngress")
    assert cloud.inventory() == {}


def test_a_rename_that_never_becomes_ready_can_be_reverted(stackctl, cloud):
    stackctl.apply(eks_stack())
    cloud.slow("Nodegroup", ready=FOREVER)
    stuck = stackctl.start("apply", "--yes", eks_stack(name="second"))
    stuck.wait_until(lambda: "CREATING" in stuck.stderr, "the new group to be waited for")
    stuck.popen.terminate()
    assert operations_written(stuck.wait(status=1)) == ["CreateNodegroup"]
    assert "CREATING" in stackctl("status", "eks", status=None).stdout

    reverted = stackctl.apply(eks_stack())
    assert creations(reverted) == []
    assert cloud.inventory()["Nodegroup"] == ["main/first"]
    assert_settled(stackctl, eks_stack())


def test_a_cluster_named_by_a_plain_string_is_waited_for(stackctl, cloud):
    cloud.slow("Cluster", ready=2)
    result = stackctl.apply(eks_stack(clusterName="main"))
    assert only_call(result, "CreateNodegroup").error is None


def test_a_subnet_that_overlaps_its_successor_goes_first_and_takes_its_instance(stackctl, cloud):
    def stack(block):
        return graph("app", nodes.vpc(), nodes.subnet(cidrBlock=block), nodes.instance())

    stackctl.apply(stack("10.0.1.0/24"))
    assert_refused(stackctl.apply(stack("10.0.0.0/20"), status=1), "--allow-replace subnetA")
    cloud.slow("Instance", gone=2)
    consent = ("--allow-replace", "subnetA", "--allow-replace", "server")
    result = stackctl.apply(stack("10.0.0.0/20"), *consent)
    order = ["TerminateInstances", "DeleteSubnet", "CreateSubnet", "RunInstances"]
    assert operations_written(result) == order


def test_a_renamed_cluster_takes_its_node_group_along_new_first(stackctl, cloud):
    stackctl.apply(eks_stack())
    cloud.slow("Cluster", "Nodegroup", ready=1, gone=1)
    renamed = graph(
        "eks", *nodes.network(), nodes.role(), nodes.cluster(name="next"), nodes.nodegroup()
    )
    order = ["CreateCluster", "CreateNodegroup", "DeleteNodegroup", "DeleteCluster"]
    assert operations_written(stackctl.apply(renamed)) == order
    assert cloud.inventory()["Nodegroup"] == ["next/first"]


def test_going_first_is_refused_while_a_survivor_uses_the_old_object(stackctl, cloud):
    def stack(description):
        group = nodes.security_group(description=description)
        server = nodes.instance(securityGroupIDs=["${group.status.id}"])
        return graph("app", nodes.vpc(), nodes.subnet(), group, server)

    stackctl.apply(stack("Old"))
    refused = stackctl.apply(stack("New"), "--allow-replace", "group", status=1)
    assert_refused(refused, "server", "another name")


def test_status_judges_ready_when_afresh(stackctl, cloud):
    queue = node("queue", "sqs/Queue", {"queueName": "jobs"})
    queue["readyWhen"] = ['${queue.spec.delaySeconds == "0"}']
    stackctl.apply(graph("s", queue))
    assert stackctl("status", "s", "-o", "json").change("queue")["state"] == "ready"

    sqs = cloud.client("sqs")
    url = sqs.get_queue_url(QueueName="jobs")["QueueUrl"]
    sqs.set_queue_attributes(QueueUrl=url, Attributes={"DelaySeconds": "5"})
    change = stackctl("status", "s", "-o", "json").change("queue")
    assert change["state"] == "waiting"
    assert "delaySeconds" in change["waitingFor"]
