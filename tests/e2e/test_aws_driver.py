"""What the AWS driver does beyond the life that test_contract.py puts every kind through."""

import datetime
import json
import subprocess
import sys
from collections import Counter

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from contract import ROLE_ARN, SUBNET_IDS, VPC_ID, cluster, group, network, role, subnet, trust, vpc
from support.binary import ROOT
from support.manifests import graph, node

EC2 = "ec2.services.k8s.aws/v1alpha1"
BRIEF_WINDOW = ("--visibility-window", "200ms")
INSTANCE = {"imageID": "ami-12c6146b", "instanceType": "t3.micro"}
DATABASE = {
    "dbInstanceIdentifier": "orders",
    "dbInstanceClass": "db.t3.micro",
    "engine": "postgres",
    "allocatedStorage": 20,
    "masterUsername": "app",
}


def secret(**values):
    annotations = {"config.kubernetes.io/local-config": "true"}
    metadata = {"name": "input", "annotations": annotations}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": values}


def operations(calls):
    return [call.operation for call in calls]


def instance_of(cloud):
    return cloud.client("ec2").describe_instances()["Reservations"][0]["Instances"][0]


def test_the_page_of_kinds_is_current(stackctl):
    command = [sys.executable, ROOT / "tools/aws_kinds.py", "document", stackctl.binary]
    page = subprocess.check_output(command, env=stackctl.environment, text=True)
    assert page == (ROOT / "docs/reference/aws-kinds.md").read_text(), "run `make kinds-page`"


def test_the_first_kinds_work_on_plain_moto(stackctl, moto):
    policy = (
        '{"Version": "2012-10-17", "Statement": {"Effect": "Deny", "Action": "*", "Resource": "*"}}'
    )
    control = {
        "name": "oac",
        "originAccessControlOriginType": "s3",
        "signingBehavior": "always",
        "signingProtocol": "sigv4",
    }
    origin = {"id": "o", "domainName": "b.s3.amazonaws.com"}
    origin["originAccessControlID"] = "${oac.status.id}"  # which moto forgets
    behavior = {"targetOriginID": "o", "viewerProtocolPolicy": "allow-all"}
    config = {"enabled": True, "origins": {"items": [origin]}, "defaultCacheBehavior": behavior}
    subnets = [{"from": {"name": name}} for name in ("subneta", "subnetb")]
    by_name = {"from": {"name": "role"}}
    stack = graph(
        "plain",
        *network(),
        group("web"),
        role("eks"),
        node("bucket", "s3/Bucket", {"versioning": {"status": "Enabled"}}),
        node("queue", "sqs/Queue", {"delaySeconds": "1"}),
        node("policy", "iam/Policy", {"policyDocument": policy}),
        node("oac", "cloudfront/OriginAccessControl", {"originAccessControlConfig": control}),
        node("cdn", "cloudfront/Distribution", {"distributionConfig": config}),
        node("cert", "acm/Certificate", {"domainName": "example.com"}),
        node("server", "ec2/Instance", INSTANCE | {"subnetRef": subnets[0]}),
        node(
            "cluster",
            "eks/Cluster",
            {"roleRef": by_name, "resourcesVPCConfig": {"subnetRefs": subnets}},
        ),
        node(
            "workers",
            "eks/Nodegroup",
            {
                "clusterRef": {"from": {"name": "cluster"}},
                "nodeRoleRef": by_name,
                "subnetRefs": subnets,
            },
        ),
        node("subnets", "rds/DBSubnetGroup", {"description": "db", "subnetRefs": subnets}),
        node(
            "database",
            "rds/DBInstance",
            DATABASE
            | {"dbSubnetGroupRef": {"from": {"name": "subnets"}}, "manageMasterUserPassword": True},
        ),
    )
    count = len(stack["spec"]["resources"])
    assert list(stackctl.apply(stack).actions.values()) == ["create"] * count
    assert stackctl.apply(stack).writes == []
    deletions = [
        call
        for call in stackctl.delete("plain").writes
        if call.operation.startswith(("Delete", "Terminate")) and not call.error
    ]
    assert len(deletions) == count


