"""References between stacks."""

from support import nodes
from support.checks import assert_in_order, assert_refused, assert_settled, only_call
from support.manifests import graph

NETWORK = graph("network", nodes.vpc(), outputs={"vpc": nodes.VPC_ID})
READS_OUTPUTS = graph(
    "app",
    {
        "id": "network",
        "externalRef": {
            "apiVersion": "stackctl.dev/v1alpha1",
            "kind": "ResourceGraph",
            "metadata": {"name": "network"},
        },
    },
    nodes.subnet(vpcID="${network.status.outputs.vpc}"),
)
USES_ACK_REFERENCE = graph("app", nodes.subnet(vpcID=None, vpcRef={"from": {"name": "vpc"}}))


def vpc_of_the_subnet(cloud):
    found = cloud.client("ec2").describe_subnets(SubnetIds=cloud.inventory()["Subnet"])
    return [subnet["VpcId"] for subnet in found["Subnets"]]


def test_stacks_given_together_go_in_order_both_ways(stackctl, cloud):
    stackctl.apply(READS_OUTPUTS, NETWORK)
    assert vpc_of_the_subnet(cloud) == cloud.inventory()["VPC"]
    assert_settled(stackctl, READS_OUTPUTS, NETWORK)
    deleted = stackctl.delete(NETWORK, READS_OUTPUTS)
    assert_in_order(only_call(deleted, "DeleteSubnet"), only_call(deleted, "DeleteVpc"))
    assert cloud.inventory() == {}


def test_a_stack_whose_outputs_are_read_is_not_deleted(stackctl, cloud):
    assert_refused(stackctl.apply(READS_OUTPUTS, status=1), "network")
    stackctl.apply(NETWORK)
    stackctl.apply(READS_OUTPUTS)
    assert_refused(stackctl.delete("network", status=1), "default/app")
    stackctl.delete("app")
    stackctl.delete("network")
    assert cloud.inventory() == {}


def test_an_ack_reference_finds_another_stack_of_its_own_namespace(stackctl, cloud):
    stackctl.apply(NETWORK)
    assert_refused(stackctl.apply(USES_ACK_REFERENCE, "-n", "other", status=1), "vpc")
    stackctl.apply(USES_ACK_REFERENCE)
    assert vpc_of_the_subnet(cloud) == cloud.inventory()["VPC"]
    assert_settled(stackctl, USES_ACK_REFERENCE)
