"""Whatever holds a name, port or range lets go before another takes it, in one apply."""

import pytest

from support.checks import assert_refused, assert_settled, listeners, records
from support.manifests import graph, node
from support.nodes import balancer, listener, record, subnet, vpc, zone
from support.objects import item, manifest

SERVICE = "v1/Service"
either_order = pytest.mark.parametrize("order", [1, -1], ids=["holder first", "taker first"])


def listening(ports, order=1):
    return graph("s", *balancer(), *(listener(*it) for it in list(ports.items())[::order]))


def answers(cloud):
    return {
        it["DefaultActions"][0]["FixedResponseConfig"]["MessageBody"]: port
        for port, it in listeners(cloud).items()
    }


@either_order
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"a": 80, "b": 81}, {"b": 80}),
        ({"a": 80}, {"a": 443, "b": 80}),
        ({"a": 80, "b": 81, "c": 82}, {"a": 79, "b": 80, "c": 81}),
    ],
    ids=["from a removed node", "to a new node", "along a chain"],
)
def test_a_port_passes_between_listeners(stackctl, cloud, before, after, order):
    stackctl.apply(listening(before))
    stackctl.plan(listening(after, order), "--out", "ports.plan")
    result = stackctl.apply("--plan", "ports.plan")
    assert answers(cloud) == after
    assert [it for it in result.writes if it.error] == []
    assert_settled(stackctl, listening(after, order))


def test_the_plan_says_what_goes_first(stackctl, cloud):
    stackctl.apply(listening({"a": 80, "b": 81}))
    change = stackctl.plan(listening({"b": 80})).change("a")
    assert change["detail"] == "deleted first, to make way for b"


def test_a_swap_has_no_order_and_is_refused(stackctl, cloud):
    stackctl.apply(listening({"a": 80, "b": 81}))
    assert_refused(stackctl.apply(listening({"a": 81, "b": 80}), status=1), "an apply of its own")
    stackctl.apply(listening({"a": 82, "b": 80}))
    stackctl.apply(listening({"a": 81, "b": 80}))
    assert answers(cloud) == {"a": 81, "b": 80}


def test_a_retained_holder_is_not_deleted_to_make_way(stackctl, cloud):
    kept = listener("a", 80, annotations={"deletion-policy": "retain"})
    stackctl.apply(graph("s", *balancer(), kept, listener("b", 81)))
    assert_refused(stackctl.apply(listening({"b": 80}), status=1), "it is to stay")
    assert answers(cloud) == {"a": 80, "b": 81}


@either_order
def test_a_simple_record_becomes_two_weighted_ones(stackctl, cloud, order):
    stackctl.apply(graph("s", zone(), record("a", "192.0.2.1")))
    weighted = [
        record("a", "192.0.2.1", setIdentifier="blue", weight=90),
        record("b", "192.0.2.2", setIdentifier="green", weight=10),
    ]
    result = stackctl.apply(graph("s", zone(), *weighted[::order]), "--allow-replace", "a")
    assert [it["SetIdentifier"] for it in records(cloud, "A")] == ["blue", "green"]
    assert [it for it in result.writes if it.error] == []


@pytest.mark.parametrize("moved_to", [None, "10.2.0.0/24"], ids=["removed", "replaced"])
def test_a_range_leaves_a_vpc_after_its_subnet(stackctl, cloud, moved_to):
    before = (vpc(cidrBlocks=["10.0.0.0/16", "10.1.0.0/16"]), subnet(cidrBlock="10.1.0.0/24"))
    stackctl.apply(graph("s", *before))
    blocks = ["10.0.0.0/16", "10.2.0.0/16"]
    after = graph("s", vpc(cidrBlocks=blocks), *([subnet(cidrBlock=moved_to)] if moved_to else []))
    identifier = stackctl.apply(after).change("vpc")["id"]

    ec2 = cloud.client("ec2")
    (found,) = ec2.describe_vpcs(VpcIds=[identifier])["Vpcs"]
    associations = found["CidrBlockAssociationSet"]
    assert [
        it["CidrBlock"] for it in associations if it["CidrBlockState"]["State"] == "associated"
    ] == blocks
    subnets = [it for it in ec2.describe_subnets()["Subnets"] if it["VpcId"] == identifier]
    assert [it["CidrBlock"] for it in subnets] == ([moved_to] if moved_to else [])
    assert_settled(stackctl, after)


def test_an_id_in_a_tag_does_not_hold_up_a_replacement(stackctl, cloud):
    def stack(cidr):
        spec = {"cidr": cidr, "zones": ["us-west-2a", "us-west-2b"], "nat": "single"}
        tagged = {"name": "app", "tags": {"vpc": "${network.status.vpcID}"}}
        return graph(
            "s",
            item("network", manifest("kro.run/v1alpha1/Network", "net", spec=spec)),
            node("logs", "cloudwatchlogs/LogGroup", tagged),
        )

    stackctl.apply(stack("10.0.0.0/16"))
    before = cloud.census()
    refusal = stackctl.apply(stack("10.7.0.0/16"), status=1)
    assert_refused(refusal)
    consents = [it["hint"].split()[-2:] for it in refusal.json["errors"]]
    assert len(consents) > 1
    stackctl.apply(stack("10.7.0.0/16"), *(word for flag in consents for word in flag))

    assert cloud.census() == before
    (new,) = (it for it in cloud.client("ec2").describe_vpcs()["Vpcs"] if not it["IsDefault"])
    tags = cloud.client("logs").list_tags_log_group(logGroupName="app")["tags"]
    assert (new["CidrBlock"], tags["vpc"]) == ("10.7.0.0/16", new["VpcId"])


def test_a_node_port_passes_to_a_renamed_service(stackctl, kube):
    def stack(name):
        spec = {"type": "NodePort", "ports": [{"port": 80, "nodePort": 30556}]}
        return (graph("s", item("web", manifest(SERVICE, name, spec=spec))), "-n", kube.name)

    stackctl.apply(*stack("old"))
    assert "--allow-replace web" in stackctl.apply(*stack("new"), status=1).text
    stackctl.apply(*stack("new"), "--allow-replace", "web")
    assert kube.names(SERVICE) == ["new"]
    assert kube.get(SERVICE, "new")["spec"]["ports"][0]["nodePort"] == 30556
    stackctl.delete("s", "-n", kube.name)
