"""Rules of AWS that its models do not state. The stand-in names the source of each."""

import json

import botocore.session
import pytest
from botocore.endpoint_provider import EndpointProvider

from cloud.faults import for_a_while
from support import nodes
from support.binary import ROOT
from support.checks import SHORT_WINDOW, assert_refused, assert_settled, calls_to, only_call
from support.examples import load_example
from support.manifests import graph, node

WINDOW = 0.3  # SHORT_WINDOW, in seconds


def cluster_stack(*others, **changes):
    return graph("s", *nodes.network(), nodes.role(), nodes.cluster(**changes), *others)


def example_cluster(zones="ab", **fields):
    stack = load_example("eks-cluster")
    specs = {it["id"]: it["template"]["spec"] for it in stack["spec"]["resources"]}
    specs["network"]["zones"] = [f"us-west-2{it}" for it in zones]
    del specs["eks"]["settings"]
    specs["eks"] |= fields
    return stack


def test_an_eks_token_is_long_enough(stackctl, cloud):
    results = [stackctl.apply(cluster_stack(version=it)) for it in ("1.33", "1.34")]
    assert only_call(results[1], "UpdateClusterVersion").error is None
    assert cloud.client("eks").describe_cluster(name="main")["cluster"]["version"] == "1.34"


def test_an_eks_endpoint_goes_private_and_public_again(stackctl, cloud):
    def apply(*, is_public, addresses=None):
        access = {
            "subnetIDs": nodes.SUBNET_IDS,
            "endpointPrivateAccess": True,
            "endpointPublicAccess": is_public,
            "publicAccessCIDRs": addresses,
        }
        stack = cluster_stack(resourcesVPCConfig=access)
        stackctl.apply(stack, *SHORT_WINDOW)
        assert_settled(stackctl, stack)
        found = cloud.client("eks").describe_cluster(name="main")["cluster"]["resourcesVpcConfig"]
        return found["publicAccessCidrs"] if found["endpointPublicAccess"] else "private"

    office = ["203.0.113.0/24"]
    assert apply(is_public=True, addresses=office) == office
    assert apply(is_public=False) == "private"
    assert apply(is_public=False, addresses=["198.51.100.0/24"]) == "private"
    assert apply(is_public=True) == ["0.0.0.0/0"]
    assert apply(is_public=False, addresses=office) == "private"
    assert apply(is_public=True, addresses=office) == office


def test_acks_annotations_force_an_upgrade(stackctl, cloud):
    def stack(version, force):
        def forcing(name):
            return {f"eks.services.k8s.aws/{name}": force}

        workers = nodes.nodegroup(version=version, annotations=forcing("force-update-version"))
        return cluster_stack(workers, version=version, annotations=forcing("force-upgrade"))

    stackctl.apply(stack("1.33", "false"))
    assert_settled(stackctl, stack("1.33", "true"))
    for version, force in (("1.34", "true"), ("1.35", "false")):
        result = stackctl.apply(stack(version, force))
        for operation in ("UpdateClusterVersion", "UpdateNodegroupVersion"):
            assert only_call(result, operation).params.get("force", False) == (force == "true")


def test_a_dependent_waits_until_a_pod_identity_has_its_effect(stackctl, cloud):
    spec = {"clusterName": "${cluster.spec.name}", "namespace": "a", "serviceAccount": "b"}
    identity = node(
        "identity", "eks/PodIdentityAssociation", spec | {"roleARN": nodes.arn_of("role")}
    )
    stack = cluster_stack(identity, nodes.queue(annotations={"depends-on": "identity"}))
    result = stackctl.apply(stack, "--visibility-window=1s")
    made = only_call(result, "CreatePodIdentityAssociation")
    assert only_call(result, "CreateQueue").start - made.start >= 0.99


def test_the_log_group_that_eks_brings_back_is_adopted(stackctl, cloud):
    stack = example_cluster()
    stackctl.apply(stack)
    stackctl.delete(stack)
    logs = cloud.client("logs")
    logs.create_log_group(logGroupName="/aws/eks/platform/cluster")
    assert stackctl.apply(stack).change("eks/logs")["detail"].endswith("no stack owns it")
    assert [it["retentionInDays"] for it in logs.describe_log_groups()["logGroups"]] == [90]


