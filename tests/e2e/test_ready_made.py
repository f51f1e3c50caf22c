"""The definitions in stacks/, by way of their instances in examples/."""

import json
import math
from collections import Counter

import pytest

from cloud.registry import KINDS
from contract import cluster as eks_cluster
from support.checks import (
    SHORT_WINDOW,
    assert_in_order,
    assert_refused,
    assert_settled,
    calls_to,
    only_call,
)
from support.examples import load_example
from support.manifests import graph


def spec_of(stack, node):
    if node is None:
        return stack["spec"]
    return next(it for it in stack["spec"]["resources"] if it["id"] == node)["template"]["spec"]


def assert_ends_clean(stackctl, cloud, stack, *flags):
    assert_settled(stackctl, stack, *flags)
    stackctl.delete(stack, *flags)
    assert cloud.inventory() == {}


def ways_out(cloud):
    """{a subnet's block: the target of its default route, or None}"""
    ec2 = cloud.client("ec2")
    blocks = {it["SubnetId"]: it["CidrBlock"] for it in ec2.describe_subnets()["Subnets"]}
    found = {}
    for table in ec2.describe_route_tables()["RouteTables"]:
        routes = {it.get("DestinationCidrBlock"): it for it in table["Routes"]}
        default = routes.get("0.0.0.0/0", {})
        for subnet in filter(None, (it.get("SubnetId") for it in table["Associations"])):
            found[blocks[subnet]] = default.get("NatGatewayId") or default.get("GatewayId")
    return found


@pytest.mark.example("network")
def test_a_network_grows_shrinks_and_moves(stackctl, cloud):
    cloud.slow("NATGateway", ready=1, gone=1)
    stack = load_example("network")
    outputs = stackctl.apply(stack).outputs
    inventory, routes = cloud.inventory(), ways_out(cloud)
    private = [f"10.0.{third}.0/19" for third in (0, 32, 64)]
    assert sorted(routes[block] for block in private) == inventory["NATGateway"]
    assert {routes[f"10.0.{third}.0/21"] for third in (192, 200, 208)} == set(
        inventory["InternetGateway"]
    )
    assert sorted(outputs["publicSubnetIDs"] + outputs["privateSubnetIDs"]) == inventory["Subnet"]
    assert len(outputs["egressIPs"]) == 3

    stack["spec"] |= {"zones": ["us-west-2c", "us-west-2b"], "nat": "single"}
    smaller = stackctl.apply(stack)
    assert set(smaller.actions.values()) == {"update", "delete"}
    (gateway,) = cloud.inventory()["NATGateway"]
    assert [ways_out(cloud).get(block) for block in private] == [None, gateway, gateway]

    before = cloud.census()
    stack["spec"]["cidr"] = "10.9.0.0/16"
    moved = stackctl.apply(stack, "--allow-replace", "*")
    assert cloud.inventory()["VPC"] == [moved.outputs["vpcID"]] != [outputs["vpcID"]]
    assert cloud.census() == before
    assert_ends_clean(stackctl, cloud, stack)


