"""Edits and replies that must not be taken for something else."""

import pytest

from support.checks import assert_refused, assert_settled
from support.manifests import graph, node
from support.nodes import bucket, queue, subnet, vpc

ZONE = node("zone", "route53/HostedZone", {"name": "shop.test"})
LOG_GROUP = node("logs", "cloudwatchlogs/LogGroup", {"name": "app"})


def record(identifier, address, **routing):
    spec = {
        "hostedZoneID": "${zone.status.id}",
        "name": "www",
        "recordType": "A",
        "ttl": 60,
        "resourceRecords": [{"value": address}],
    }
    return node(identifier, "route53/RecordSet", spec | routing)


@pytest.mark.parametrize(
    ("nodes", "listing"),
    [
        ([LOG_GROUP], "DescribeLogGroups"),
        ([ZONE, record("www", "192.0.2.1")], "ListResourceRecordSets"),
        ([vpc()], "DescribeVpcs"),
    ],
    ids=["json", "rest-xml", "query"],
)
def test_an_empty_reply_does_not_say_that_an_object_is_gone(stackctl, cloud, nodes, listing):
    stackctl.apply(graph("s", *nodes))
    cloud.faults.empty_reply(listing)
    assert_refused(stackctl.delete("s", status=1), "the reply is empty")
    cloud.faults.clear()
    assert set(stackctl.delete("s").actions.values()) == {"delete"}
    assert cloud.inventory() == {}


def test_a_removed_part_of_the_natural_key_replaces(stackctl, cloud):
    blue = record("a", "192.0.2.1", setIdentifier="blue", weight=0)
    green = record("b", "192.0.2.2", setIdentifier="green", weight=10)
    stackctl.apply(graph("s", ZONE, blue, green))
    simple = graph("s", ZONE, record("a", "192.0.2.1"))
    assert_refused(stackctl.apply(simple, status=1), "spec.setIdentifier", "--allow-replace a")
    stackctl.apply(simple, "--allow-replace", "a")

    route53 = cloud.client("route53")
    (zone,) = route53.list_hosted_zones()["HostedZones"]
    records = route53.list_resource_record_sets(HostedZoneId=zone["Id"])["ResourceRecordSets"]
    assert [it.get("SetIdentifier") for it in records if it["Type"] == "A"] == [None]
    assert_settled(stackctl, simple)


def test_another_removed_fixed_field_is_named_in_a_warning(stackctl, cloud):
    stackctl.apply(graph("s", vpc(), subnet(availabilityZone="us-west-2b")))
    edited = graph("s", vpc(), subnet(availabilityZone=None))
    for run in (stackctl.plan, stackctl.apply):
        assert run(edited).stderr.count("spec.availabilityZone is no longer set") == 1
    assert "no longer set" not in assert_settled(stackctl, edited).stderr


def test_a_filter_of_two_conditions_is_refused_offline(stackctl, cloud):
    def stack(condition):
        rule = {"id": "a", "status": "Enabled", "expiration": {"days": 5}, "filter": condition}
        return graph("s", bucket(lifecycle={"rules": [rule]}))

    both = {"prefix": "x/", "objectSizeGreaterThan": 64}
    assert "lifecycle.rules[0].filter" in stackctl("validate", stack(both), status=1).stderr
    stackctl.apply(stack({"and": both}))
    (rule,) = cloud.client("s3").get_bucket_lifecycle_configuration(Bucket="files")["Rules"]
    assert rule["Filter"]["And"]["Prefix"] == "x/"


def test_drift_says_that_the_last_apply_failed(stackctl, cloud):
    stackctl.apply(graph("s", queue(), vpc(), subnet()))
    stackctl.apply(graph("s", queue(), vpc(), subnet(cidrBlock="10.99.1.0/24")), status=1)
    shown = stackctl("drift", "s").stdout
    assert "The last apply or delete of default/s failed" in shown
    assert "No drift" not in shown