@pytest.mark.parametrize("asked", ["at launch", "later", "by a template"])
def test_an_instance_can_have_its_tags_in_its_metadata(stackctl, cloud, asked):
    options = {"metadataOptions": {"instanceMetadataTags": "enabled"}}
    others = [nodes.vpc(), nodes.subnet()]
    if asked == "later":
        stackctl.apply(graph("s", *others, nodes.instance()))
    if asked == "by a template":
        others.append(node("template", "ec2/LaunchTemplate", {"name": "template", "data": options}))
        options = {"launchTemplate": {"launchTemplateID": "${template.status.id}"}}
    stack = graph("s", *others, nodes.instance(**options))
    identifier = stackctl.apply(stack).change("server")["id"]

    (reservation,) = cloud.client("ec2").describe_instances()["Reservations"]
    (instance,) = reservation["Instances"]
    assert instance["MetadataOptions"]["InstanceMetadataTags"] == "enabled"
    assert {"Key": "stackctl.dev:node", "Value": "server"} in instance["Tags"]
    assert_settled(stackctl, stack)
    assert stackctl.apply(stack, "--state=other", "--adopt").change("server")["id"] == identifier
    stackctl.delete("s", "--state=other")
    assert cloud.census() == {}


@pytest.mark.parametrize(
    ("volume", "sizes", "iops"),
    [("gp3", (400, 500), 12000), ("gp3", (100, 200), None), ("gp3", (100, 400), None)],
)
def test_a_database_grows_with_the_performance_that_rds_wants(stackctl, cloud, volume, sizes, iops):
    for size in sizes:
        result = stackctl.apply(
            graph("s", nodes.database(storageType=volume, allocatedStorage=size))
        )
    assert only_call(result, "ModifyDBInstance").params.get("Iops") == iops
    (database,) = cloud.client("rds").describe_db_instances()["DBInstances"]
    assert database["AllocatedStorage"] == sizes[-1]


def test_an_object_whose_id_was_given_is_awaited_for_many_windows(stackctl, cloud):
    cloud.show_late("VPC", misses=1000, seconds=4 * WINDOW)
    stackctl.apply(graph("s", nodes.vpc()), *SHORT_WINDOW)
    assert cloud.census() == {"VPC": 1}


def test_a_role_that_is_not_known_yet_is_awaited_for_several_windows(stackctl, cloud):
    refusal = ("InvalidParameterException", "The role could not be assumed")
    cloud.faults.fail(for_a_while(cloud, "CreateCluster", 3), *refusal)
    stackctl.apply(cluster_stack(), "--visibility-window=1s")
    assert cloud.census()["Cluster"] == 1


def test_a_create_outlasts_some_seconds_of_faults(stackctl, cloud):
    cloud.faults.server_error(for_a_while(cloud, "CreateQueue", 2))
    stackctl.apply(graph("s", nodes.queue()))
    assert cloud.census() == {"Queue": 1}


def test_a_blocked_delete_waits_long_and_names_what_is_in_the_way(stackctl, cloud):
    network = stackctl.apply(graph("s", nodes.vpc())).change("vpc")["id"]
    ec2 = cloud.client("ec2")
    group = ec2.create_security_group(VpcId=network, GroupName="theirs", Description="GuardDuty's")
    endpoint = ec2.create_vpc_endpoint(VpcId=network, ServiceName="com.amazonaws.us-west-2.s3")
    failed = stackctl.delete("s", "--visibility-window=30ms", status=1)
    (error,) = failed.json["errors"]
    assert f"{group['GroupId']} (GuardDuty's)" in error["message"]
    assert endpoint["VpcEndpoint"]["VpcEndpointId"] in error["message"]
    tries = calls_to(failed, "DeleteVpc")
    assert tries[-1].start - tries[0].start > 1.5


def test_a_public_policy_follows_the_lifted_block(stackctl, cloud):
    policy = nodes.policy_text(
        Principal="*", Action="s3:GetObject", Resource="arn:aws:s3:::files/*"
    )
    blocked = stackctl.apply(graph("s", nodes.bucket(policy=policy)), status=1)
    assert only_call(blocked, "PutBucketPolicy").error == "AccessDenied"
    lifted = {"blockPublicPolicy": False, "restrictPublicBuckets": False}
    stackctl.apply(graph("s", nodes.bucket(policy=policy, publicAccessBlock=lifted)))
    (statement,) = json.loads(cloud.client("s3").get_bucket_policy(Bucket="files")["Policy"])[
        "Statement"
    ]
    assert statement["Principal"] == "*"


