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
