"""An object under one of our names is not ours for that."""

import time

import pytest

from support.checks import SHORT_WINDOW, assert_refused, assert_settled
from support.manifests import graph, node
from support.nodes import bucket, table, vpc
from support.waiting import wait_until

TOPIC = "arn:aws:sns:us-west-2:123456789012:news"
THEIRS = [{"Key": "team", "Value": "other"}]


def topic(**spec):
    return node("topic", "sns/Topic", {"name": "news", "displayName": "Ours"} | spec)


def remake_topic(cloud):
    sns = cloud.client("sns")
    sns.delete_topic(TopicArn=TOPIC)
    sns.create_topic(Name="news", Tags=THEIRS)
    return lambda: (
        sns.list_tags_for_resource(ResourceArn=TOPIC)["Tags"] == THEIRS
        and not sns.get_topic_attributes(TopicArn=TOPIC)["Attributes"]["DisplayName"]
    )


def remake_bucket(cloud):
    s3 = cloud.client("s3")
    s3.delete_bucket(Bucket="files")
    second = int(time.time())
    wait_until(lambda: time.time() > second + 1, "the next second, which S3 can tell apart")
    s3.create_bucket(Bucket="files", CreateBucketConfiguration={"LocationConstraint": "us-west-2"})
    s3.put_object(Bucket="files", Key="theirs", Body=b"data")
    return lambda: s3.list_objects_v2(Bucket="files")["KeyCount"] == 1


@pytest.mark.parametrize(
    ("ours", "remake"),
    [(topic(), remake_topic), (bucket(annotations={"empty-on-delete": "true"}), remake_bucket)],
    ids=["Topic", "Bucket"],
)
def test_a_name_that_another_team_has_reused_is_theirs(stackctl, cloud, ours, remake):
    stackctl.apply(graph("s", ours))
    is_untouched = remake(cloud)
    assert_refused(stackctl.apply(graph("s", ours), *SHORT_WINDOW, status=1), "no stack owns it")
    deletion = stackctl.delete("s", *SHORT_WINDOW)
    assert deletion.writes == []
    assert "may have been made anew by someone else" in deletion.stderr
    assert is_untouched()

    stackctl.apply(graph("s", ours), "--adopt")
    assert_settled(stackctl, graph("s", ours))


def test_an_object_that_has_only_lost_its_marks_is_still_ours(stackctl, cloud):
    stack = graph("s", topic(tags=[{"key": "team", "value": "red"}]), bucket())
    stackctl.apply(stack)
    sns = cloud.client("sns")
    keys = [it["Key"] for it in sns.list_tags_for_resource(ResourceArn=TOPIC)["Tags"]]
    sns.untag_resource(ResourceArn=TOPIC, TagKeys=[it for it in keys if it != "team"])
    cloud.client("s3").put_bucket_tagging(Bucket="files", Tagging={"TagSet": THEIRS})
    assert {it["reason"] for it in stackctl.apply(stack).changes} == {"drift"}
    stackctl.delete("s")
    assert cloud.census() == {}


def test_a_create_that_only_failed_does_not_claim_a_later_table(stackctl, cloud):
    cloud.faults.server_error("CreateTable")
    stackctl.apply(graph("s", table()), *SHORT_WINDOW, status=1)
    cloud.faults.clear()
    cloud.client("dynamodb").create_table(
        TableName="orders",
        BillingMode="PAY_PER_REQUEST",
        KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
    )
    assert_refused(stackctl.apply(graph("s", table()), *SHORT_WINDOW, status=1), "no stack owns it")
    assert stackctl.delete("s", *SHORT_WINDOW).writes == []
    assert cloud.census() == {"Table": 1}


def test_a_duplicate_from_a_run_with_other_state_is_reported(stackctl, cloud):
    stack = graph("s", vpc())
    hold = cloud.faults.latency(300, lambda it: it.operation == "CreateVpc")
    runs = [stackctl.start("apply", "--yes", "--state", it, stack) for it in ("one", "two")]
    wait_until(lambda: len(hold.calls) == 2, "both creates")
    hold.release()
    for run in runs:
        run.wait()

    assert cloud.census() == {"VPC": 2}
    for state in ("one", "two"):
        plan = stackctl.plan(stack, "--state", state)
        (other,) = set(cloud.inventory()["VPC"]) - {plan.change("vpc")["id"]}
        assert f'"{other}" has this node\'s ownership tags too' in plan.stderr
