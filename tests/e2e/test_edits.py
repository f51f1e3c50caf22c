"""Edits and replies that must not be taken for something else."""

import pytest

from support.checks import SHORT_WINDOW, assert_refused, assert_settled, records
from support.manifests import graph, node
from support.nodes import bucket, certificate, queue, record, role, subnet, table, vpc, zone

ZONE = zone()
LOG_GROUP = node("logs", "cloudwatchlogs/LogGroup", {"name": "app"})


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

    assert [it.get("SetIdentifier") for it in records(cloud, "A")] == [None]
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


def test_a_refused_edit_is_pending_and_no_drift(stackctl, cloud):
    stackctl.apply(graph("s", role()))
    edited = graph("s", role(policies=["arn:aws:iam::123456789012:policy/missing"]))
    stackctl.apply(edited, *SHORT_WINDOW, status=1)
    assert cloud.client("iam").list_attached_role_policies(RoleName="app")["AttachedPolicies"] == []
    assert stackctl.plan(edited).change("role")["reason"] == "edit"
    shown = stackctl("drift", "s", status=2).stdout
    assert "could not finish this update" in shown
    assert "outside" not in shown
    assert "Drift in" not in shown

    stackctl.apply(graph("s", role(description="ours")))
    cloud.client("iam").update_role(RoleName="app", Description="theirs")
    assert stackctl.plan(graph("s", role(description="ours"))).change("role")["reason"] == "drift"


def test_renaming_the_attribute_of_expiry_takes_two_steps(stackctl, cloud):
    def expiring(attribute, *, enabled=True):
        return graph("s", table(timeToLive={"enabled": enabled, "attributeName": attribute}))

    def attribute():
        described = cloud.client("dynamodb").describe_time_to_live(TableName="orders")
        return described["TimeToLiveDescription"].get("AttributeName")

    stackctl.apply(expiring("old"))
    cloud.seconds_skipped += 3600
    assert_refused(stackctl.apply(expiring("new"), status=1), "enabled set to false", "an hour")
    assert attribute() == "old"
    stackctl.apply(expiring("new", enabled=False))
    assert "multiple times" in stackctl.apply(expiring("new"), status=1).text
    cloud.seconds_skipped += 3600
    stackctl.apply(expiring("new"))
    assert attribute() == "new"


def test_identical_items_are_one_object(stackctl, cloud):
    def stack(*names):
        proof = record(
            "proof",
            "${it.resourceRecord.value}",
            name="${it.resourceRecord.name}",
            recordType="CNAME",
            forEach=[{"it": "${certificate.status.domainValidations}"}],
        )
        proof["template"]["metadata"]["name"] = "${it.domainName.replace('*', 'star')}"
        names = {"domainName": names[0], "subjectAlternativeNames": list(names[1:]) or None}
        return graph("s", ZONE, certificate(**names), proof)

    both = stack("shop.test", "*.shop.test")
    result = stackctl.apply(both)
    assert sorted(it["action"] for it in result.changes if "proof[" in it["node"]) == [
        "create",
        "read",
    ]
    assert len(records(cloud, "CNAME")) == 1
    assert_settled(stackctl, both)
    for edited in (stack("*.shop.test", "shop.test"), stack("shop.test")):
        stackctl.apply(edited)
        assert len(records(cloud, "CNAME")) == 1
        assert_settled(stackctl, edited)
    stackctl.delete("s")
    assert cloud.census() == {}


@pytest.mark.parametrize("command", ["plan", "apply"])
@pytest.mark.parametrize("fault", ["hold_reply", "throttle"])
@pytest.mark.slow
def test_the_timeout_ends_a_request_that_does_not(stackctl, cloud, fault, command):
    struck = getattr(cloud.faults, fault)(
        "GetQueueUrl" if command == "plan" else "CreateQueue", times=1000
    )
    result = getattr(stackctl, command)(graph("s", queue()), "--timeout=3s", status=1)
    assert [it["kind"] for it in result.json["errors"]] == ["timeout"], result
    assert len(struck.calls) < 15  # the client's own patience is 20 tries, or 5 minutes
    cloud.drain()
    stackctl.apply(graph("s", queue()), *SHORT_WINDOW)
    assert cloud.census() == {"Queue": 1}


def test_the_variable_aws_follows_the_stacks_annotations(stackctl, cloud):
    stack = graph("s", queue(queueName="jobs-${aws.region}"), outputs={"in": "${aws.accountID}"})
    stack["metadata"]["annotations"] = {"stackctl.dev/region": "eu-west-1"}
    stackctl.apply(stack)
    (url,) = cloud.client("sqs", "eu-west-1").list_queues()["QueueUrls"]
    assert url.endswith("/jobs-eu-west-1")

    stack["metadata"]["name"] = "other"
    stack["metadata"]["annotations"]["stackctl.dev/role-arn"] = "arn:aws:iam::210987654321:role/x"
    assert stackctl.plan(stack).outputs == {"in": "210987654321"}
