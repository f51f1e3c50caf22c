"""What is known of the types with no network, and newer types from the registry."""

import copy

import pytest

from cloud.cloudcontrol.schemas import Schema, provisionable, published
from support import cloud_nodes as cc
from support.checks import assert_settled
from support.manifests import graph, node


@pytest.mark.parametrize(
    ("resource", "words"),
    [
        (node("it", "AWS::ECS::Servise", {}), "did you mean Service in ecs.aws.stackctl.dev"),
        (node("it", "AWS::IAM::Policy", {}), "RolePolicy"),
        (cc.log_group(RetentionInDay=7), "RetentionInDays"),
        (cc.log_group(RetentionInDays="a week"), "expected an integer"),
        (cc.log_group(LogGroupClass="STANDART"), "STANDARD"),
        (cc.log_group(Arn="arn:aws:logs"), "Arn"),
        (cc.log_group(LogGroupName="${cluster.status.Ann}"), "Arn"),
        (cc.log_group(RetentionInDays="${cluster.status.ref}"), "int is wanted"),
        (cc.function(Role=None), 'required property "Role"'),
        (cc.log_group(Tags=[{"Key": "stackctl.dev/holder", "Value": "me"}]), "cannot be set"),
    ],
)
def test_a_mistake_gets_its_place_and_a_way_on(stackctl, resource, words):
    result = stackctl("validate", "-o", "json", graph("shop", cc.cluster(), resource), status=1)
    (error,) = result.json["errors"]
    assert error["line"] > 14
    assert words in error["message"] + error.get("hint", "")


def test_an_ack_kind_that_is_not_driven_is_told_of_its_twin(stackctl):
    stack = graph("shop", node("machine", "sfn/StateMachine", {}))
    result = stackctl("validate", stack)
    assert "AWS::StepFunctions::StateMachine" in result.stderr
    assert "--aws auto" in result.stderr
    assert stackctl("validate", stack, "--aws=auto").stderr == ""


def test_explain_tells_of_fields_and_of_how_an_object_is_found(stackctl):
    fields = {
        it["path"]: it
        for it in stackctl("explain", "aws::ecs::service", "-o", "json").json["fields"]
    }
    assert fields["spec.ServiceName"]["replaces"]
    assert fields["spec.DesiredCount"]["type"] == "integer"
    assert "status.ref" in fields
    assert "cannot be found again" in stackctl("explain", "AWS::ApiGateway::Deployment").stdout
    assert "spec.RouteTableId" in stackctl("explain", "AWS::EC2::Route.GatewayId").stdout
    assert "AWS::ECS::Service" in stackctl("explain", "AWS::ECS::Servce", status=1).stderr


@pytest.mark.slow
def test_kinds_schema_and_completion_know_every_type(stackctl):
    listed = stackctl("kinds", "--all", "-o", "json").json["kinds"]
    assert sorted(it["type"] for it in listed if "type" in it) == provisionable()
    assert all("type" not in it for it in stackctl("kinds", "-o", "json").json["kinds"])
    assert len(stackctl("schema", "--all").json["definitions"]["manifest"]["allOf"]) >= len(listed)
    assert (
        stackctl("__complete", "--", "explain", "AWS::SQS::QueueI").stdout
        == "AWS::SQS::QueueInlinePolicy\n"
    )


def test_every_key_names_properties_that_can_be_written_and_read(stackctl):
    for kind in stackctl("kinds", "--all", "-o", "json").json["kinds"]:
        schema = published(kind.get("type"))
        for path in [tuple(it.split(".")[1:]) for it in kind["key"]] if schema else ():
            assert path[0] in schema.properties, (kind["type"], path)
            assert path not in schema.read_only, (kind["type"], path)


def test_a_newer_type_is_fetched_once(stackctl, cloud):
    source = copy.deepcopy(published("AWS::ECS::Cluster").source) | {
        "typeName": "AWS::Future::Thing"
    }
    cloud.cloud_control.registered["AWS::Future::Thing"] = Schema(source)
    stack = graph("shop", node("thing", "AWS::Future::Thing", {}))
    assert "--fetch" in stackctl("validate", stack, status=1).stderr
    assert "not found" in stackctl("kinds", "--fetch=AWS::Future::Nothing", status=1).stderr

    stackctl("kinds", "--fetch=AWS::Future::Thing")
    assert stackctl("validate", stack).calls == []
    stackctl.apply(stack)
    assert cloud.census() == {"AWS::Future::Thing": 1}
    assert_settled(stackctl, stack)
