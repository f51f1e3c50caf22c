"""kro's larger AWS examples, with their definitions unchanged, on the stand-in."""

import os
from pathlib import Path

import pytest
import yaml

from contract import SUBNET_IDS, VPC_ID, cluster, group, network
from support.checks import assert_settled, only_call
from support.manifests import graph

pytestmark = pytest.mark.conformance


def corpus(name):
    return Path(os.environ["CORPUS"]).resolve() / "kro/aws" / name


def instance(name, **spec):
    document = yaml.safe_load(corpus(name).read_text())
    document["spec"] |= spec
    return document


def given_a_network(stackctl):
    outputs = {"vpcID": VPC_ID, "subnetIDs": SUBNET_IDS, "securityGroupIDs": ["${web.status.id}"]}
    return stackctl.apply(graph("given", *network(), group("web"), outputs=outputs)).outputs


def assert_ends_clean(stackctl, cloud, before, *stack):
    assert_settled(stackctl, *stack)
    stackctl.delete(*stack)
    assert cloud.inventory() == before


def test_the_cluster_and_its_network(stackctl, cloud):
    cloud.slow("Cluster", "Nodegroup", "NATGateway", ready=1, gone=1)
    definition = "-f", corpus("ack-eks-cluster/eks-cluster.yaml")
    stack = *definition, instance("ack-eks-cluster/eks-cluster-instance.yaml")
    outputs = stackctl.apply(*stack).outputs
    described = cloud.client("eks").describe_cluster(name="testcluster29")["cluster"]
    assert outputs["clusterARN"] == described["arn"]
    once = ["VPC", "InternetGateway", "RouteTable", "ElasticIPAddress", "NATGateway", "Cluster"]
    assert cloud.census() == dict.fromkeys(once, 1) | {"Nodegroup": 1, "Subnet": 2, "Role": 3}
    assert_ends_clean(stackctl, cloud, {}, *stack)


def test_the_database_and_its_password(stackctl, cloud, kube):
    given = given_a_network(stackctl)
    before = cloud.inventory()
    spec = {"name": "shop", "namespace": kube.name} | {
        it: given[it] for it in ("vpcID", "subnetIDs")
    }
    document = {
        "apiVersion": "kro.run/v1alpha1",
        "kind": "RDSPostgres",
        "metadata": {"name": "shop"},
    }
    stack = "-f", corpus("rds-postgres"), document | {"spec": spec}
    made = stackctl.apply(*stack)
    (database,) = cloud.client("rds").describe_db_instances()["DBInstances"]
    assert made.outputs["endpoint"] == database["Endpoint"]["Address"]
    assert only_call(made, "CreateDBInstance").params["MasterUserPassword"] == "postgres"
    assert kube.names("v1/Secret") == ["shop-postgres-password"]
    assert_ends_clean(stackctl, cloud, before, *stack)
    assert kube.names("v1/Secret") == []


def test_the_pod_identity(stackctl, cloud, kube):
    stackctl.apply(graph("given", *cluster()))
    before = cloud.inventory()
    policy = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"
    document = instance("podidenity/instance.yaml", clusterName="main", policyARN=policy)
    document["metadata"]["namespace"] = kube.name
    stack = "-f", corpus("podidenity/rg.yaml"), document
    account = stackctl.apply(*stack).outputs["serviceAccount"]
    listed = cloud.client("eks").list_pod_identity_associations(clusterName="main")
    assert [(it["namespace"], it["serviceAccount"]) for it in listed["associations"]] == [
        (kube.name, account)
    ]
    assert kube.get("v1/ServiceAccount", account)
    assert_ends_clean(stackctl, cloud, before, *stack)


def test_the_balancer_and_its_weights(stackctl, cloud):
    given = given_a_network(stackctl)
    before = cloud.inventory()
    definition = "-f", corpus("alb-listener-tg/alb-tg-listener.yaml")
    stack = *definition, instance("alb-listener-tg/alb-tg-listener-instance.yaml", **given)
    found = stackctl.apply(*stack).outputs["networkingInfo"]
    listed = cloud.client("elbv2").describe_listeners(ListenerArns=[found["listenerARN"]])
    groups = listed["Listeners"][0]["DefaultActions"][0]["ForwardConfig"]["TargetGroups"]
    assert {it["TargetGroupArn"]: it["Weight"] for it in groups} == {
        found["targetGroup1ARN"]: 70,
        found["targetGroup2ARN"]: 30,
    }
    assert_ends_clean(stackctl, cloud, before, *stack)
