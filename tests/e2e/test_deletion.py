"""Pruning, deleting, retaining and protecting."""

import pytest

from support import nodes, platform
from support.checks import (
    SHORT_WINDOW,
    assert_in_order,
    assert_refused,
    assert_settled,
    kill_after,
    only_call,
)
from support.manifests import graph


def definition(kind, *resources, status=None):
    schema = {
        "apiVersion": "v1alpha1",
        "kind": kind,
        "spec": {"name": "string"},
        "status": status or {},
    }
    return {
        "apiVersion": "kro.run/v1alpha1",
        "kind": "ResourceGraphDefinition",
        "metadata": {"name": kind.lower()},
        "spec": {"schema": schema, "resources": list(resources)},
    }


def instance_of(kind, name):
    return {
        "apiVersion": "kro.run/v1alpha1",
        "kind": kind,
        "metadata": {"name": name},
        "spec": {"name": name},
    }


def test_nothing_is_deleted_until_its_dependents_are_really_gone(stackctl, cloud):
    stackctl.apply(platform.platform())
    assert stackctl.delete(platform.NAME, "--dry-run").writes == []
    cloud.slow(*platform.KINDS, ready=2, gone=2)
    deleted = stackctl.delete(platform.NAME)
    assert [call for call in deleted.writes if call.error] == []
    assert cloud.inventory() == {}


def test_a_retained_database_removed_from_the_file_stays_with_its_network(stackctl, cloud):
    database = nodes.database(
        dbSubnetGroupName="${subnetGroup.spec.name}", annotations={"deletion-policy": "retain"}
    )
    whole = graph("db", *nodes.network(), nodes.subnet_group(), database, nodes.queue())
    stackctl.apply(whole)
    before = cloud.inventory()
    pruned = stackctl.apply(graph("db", nodes.queue()))
    assert list(pruned.actions.values()) == ["retain"] * 5
    assert "database" in pruned.change("subnetGroup")["detail"]
    assert cloud.inventory() == before
    assert list(stackctl.apply(whole).actions.values()) == ["adopt"] * 5


def test_a_protected_database_stops_a_prune_or_a_delete_before_any_write(stackctl, cloud):
    stackctl.apply(graph("db", nodes.database(annotations={"protect": "true"}), nodes.queue()))
    assert_refused(stackctl.apply(graph("db", nodes.role()), status=1), "database", "protect")
    assert_refused(stackctl.delete("db", status=1), "database", "protect")

    no_snapshot = {"rds.services.k8s.aws/skip-final-snapshot": "true"}
    stackctl.apply(graph("db", nodes.database(annotations=no_snapshot), nodes.queue()))
    assert only_call(stackctl.delete("db"), "DeleteDBInstance").params["SkipFinalSnapshot"]
    assert cloud.inventory() == {}


def test_a_bucket_with_objects_is_emptied_only_when_the_manifest_says_so(stackctl, cloud):
    versioned = {"versioning": {"status": "Enabled"}}
    stackctl.apply(graph("app", nodes.bucket(**versioned), nodes.queue()))
    for body in (b"first", b"second"):
        cloud.client("s3").put_object(Bucket="files", Key="a & b", Body=body)
    assert "empty-on-delete" in stackctl.delete("app", status=1).text
    assert cloud.inventory() == {"Bucket": ["files"]}

    stackctl.apply(graph("app", nodes.bucket(**versioned, annotations={"empty-on-delete": "true"})))
    stackctl.delete("app")
    assert cloud.inventory() == {}


def test_when_a_condition_turns_false_dependents_go_first(stackctl, cloud):
    stack = graph(
        "app",
        nodes.vpc(includeWhen=["${params.network}"]),
        nodes.subnet(),
        nodes.instance(),
        nodes.queue(),
        params={"network": True},
    )
    stackctl.apply(stack)
    cloud.slow("Instance", gone=2)
    pruned = stackctl.apply(stack, "--set", "network=false")
    assert_in_order(
        *(only_call(pruned, it) for it in ("TerminateInstances", "DeleteSubnet", "DeleteVpc"))
    )
    assert cloud.census() == {"Queue": 1}