def test_an_acl_and_replication_go_before_what_allowed_them(stackctl, cloud):
    versioned = {"versioning": {"status": "Enabled"}}
    rule = {
        "id": "all",
        "status": "Enabled",
        "prefix": "",
        "destination": {"bucket": nodes.arn_of("copy")},
    }
    others = (nodes.role(), nodes.bucket("copy", name="copy", **versioned))
    bucket = nodes.bucket(
        grantRead="uri=http://acs.amazonaws.com/groups/s3/LogDelivery",
        ownershipControls={"rules": [{"objectOwnership": "ObjectWriter"}]},
        replication={"role": nodes.arn_of("role"), "rules": [rule]},
        **versioned,
    )
    stackctl.apply(graph("s", *others, bucket))
    stackctl.apply(graph("s", *others, nodes.bucket()))
    s3 = cloud.client("s3")
    assert len(s3.get_bucket_acl(Bucket="files")["Grants"]) == 1
    assert s3.get_bucket_versioning(Bucket="files")["Status"] == "Suspended"
    assert_settled(stackctl, graph("s", *others, nodes.bucket()))


@pytest.mark.parametrize(
    "refusal", [("UnsupportedArgument", ""), ("AccessDenied", "not authorized: s3:TagResource")]
)
def test_a_bucket_is_marked_afterwards_where_it_cannot_be_tagged_at_once(stackctl, cloud, refusal):
    cloud.faults.fail(lambda it: "Tags" in it.params.get("CreateBucketConfiguration", {}), *refusal)
    stackctl.apply(graph("s", nodes.bucket()))
    tags = cloud.client("s3").get_bucket_tagging(Bucket="files")["TagSet"]
    assert {"Key": "stackctl.dev/node", "Value": "bucket"} in tags


def test_a_limit_gets_a_few_tries_before_it_is_final(stackctl, cloud):
    stack = graph("s", node("logs", "cloudwatchlogs/LogGroup", {"name": "app"}))
    cloud.faults.fail("CreateLogGroup", "LimitExceededException", times=6)
    assert [it["kind"] for it in stackctl.apply(stack, status=1).json["errors"]] == ["limit"]
    stackctl.apply(stack)
    assert cloud.census() == {"LogGroup": 1}


@pytest.mark.parametrize("code", ["IDPCommunicationError", "InvalidIdentityToken"])
def test_a_web_identity_gets_a_few_tries(stackctl, cloud, code):
    cloud.faults.fail("AssumeRoleWithWebIdentity", code, times=2)
    environment = {
        "AWS_ACCESS_KEY_ID": None,
        "AWS_SECRET_ACCESS_KEY": None,
        "AWS_ROLE_ARN": "arn:aws:iam::123456789012:role/deployer",
        "AWS_WEB_IDENTITY_TOKEN_FILE": stackctl.write("token", "a-token"),
    }
    stackctl.apply(graph("s", nodes.queue()), env=environment)
    assert cloud.census() == {"Queue": 1}


def test_an_interface_that_lambda_leaves_behind_is_deleted(stackctl, cloud):
    network = {
        "subnetIDs": ["${subnetA.status.subnetID}"],
        "securityGroupIDs": ["${group.status.id}"],
    }
    function = nodes.function(vpcConfig=network)
    stackctl.apply(
        graph("s", nodes.vpc(), nodes.subnet(), nodes.security_group(), nodes.role(), function)
    )
    cloud.slow("NetworkInterface", gone=4)
    assert calls_to(stackctl.delete("s"), "DeleteNetworkInterface")
    assert cloud.census() == {}


def test_another_interface_is_named_and_left_alone(stackctl, cloud):
    subnet = stackctl.apply(graph("s", nodes.vpc(), nodes.subnet())).change("subnetA")["id"]
    made = cloud.client("ec2").create_network_interface(SubnetId=subnet, Description="spare")
    failed = stackctl.delete("s", "--visibility-window=10ms", status=1)
    assert f"{made['NetworkInterface']['NetworkInterfaceId']} (spare)" in str(failed.json["errors"])
    assert calls_to(failed, "DeleteNetworkInterface") == []


