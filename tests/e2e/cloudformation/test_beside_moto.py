"""moto's own CloudFormation: as a second opinion, and as the owner of a stack to take over."""

import json
import shutil

import pytest

from support.checks import SHORT_WINDOW, assert_refused, assert_settled, queue_tags
from support.cloud_nodes import model_of
from support.sweeping import IS_FULL, choose, drop, kill, points_of
from support.templates import resource, template

SECTIONS = {
    "Parameters": {
        "Env": {"Type": "String", "Default": "test"},
        "Zones": {"Type": "CommaDelimitedList", "Default": "a,b"},
    },
    "Mappings": {"Delays": {"prod": {"Seconds": 30}, "test": {"Seconds": 5}}},
    "Conditions": {"IsProd": {"Fn::Equals": [{"Ref": "Env"}, "prod"]}},
    "Outputs": {
        name: {"Value": value}
        for name, value in {
            "Arn": {"Fn::GetAtt": ["Jobs", "Arn"]},
            "Bucket": {"Ref": "Files"},
            "Where": {"Fn::Sub": "${AWS::StackName} in ${AWS::Region} of ${AWS::AccountId}"},
            "Zone": {"Fn::Select": [1, {"Ref": "Zones"}]},
            "Part": {"Fn::Select": [2, {"Fn::Split": [":", {"Fn::GetAtt": ["Jobs", "Arn"]}]}]},
            "Size": {"Fn::If": ["IsProd", "large", "small"]},
        }.items()
    },
}
DELAY = {"Fn::FindInMap": ["Delays", {"Ref": "Env"}, "Seconds"]}
RESOURCES = {
    "Jobs": resource(
        "SQS::Queue",
        {"QueueName": {"Fn::Join": ["-", ["jobs", {"Ref": "Env"}]]}, "DelaySeconds": DELAY},
    ),
    "Files": resource("S3::Bucket", {"BucketName": {"Fn::Sub": "files-${Env}"}}),
    "Spare": resource("SQS::Queue", {"QueueName": "spare"}, Condition="IsProd"),
}


def deploy_with_moto(cloud, env):
    cloudformation = cloud.client("cloudformation")
    body = json.dumps({"Resources": RESOURCES, **SECTIONS})
    # moto does not split a list that is a default.
    parameters = [
        {"ParameterKey": key, "ParameterValue": it}
        for key, it in {"Env": env, "Zones": "a,b"}.items()
    ]
    cloudformation.create_stack(StackName="shop", TemplateBody=body, Parameters=parameters)
    cloud.client("sqs").list_queues()
    cloud.client("s3").list_buckets()
    (stack,) = cloudformation.describe_stacks(StackName="shop")["Stacks"]
    return {it["OutputKey"]: it["OutputValue"] for it in stack["Outputs"]}


@pytest.mark.parametrize("env", ["test", "prod"])
def test_our_outputs_and_properties_agree_with_motos(stackctl, cloud, env):
    outputs, inventory = deploy_with_moto(cloud, env), cloud.inventory()
    sqs = cloud.client("sqs")
    url = sqs.get_queue_url(QueueName=f"jobs-{env}")["QueueUrl"]
    delay = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["DelaySeconds"])["Attributes"][
        "DelaySeconds"
    ]

    cloud.reset()
    assert (
        stackctl.apply(*template(stackctl, RESOURCES, **SECTIONS), f"--set=Env={env}").outputs
        == outputs
    )
    assert cloud.inventory() == inventory
    assert cloud.models("AWS::SQS::Queue")[url]["DelaySeconds"] == int(delay)


def live_stacks(cloud):
    return [it["StackName"] for it in cloud.client("cloudformation").describe_stacks()["Stacks"]]


@pytest.mark.parametrize("fault", [kill, drop])
def test_a_live_stack_is_taken_over_whenever_it_is_cut_short(stackctl, cloud, fault):
    stack = (*template(stackctl, RESOURCES, **SECTIONS), "--set=Env=prod", *SHORT_WINDOW)
    command = ("apply", "--yes", "-o", "json", *stack, "--from-cloudformation=shop")

    def set_the_scene():
        assert cloud.defects == []
        cloud.reset()
        stackctl.calls = cloud.calls
        shutil.rmtree(stackctl.folder / ".stackctl", ignore_errors=True)
        deploy_with_moto(cloud, "prod")
        cloud.client("s3").put_object(Bucket="files-prod", Key="precious", Body=b"1")
        return cloud.inventory()

    set_the_scene()
    clean = stackctl(*command)
    assert (set(clean.actions.values()), clean.json["retired"]) == ({"adopt"}, "shop")
    points = points_of(clean)
    for point in (
        points if IS_FULL else [it for it in points if it.writes] + choose(points, "reads", 0)
    ):
        print(point)
        before = set_the_scene()
        fault(stackctl, cloud, command, point)
        cloud.faults.clear()
        assert [
            it for it in cloud.calls if it.operation in ("CreateResource", "DeleteResource")
        ] == []
        assert (cloud.inventory(), live_stacks(cloud)) == (before, [])
        assert queue_tags(cloud, "spare")["stackctl.dev/stack"] == "default/shop"
        assert (
            cloud.client("s3").get_object(Bucket="files-prod", Key="precious")["Body"].read()
            == b"1"
        )
        assert_settled(stackctl, *stack)
    print(f"{fault.__name__}: of {len(points)} points")


def test_a_take_over_that_would_orphan_or_recreate_is_refused(stackctl, cloud):
    deploy_with_moto(cloud, "prod")
    flags = ("--set=Env=prod", "--from-cloudformation=shop")
    fewer = {name: it for name, it in RESOURCES.items() if name != "Spare"}
    assert_refused(
        stackctl.apply(*template(stackctl, fewer, **SECTIONS), *flags, status=1),
        "Spare, which this template lacks",
    )
    renamed = RESOURCES | {"Spare": resource("SQS::Queue", {"QueueName": "other"})}
    assert_refused(
        stackctl.apply(*template(stackctl, renamed, **SECTIONS), *flags, status=1),
        "would replace it",
    )
    assert_refused(
        stackctl.apply(*template(stackctl), "--from-cloudformation=shoop", status=1),
        "does not exist",
    )
    assert live_stacks(cloud) == ["shop"]


def test_a_stack_whose_update_is_not_taken_is_not_deleted(stackctl, cloud):
    deploy_with_moto(cloud, "test")
    cloud.faults.fail("UpdateStack", "ValidationError", "it is in UPDATE_ROLLBACK_FAILED")
    failed = stackctl.apply(
        *template(stackctl, RESOURCES, **SECTIONS), "--from-cloudformation=shop", status=1
    )
    assert "run the same command again" in failed.text
    assert live_stacks(cloud) == ["shop"]
    assert model_of(cloud, "AWS::SQS::Queue")["QueueName"] == "jobs-test"


def test_a_stack_is_not_retired_if_a_node_has_another_object_already(stackctl, cloud):
    resources = {"Jobs": resource("SQS::Queue")}
    cloud.client("cloudformation").create_stack(
        StackName="shop", TemplateBody=json.dumps({"Resources": resources})
    )
    stack = template(stackctl, resources)
    stackctl.apply(*stack)
    assert "not retired" in stackctl.apply(*stack, "--from-cloudformation=shop", status=1).text
    assert live_stacks(cloud) == ["shop"]