def test_nested_stacks_go_in_order_from_their_records_with_the_definitions_gone(stackctl, cloud):
    network = definition("Net", nodes.vpc(), nodes.subnet(), status={"subnet": nodes.SUBNET_IDS[0]})
    site = definition(
        "Site",
        {"id": "net", "template": instance_of("Net", "net")},
        nodes.security_group(vpcID="${net.status.vpc}"),
        status={"subnet": "${net.status.subnet}", "group": "${group.status.id}"},
    )
    network["spec"]["schema"]["status"]["vpc"] = nodes.VPC_ID
    top = graph(
        "app",
        {"id": "site", "template": instance_of("Site", "site")},
        nodes.instance(subnetID="${site.status.subnet}", securityGroupIDs=["${site.status.group}"]),
    )
    stackctl.apply(network, site, top)
    assert cloud.census() == {"VPC": 1, "Subnet": 1, "SecurityGroup": 1, "Instance": 1}
    assert_settled(stackctl, network, site, top)
    for path in stackctl.folder.glob("*.yaml"):
        path.unlink()

    cloud.slow("Instance", gone=2)
    deleted = stackctl.delete("app")
    assert [call for call in deleted.writes if call.error] == []
    assert cloud.inventory() == {}


def test_a_delete_finishes_although_an_external_reference_is_gone(stackctl, cloud):
    url = cloud.client("sqs").create_queue(QueueName="shared")["QueueUrl"]
    reference = {
        "apiVersion": "sqs.services.k8s.aws/v1alpha1",
        "kind": "Queue",
        "metadata": {"name": "shared"},
    }
    role = nodes.role(description="Reads ${shared.status.queueURL}")
    stackctl.apply(graph("app", {"id": "shared", "externalRef": reference}, role))
    assert cloud.client("iam").get_role(RoleName="app")["Role"]["Description"] == f"Reads {url}"
    cloud.client("sqs").delete_queue(QueueUrl=url)
    stackctl.delete("app")
    assert cloud.inventory() == {}


def test_an_object_with_a_copy_of_our_marks_is_not_deleted(stackctl, cloud):
    ec2 = cloud.client("ec2")
    stackctl.apply(graph("app", nodes.vpc()))
    (ours,) = ec2.describe_vpcs(VpcIds=cloud.inventory()["VPC"])["Vpcs"]
    marks = [{"ResourceType": "vpc", "Tags": ours["Tags"]}]
    copy = ec2.create_vpc(CidrBlock="10.0.0.0/16", TagSpecifications=marks)["Vpc"]["VpcId"]
    assert_settled(stackctl, graph("app", nodes.vpc()))
    stackctl.delete("app")
    assert cloud.inventory() == {"VPC": [copy]}


def recreate_role(cloud):
    cloud.client("iam").delete_role(RoleName="app")
    cloud.client("iam").create_role(RoleName="app", AssumeRolePolicyDocument=nodes.TRUST)


def recreate_database(cloud):
    rds, name = cloud.client("rds"), {"DBInstanceIdentifier": "main"}
    rds.delete_db_instance(**name, SkipFinalSnapshot=True)
    rds.create_db_instance(**name, Engine="postgres", DBInstanceClass="db.t4g.micro")


@pytest.mark.parametrize(
    ("ours", "recreate"),
    [(nodes.role(), recreate_role), (nodes.database(), recreate_database)],
    ids=["role", "database"],
)
@pytest.mark.slow
def test_someone_elses_object_under_a_name_of_ours_is_not_deleted(stackctl, cloud, ours, recreate):
    stackctl.apply(graph("app", ours))
    recreate(cloud)
    assert stackctl.delete("app").writes == []
    assert sum(cloud.census().values()) == 1


def test_a_delete_that_was_killed_can_be_taken_back_by_an_apply(stackctl, cloud):
    stack = platform.platform()
    stackctl.apply(stack)
    cloud.slow("Nodegroup", "DBInstance", "Distribution", "Instance", ready=1, gone=2)
    kill_after(stackctl, cloud, "UpdateDistribution", "delete", "--yes", platform.NAME)
    platform.assert_whole(cloud, stackctl.apply(stack, *SHORT_WINDOW))
    assert_settled(stackctl, stack)