@pytest.mark.example("eks-cluster")
def test_a_cluster_gets_nodes_access_and_a_config_map(stackctl, cloud, cluster):
    cloud.eks_api_server = cluster.eks_endpoint
    cloud.slow("Cluster", "Nodegroup", "Addon", ready=1, gone=1)
    stack, eks = load_example("eks-cluster"), cloud.client("eks")
    settings = cluster.path("v1/ConfigMap", "cluster-settings", "kube-system")
    signed_in = len(cluster.eks_sign_ins)
    made = stackctl.apply(stack)

    assert cluster.request("GET", settings)["data"] == {
        "clusterName": "platform",
        "environment": "production",
        "region": "us-west-2",
    }
    assert len(cluster.eks_sign_ins) > signed_in
    access = eks.describe_cluster(name="platform")["cluster"]["resourcesVpcConfig"]
    assert access["publicAccessCidrs"] == ["203.0.113.0/24"]
    administrator = only_call(made, "AssociateAccessPolicy").params
    assert administrator["principalArn"].endswith(":role/platform-administrator")
    assert_in_order(
        only_call(made, "CreateLogGroup"),
        only_call(made, "CreateCluster"),
        only_call(made, "CreateAddon", "vpc-cni"),
        only_call(made, "CreateNodegroup"),
        only_call(made, "CreateAddon", "coredns"),
    )

    spec_of(stack, "eks")["diskSize"] = 80
    rolled = stackctl.apply(stack)
    assert only_call(rolled, "UpdateNodegroupVersion").params["launchTemplate"]["version"] == "2"

    spec_of(stack, "eks")["nodeGroups"] = [{"name": "general", "instanceTypes": ["m7i.large"]}]
    resized = stackctl.apply(stack)
    assert_in_order(only_call(resized, "CreateNodegroup"), only_call(resized, "DeleteNodegroup"))
    assert calls_to(resized, "DeleteAddon") == []

    assert_ends_clean(stackctl, cloud, stack)
    names = cluster.kubectl("get", "configmaps", "-n", "kube-system", "-o", "name")
    assert "cluster-settings" not in str(names)


def test_a_cluster_is_private_unless_told_otherwise(stackctl, cloud):
    stack = load_example("eks-cluster")
    spec_of(stack, "network")["nat"] = "none"
    for field in ("publicAccessCIDRs", "administrators", "settings"):
        del spec_of(stack, "eks")[field]
    sent = only_call(stackctl.apply(stack), "CreateCluster").params["resourcesVpcConfig"]
    assert (sent["endpointPublicAccess"], sent["endpointPrivateAccess"]) == (False, True)


@pytest.mark.example("static-site")
def test_a_site_gets_its_domain_and_gives_it_up(stackctl, cloud):
    stack = load_example("static-site")
    outputs = stackctl.apply(stack).outputs
    assert outputs["url"] == "https://www.example.com"
    (identifier,) = cloud.inventory()["Distribution"]
    cdn = cloud.client("cloudfront").get_distribution(Id=identifier)["Distribution"]
    assert cdn["DistributionConfig"]["Aliases"]["Items"] == ["www.example.com"]
    proof, *aliases = cloud.inventory()["RecordSet"]
    assert (proof[0], proof.split()[1]) == ("_", "CNAME")
    assert aliases == ["www.example.com. A", "www.example.com. AAAA"]
    policy = json.loads(cloud.client("s3").get_bucket_policy(Bucket=outputs["bucket"])["Policy"])
    assert [it["Principal"] for it in policy["Statement"] if it["Effect"] == "Allow"] == [
        {"Service": "cloudfront.amazonaws.com"}
    ]
    assert_settled(stackctl, stack)

    del spec_of(stack, "site")["domain"]
    spec_of(stack, "site")["singlePage"] = True
    assert stackctl.apply(stack).outputs["url"] == f"https://{cdn['DomainName']}"
    assert cloud.census().keys().isdisjoint({"Certificate", "RecordSet"})
    assert_ends_clean(stackctl, cloud, stack)


@pytest.mark.example("postgres")
def test_a_database_is_private_encrypted_and_can_be_protected(stackctl, cloud):
    stack, rds = load_example("postgres"), cloud.client("rds")
    outputs = stackctl.apply(stack, "--set", "protect=true").outputs
    (database,) = rds.describe_db_instances()["DBInstances"]
    assert outputs == {
        "host": database["Endpoint"]["Address"],
        "passwordSecretARN": database["MasterUserSecret"]["SecretArn"],
    }
    expected = {"StorageEncrypted": True, "MultiAZ": True, "PubliclyAccessible": False}
    assert database.items() >= expected.items()
    identifiers = [it["VpcSecurityGroupId"] for it in database["VpcSecurityGroups"]]
    (group,) = cloud.client("ec2").describe_security_groups(GroupIds=identifiers)["SecurityGroups"]
    assert [(it["FromPort"], it["IpRanges"]) for it in group["IpPermissions"]] == [
        (5432, [{"CidrIp": "10.0.0.0/16"}])
    ]
    assert group["IpPermissionsEgress"] == []
    assert_refused(stackctl.delete("orders", status=1), "protect")

    stackctl.apply(stack)
    assert_ends_clean(stackctl, cloud, stack)
    assert len(rds.describe_db_snapshots(SnapshotType="manual")["DBSnapshots"]) == 1