@pytest.mark.parametrize("zones", ["abc", "ac"])
def test_the_plan_refuses_other_zones_for_a_control_plane(stackctl, cloud, zones):
    def stack(used):
        subnets = [
            nodes.subnet(it, cidrBlock=f"10.0.{index}.0/24", availabilityZone=f"us-west-2{it[0]}")
            for index, it in enumerate(["a", "b", "c", "a2"])
        ]
        network = {"subnetIDs": [f"${{{it}.status.subnetID}}" for it in used]}
        return graph(
            "s", nodes.vpc(), *subnets, nodes.role(), nodes.cluster(resourcesVPCConfig=network)
        )

    stackctl.apply(stack("ab"))
    assert_refused(stackctl.apply(stack(zones), status=1), "us-west-2a, us-west-2b")
    stackctl.apply(stack(["a2", "b"]))


def test_nodes_follow_a_new_zone_and_the_control_plane_stays(stackctl, cloud):
    stackctl.apply(example_cluster())
    assert calls_to(stackctl.apply(example_cluster("abc")), "UpdateClusterConfig") == []
    eks = cloud.client("eks")
    (name,) = eks.list_nodegroups(clusterName="platform")["nodegroups"]
    group = eks.describe_nodegroup(clusterName="platform", nodegroupName=name)["nodegroup"]
    assert len(group["subnets"]) == 3


def test_an_addon_gets_a_role(stackctl, cloud):
    policy = "arn:aws:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy"
    grant = {"addon": "aws-ebs-csi-driver", "serviceAccount": "ebs-csi-controller-sa"}
    stackctl.apply(example_cluster())
    stack = example_cluster(addonRoles=[grant | {"policyARNs": [policy]}])
    assert calls_to(stackctl.apply(stack), "UpdateAddon") == []
    assert_settled(stackctl, stack)

    eks = cloud.client("eks")
    addon = eks.describe_addon(clusterName="platform", addonName=grant["addon"])["addon"]
    assert addon["status"] == "ACTIVE"
    (arn,) = addon["podIdentityAssociations"]
    association = eks.describe_pod_identity_association(
        clusterName="platform", associationId=arn.rpartition("/")[2]
    )["association"]
    attached = cloud.client("iam").list_attached_role_policies(
        RoleName=association["roleArn"].rpartition("/")[2]
    )
    assert association["serviceAccount"] == grant["serviceAccount"]
    assert [it["PolicyArn"] for it in attached["AttachedPolicies"]] == [policy]
    stackctl.delete(stack)
    assert cloud.census().keys() <= {"LogGroup"}


def test_a_search_passes_over_what_it_may_not_read(stackctl, cloud):
    theirs = cloud.client("acm").request_certificate(DomainName="theirs.example.com")
    cloud.faults.fail(
        lambda it: it.params == {"CertificateArn": theirs["CertificateArn"]},
        "AccessDeniedException",
    )
    stack = graph("s", node("ours", "acm/Certificate", {"domainName": "ours.example.com"}))
    (warning,) = stackctl.plan(stack).json["stacks"][0]["warnings"]
    assert "passed over 1 of the Certificate objects" in warning["message"]
    identifier = stackctl.apply(stack).change("ours")["id"]
    assert stackctl.apply(stack, "--state=other", "--adopt").change("ours")["id"] == identifier


def test_a_canonical_user_gets_a_hint(stackctl, cloud):
    policy = nodes.policy_text(
        Principal={"CanonicalUser": "79a59df9"},
        Action="s3:GetObject",
        Resource="arn:aws:s3:::files/*",
    )
    failed = stackctl.apply(
        graph("s", nodes.bucket(policy=policy)), "--visibility-window=50ms", status=1
    )
    assert (
        "CanonicalUser principal as an AWS principal"
        in failed.json["stacks"][0]["errors"][0]["hint"]
    )


def test_every_endpoint_is_the_one_that_botocore_takes(probe):
    session, client = botocore.session.get_session(), probe(AWS_ENDPOINT_URL=None)
    loader = session.get_component("data_loader")
    partitions = loader.load_data("partitions")
    regions = [
        it for each in partitions["partitions"] for it in each["regions"] if "global" not in it
    ]
    for listed in (ROOT / "src/aws/model").glob("*.operations"):
        rules = loader.load_service_model(listed.stem, "endpoint-rule-set-1")
        extra = {"ServiceType": "ACM"} if listed.stem == "acm" else {}
        for region in regions:
            found = EndpointProvider(rules, partitions).resolve_endpoint(Region=region, **extra)
            (scheme, *_) = found.properties.get("authSchemes", [{}])
            expected = [found.url.removeprefix("https://"), scheme.get("signingRegion", region)]
            assert client.ok("endpoint", service=listed.stem, region=region) == expected