@pytest.mark.threads
def test_requests_are_few(stackctl, cloud):
    count = 8
    nodes = []
    for index in range(count):
        nodes += [
            role("ec2", f"role{index}"),
            node(f"group{index}", "ec2/SecurityGroup", {"description": "in the default VPC"}),
            node(f"bucket{index}", "s3/Bucket", {}),
        ]
    stack = graph("many", *nodes)
    assert len(stackctl.apply(stack).calls) <= 3 * len(nodes) + 2

    cloud.faults.latency(0.3, "DescribeSecurityGroups")
    check = stackctl.plan(stack, "--parallelism", 32)
    sent = Counter(operations(check.calls))
    assert check.actions == {}
    assert (sent["GetRole"], sent["GetBucketTagging"]) == (count, count)
    assert sent["DescribeSecurityGroups"] < count
    assert sent["DescribeVpcs"] == 1
    assert len(check.calls) <= len(nodes) + 1


def test_searches_that_share_a_request_each_find_their_own(stackctl, cloud):
    ec2 = cloud.client("ec2")
    vpcs = [ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"] for _ in range(2)]
    nodes, existing = [], {}
    for index in range(16):
        name, where = f"name{index // 2}", vpcs[index % 2]
        spec = {"name": name, "description": "shared", "vpcID": where}
        nodes.append(node(f"group{index}", "ec2/SecurityGroup", spec))
        if index % 3:
            made = ec2.create_security_group(GroupName=name, Description="shared", VpcId=where)
            existing[f"group{index}"] = made["GroupId"]

    cloud.faults.latency(0.3, "DescribeSecurityGroups")
    plan = stackctl.plan(graph("many", *nodes), "--adopt")
    assert plan.actions == {it["id"]: "adopt" if it["id"] in existing else "create" for it in nodes}
    assert {name: plan.change(name)["id"] for name in existing} == existing
    assert operations(plan.calls).count("DescribeSecurityGroups") < len(nodes)


def test_a_read_that_fails_is_not_taken_for_gone(stackctl, cloud):
    stack = graph("net", vpc(), group("one"), group("two"), group("three"))
    stackctl.apply(stack)
    cloud.faults.fail("DescribeSecurityGroups", "UnauthorizedOperation", "no", status=403)
    assert stackctl.apply(stack, status=1).writes == []


def test_a_namesake_is_not_taken_for_the_recorded_object(stackctl, cloud):
    stackctl.apply(graph("r", role("ec2")))
    iam = cloud.client("iam")
    iam.delete_role(RoleName="role")
    iam.create_role(RoleName="role", AssumeRolePolicyDocument=trust("ec2"))
    assert stackctl.apply(graph("r", role("ec2")), *BRIEF_WINDOW, status=1).writes == []
    assert stackctl.delete("r", *BRIEF_WINDOW).writes == []


def test_groups_that_name_each_other(stackctl, cloud):
    def naming(own, other):
        made = group(own)
        pairs = [{"groupRef": {"from": {"name": other}}}]
        made["template"]["spec"]["ingressRules"] = [{"ipProtocol": "-1", "userIDGroupPairs": pairs}]
        return made

    stack = graph("pair", vpc(), naming("left", "right"), naming("right", "left"))
    stackctl.apply(stack)
    groups = cloud.client("ec2").describe_security_groups()["SecurityGroups"]
    left, right = (
        next(it for it in groups if it["GroupName"] == name) for name in ("left", "right")
    )
    assert left["IpPermissions"][0]["UserIdGroupPairs"][0]["GroupId"] == right["GroupId"]
    assert right["IpPermissions"][0]["UserIdGroupPairs"][0]["GroupId"] == left["GroupId"]
    assert stackctl.apply(stack).writes == []
    stackctl.delete("pair")
    assert cloud.inventory() == {}


def test_external_references_and_adoption_fields(stackctl, cloud):
    ec2 = cloud.client("ec2")
    vpc_id = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    subnets = [
        ec2.create_subnet(VpcId=vpc_id, CidrBlock=f"10.0.{n}.0/24")["Subnet"]["SubnetId"]
        for n in range(3)
    ]
    ec2.create_tags(Resources=[vpc_id], Tags=[{"Key": "Name", "Value": "shared"}])
    ec2.create_tags(Resources=subnets[:2], Tags=[{"Key": "tier", "Value": "web"}])
    cloud.client("iam").create_role(RoleName="old", AssumeRolePolicyDocument=trust("ec2"))

    def external(identifier, kind, api_version=EC2, **metadata):
        return {
            "id": identifier,
            "externalRef": {"apiVersion": api_version, "kind": kind, "metadata": metadata},
        }

    adoption = {"adoption-policy": "adopt", "adoption-fields": json.dumps({"subnetID": subnets[2]})}
    result = stackctl.apply(
        graph(
            "reader",
            external("byId", "VPC", name=vpc_id),
            external("byTag", "VPC", name="shared"),
            external("byName", "Role", "iam.services.k8s.aws/v1alpha1", name="old"),
            external("web", "Subnet", selector={"matchLabels": {"tier": "web"}}),
            node("taken", "ec2/Subnet", {}, annotations=adoption),
            outputs={
                "block": "${byId.spec.cidrBlocks[0]}",
                "vpc": "${byTag.status.vpcID}",
                "role": "${byName.status.ackResourceMetadata.arn}",
                "web": "${web.map(it, it.status.subnetID)}",
                "taken": "${taken.status.subnetID}",
            },
        )
    )
    assert result.outputs == {
        "block": "10.0.0.0/16",
        "vpc": vpc_id,
        "role": f"arn:aws:iam::{cloud.account}:role/old",
        "web": sorted(subnets[:2]),
        "taken": subnets[2],
    }
    assert operations(result.writes) == ["CreateTags"]


def test_a_node_can_live_in_another_region_and_account(stackctl, cloud):
    place = {"region": "eu-west-1", "role-arn": "arn:aws:iam::210987654321:role/deployer"}
    stack = graph(
        "far",
        node("queue", "sqs/Queue", {"queueName": "far"}, annotations=place),
        outputs={"arn": "${queue.status.queueARN}"},
    )
    assert stackctl.apply(stack).outputs == {"arn": "arn:aws:sqs:eu-west-1:210987654321:far"}
    (deletion,) = (it for it in stackctl.delete("far").writes)
    assert (deletion.operation, deletion.region, deletion.error) == (
        "DeleteQueue",
        "eu-west-1",
        None,
    )


def test_a_bucket_does_not_follow_its_node_to_another_region(stackctl, cloud):
    def stack(region):
        return graph(
            "b", node("bucket", "s3/Bucket", {"name": "rooted"}, annotations={"region": region})
        )

    stackctl.apply(stack("us-east-1"))
    refusal = stackctl.apply(stack("eu-west-1"), "--allow-replace", "bucket", status=1)
    assert "is in us-east-1" in refusal.text
    assert refusal.writes == []


def test_a_bucket_is_emptied_only_when_asked_and_marked(stackctl, cloud):
    def stack(**annotations):
        spec = {"name": "full", "versioning": {"status": "Enabled"}}
        return graph("b", node("bucket", "s3/Bucket", spec, annotations=annotations))

    stackctl.apply(stack())
    s3 = cloud.client("s3")
    for key in ("a & b", "a & b", "c"):
        s3.put_object(Bucket="full", Key=key, Body=b"data")
    s3.delete_object(Bucket="full", Key="c")
    assert "empty-on-delete" in stackctl.delete("b", status=1).text
    assert len(s3.list_object_versions(Bucket="full")["Versions"]) == 3

    stackctl.apply(stack(**{"empty-on-delete": "true"}))
    marks = {"TagSet": s3.get_bucket_tagging(Bucket="full")["TagSet"]}
    s3.delete_bucket_tagging(Bucket="full")  # so it looks like a namesake that another has made
    refusal = stackctl.delete("b", status=1)
    assert "no ownership tags" in refusal.text
    assert refusal.writes == []

    s3.put_bucket_tagging(Bucket="full", Tagging=marks)
    stackctl.delete("b")
    assert cloud.inventory() == {}


def test_an_instance_keeps_its_power_state(stackctl, cloud):
    def stack(state, **spec):
        return graph(
            "i", node("it", "ec2/Instance", INSTANCE | spec, annotations={"power-state": state})
        )

    cloud.slow("Instance", ready=1)
    stackctl.apply(stack("stopped"))
    stackctl.apply(stack("stopped", instanceType="t3.small"))
    assert (instance_of(cloud)["State"]["Name"], instance_of(cloud)["InstanceType"]) == (
        "stopped",
        "t3.small",
    )
    stackctl.apply(stack("running", instanceType="t3.small"))

    cloud.faults.fail("StartInstances", "Unsupported", "not in this zone", times=1)
    failure = stackctl.apply(stack("running", instanceType="p5.48xlarge"), status=1)
    cloud.settle()
    assert "started again with its old type" in failure.text
    assert (instance_of(cloud)["State"]["Name"], instance_of(cloud)["InstanceType"]) == (
        "running",
        "t3.small",
    )


def test_a_new_launch_template_leaves_the_nodes_at_their_version(stackctl, cloud):
    def stack(cluster_version, template_version):
        *needs, main = cluster()
        main["template"]["spec"]["version"] = cluster_version
        spec = {"clusterName": "main", "nodeRole": ROLE_ARN, "subnets": SUBNET_IDS}
        spec["launchTemplate"] = {"name": "nodes", "version": template_version}
        return graph("eks", *needs, main, node("workers", "eks/Nodegroup", spec | {"name": "w"}))

    ec2, data = cloud.client("ec2"), {"InstanceType": "t3.small"}
    ec2.create_launch_template(LaunchTemplateName="nodes", LaunchTemplateData=data)
    ec2.create_launch_template_version(LaunchTemplateName="nodes", LaunchTemplateData=data)
    stackctl.apply(stack("1.31", "1"))
    assert "only one at a time" in stackctl.apply(stack("1.33", "1"), status=1).text
    stackctl.apply(stack("1.32", "2"))
    nodes = cloud.client("eks").describe_nodegroup(clusterName="main", nodegroupName="w")[
        "nodegroup"
    ]
    assert (nodes["version"], nodes["launchTemplate"]["version"]) == ("1.31", "2")


def test_an_overlapping_subnet_needs_consent_to_go_first(stackctl, cloud):
    stackctl.apply(graph("net", vpc(), subnet("a")))
    wider = node("subnetA", "ec2/Subnet", {"vpcID": VPC_ID, "cidrBlock": "10.0.0.0/20"})
    refusal = stackctl.apply(graph("net", vpc(), wider), status=1)
    assert "--allow-replace subnetA" in refusal.text
    assert refusal.writes == []


@pytest.mark.parametrize(
    ("annotations", "snapshots"),
    [({}, 1), ({"rds.services.k8s.aws/skip-final-snapshot": "true"}, 0)],
)
def test_a_database_gets_new_passwords_and_a_final_snapshot(
    stackctl, cloud, annotations, snapshots
):
    spec = DATABASE | {"masterUserPassword": {"name": "input", "key": "password"}}
    stack = graph("db", node("db", "rds/DBInstance", spec, annotations=annotations))
    assert operations(stackctl.apply(stack, secret(password="first-password")).writes) == [
        "CreateDBInstance"
    ]
    (change,) = stackctl.apply(stack, secret(password="second-password")).writes
    assert change.params == {
        "DBInstanceIdentifier": "orders",
        "MasterUserPassword": "second-password",
        "ApplyImmediately": True,
    }
    cloud.client("rds").stop_db_instance(DBInstanceIdentifier="orders")
    stackctl.delete("db")
    assert (
        len(cloud.client("rds").describe_db_snapshots(SnapshotType="manual")["DBSnapshots"])
        == snapshots
    )


def test_a_database_can_start_from_a_snapshot_or_as_a_replica(stackctl, cloud):
    source = node("source", "rds/DBInstance", DATABASE | {"backupRetentionPeriod": 1})
    stackctl.apply(graph("db", source))
    cloud.client("rds").create_db_snapshot(
        DBInstanceIdentifier="orders", DBSnapshotIdentifier="copy"
    )
    common = {"dbInstanceClass": "db.t3.micro", "engine": "postgres"}
    stack = graph(
        "db",
        source,
        node("restored", "rds/DBInstance", common | {"dbSnapshotIdentifier": "copy"}),
        node("replica", "rds/DBInstance", common | {"sourceDBInstanceIdentifier": "orders"}),
    )
    assert {"RestoreDBInstanceFromDBSnapshot", "CreateDBInstanceReadReplica"} <= set(
        operations(stackctl.apply(stack).writes)
    )
    assert stackctl.apply(stack).writes == []
    skips = [it.params.get("SkipFinalSnapshot", False) for it in stackctl.delete("db").writes]
    assert sorted(skips) == [False, False, True]


def self_signed(domain):
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, domain)])
    now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, None, None)
    signed = (
        builder.not_valid_before(now - day).not_valid_after(now + day).sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return secret(certificate=signed.public_bytes(pem).decode(), key=private.decode())


def test_an_imported_certificate_is_renewed_in_place(stackctl, cloud):
    spec = {
        "certificate": {"name": "input", "key": "certificate"},
        "privateKey": {"name": "input", "key": "key"},
    }
    stack = graph("tls", node("cert", "acm/Certificate", spec))
    arn = stackctl.apply(stack, self_signed("old.example.com")).change("cert")["id"]
    renewed = self_signed("new.example.com")
    assert stackctl.apply(stack, renewed).actions == {"cert": "update"}
    stored = cloud.client("acm").get_certificate(CertificateArn=arn)["Certificate"]
    assert stored.strip() == renewed["stringData"]["certificate"].strip()
    assert stackctl.apply(stack, renewed).writes == []