@pytest.mark.example("queue-worker")
def test_a_worker_gets_its_queue_and_the_right_to_read_it(stackctl, cloud, kube):
    platform = graph("platform", *eks_cluster())
    stackctl.apply(platform)
    before = cloud.inventory()
    stack = (load_example("queue-worker"), "-n", kube.name, "--set", "clusterName=main")
    made = stackctl.apply(*stack, *SHORT_WINDOW)

    pod = kube.get("apps/v1/Deployment", "thumbnails")["spec"]["template"]["spec"]
    assert {it["name"]: it["value"] for it in pod["containers"][0]["env"]} == {
        "QUEUE_URL": made.outputs["queueURL"],
        "AWS_REGION": "us-west-2",
        "SIZE": "256",
    }
    association = only_call(made, "CreatePodIdentityAssociation").params
    assert (association["namespace"], association["serviceAccount"], association["roleArn"]) == (
        kube.name,
        pod["serviceAccountName"],
        made.outputs["roleARN"],
    )
    rights = cloud.client("iam").get_role_policy(RoleName="thumbnails-worker", PolicyName="consume")
    assert rights["PolicyDocument"]["Statement"][0]["Resource"] == made.outputs["queueARN"]

    assert_settled(stackctl, *stack)
    stackctl.delete(*stack)
    assert (cloud.inventory(), kube.names("apps/v1/Deployment")) == (before, [])


CHANGES = {
    "network": (None, {"zones": ["us-west-2a", "us-west-2b", "us-west-2d"], "nat": "single"}),
    "eks-cluster": (
        "eks",
        {"version": "1.34", "publicAccessCIDRs": [], "nodeGroups": [{"name": "big", "spot": True}]},
    ),
    "static-site": (
        "site",
        {"domain": {"name": "shop.example.com", "hostedZoneID": "${zone.status.id}"}},
    ),
    "postgres": ("postgres", {"storage": 400}),
    "queue-worker": (None, {"attempts": 9}),
}


@pytest.mark.parametrize("name", CHANGES)
@pytest.mark.slow
def test_each_copes_with_objects_that_are_unseen_for_longer_than_a_window(
    stackctl, cloud, kube, name
):
    stack, flags = load_example(name), ("-n", kube.name, *SHORT_WINDOW)
    if name == "queue-worker":
        stackctl.apply(graph("platform", *eks_cluster()))
        flags += ("--set", "clusterName=main")
    if name == "eks-cluster":
        del spec_of(stack, "eks")["settings"]
    before = cloud.inventory()
    cloud.show_late(*(it.name for it in KINDS if it.create), misses=math.inf, seconds=0.5)

    def apply():
        made = stackctl.apply(stack, *flags).changes
        kinds = [
            it["kind"]
            for it in made
            if it["action"] not in ("delete", "skip") and ".k8s.aws/" in it["apiVersion"]
        ]
        expected = Counter(kinds) + Counter({kind: len(ids) for kind, ids in before.items()})
        assert cloud.census() == expected
        return made

    apply()
    node, fields = CHANGES[name]
    spec_of(stack, node).update(fields)
    assert {it["action"] for it in apply()} - {"none", "skip"}
    assert cloud.visibility.misses > 0
    stackctl.delete(stack, *flags)
    assert cloud.inventory() == before
