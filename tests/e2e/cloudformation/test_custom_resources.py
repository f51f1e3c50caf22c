"""A custom resource whose handler answers over loopback, as CloudFormation's protocol has it."""

import shutil

import pytest

from cloud.cloudcontrol.replies import reply
from support.checks import SHORT_WINDOW, assert_refused, assert_settled, kill_after
from support.objects import POLICY, manifest
from support.sweeping import choose, kill, points_of
from support.templates import resource, template

TOKEN = "arn:aws:lambda:us-west-2:123456789012:function:greeter"


class Greeter:
    """Keeps a greeting for each Name, and does as its property Mode says."""

    def __init__(self):
        self.events = []
        self.greetings = {}

    def __call__(self, event):
        self.events.append(event)
        properties = event["ResourceProperties"]
        if event["RequestType"] == "Delete":
            self.greetings.pop(event["PhysicalResourceId"], None)
            reply(event, Status="SUCCESS")
        elif properties.get("Mode") == "fail":
            reply(event, Status="FAILED", Reason="no greeting today")
        elif properties.get("Mode") != "hang":
            text = self.greetings[properties["Name"]] = (
                f"hello, {properties['Name']} {properties['Count']}"
            )
            reply(
                event,
                Status="SUCCESS",
                PhysicalResourceId=properties["Name"],
                Data={"Text": text},
                NoEcho=properties.get("Mode") == "hide",
            )

    def take_requests(self):
        events, self.events = self.events, []
        return [(it["RequestType"], it.get("PhysicalResourceId")) for it in events]


@pytest.fixture
def greeter(cloud):
    cloud.cloud_control.on_invoke = Greeter()
    return cloud.cloud_control.on_invoke


def greeting(stackctl, parameters=None, **changes):
    custom = {
        "Type": "Custom::Greeting",
        "Properties": {"ServiceToken": TOKEN, "Name": "ada", "Count": 1} | changes,
    }
    parameter = resource(
        "SSM::Parameter", {"Type": "String", "Value": {"Fn::GetAtt": "Hello.Text"}}
    )
    outputs = {"Id": {"Value": {"Ref": "Hello"}}, "Text": {"Value": {"Fn::GetAtt": "Hello.Text"}}}
    return *template(
        stackctl, {"Hello": custom, "Copy": parameter}, Outputs=outputs, Parameters=parameters or {}
    ), *SHORT_WINDOW


def test_it_is_created_updated_replaced_and_deleted(stackctl, cloud, greeter):
    assert "no plan can show" in stackctl("plan", *greeting(stackctl)).stdout
    assert stackctl.apply(*greeting(stackctl)).outputs == {"Id": "ada", "Text": "hello, ada 1"}
    (event,) = greeter.events
    assert (event["LogicalResourceId"], event["ResourceType"]) == ("Hello", "Custom::Greeting")
    assert event["ResourceProperties"] == {"ServiceToken": TOKEN, "Name": "ada", "Count": "1"}
    assert_settled(stackctl, *greeting(stackctl))

    stackctl.apply(*greeting(stackctl, Count=2))
    assert greeter.events[-1]["OldResourceProperties"] == event["ResourceProperties"]
    assert [it["Value"] for it in cloud.models("AWS::SSM::Parameter").values()] == ["hello, ada 2"]
    stackctl.apply(*greeting(stackctl, Name="bob"))
    assert_settled(stackctl, *greeting(stackctl, Name="bob"))
    stackctl.delete("shop")
    assert greeter.take_requests() == [
        ("Create", None),
        ("Update", "ada"),
        ("Update", "ada"),
        ("Delete", "ada"),
        ("Delete", "bob"),
    ]
    assert greeter.greetings == {}
    (bucket,) = cloud.inventory()["Bucket"]
    assert cloud.client("s3").list_objects_v2(Bucket=bucket)["KeyCount"] == 0


@pytest.mark.parametrize(
    ("mode", "words"), [("fail", "no greeting today"), ("hang", "did not reply in time")]
)
def test_a_failure_is_reported_and_tried_again(stackctl, cloud, greeter, mode, words):
    broken = {"Mode": mode, "ServiceTimeout": 1}
    assert words in stackctl.apply(*greeting(stackctl, **broken), status=1).text
    assert cloud.models("AWS::SSM::Parameter") == {}
    stackctl.apply(*greeting(stackctl))
    assert words in stackctl.apply(*greeting(stackctl, **broken), status=1).text
    # Going back is an update too, as the handler may have done a part of its work.
    stackctl.apply(*greeting(stackctl))
    assert [it for it, _ in greeter.take_requests()] == ["Create", "Create", "Update", "Update"]
    assert_settled(stackctl, *greeting(stackctl))


def test_a_delete_that_fails_keeps_the_record(stackctl, cloud, greeter):
    stackctl.apply(*greeting(stackctl))
    cloud.cloud_control.on_invoke = lambda event: reply(
        event, Status="FAILED", Reason="still in use"
    )
    assert "still in use" in stackctl.delete("shop", status=1).text
    cloud.cloud_control.on_invoke = greeter
    stackctl.delete("shop")
    assert greeter.greetings == {}


def test_a_request_that_was_cut_short_is_sent_again_with_its_id(stackctl, cloud, greeter):
    cloud.cloud_control.on_invoke = greeter.events.append
    kill_after(stackctl, cloud, "Invoke", "apply", "--yes", *greeting(stackctl))
    cloud.cloud_control.on_invoke = greeter
    stackctl.apply(*greeting(stackctl))
    first, second = greeter.events
    assert first["RequestId"] == second["RequestId"]


def test_no_kill_makes_a_second_request(stackctl, cloud, greeter):
    command = ("apply", "--yes", *greeting(stackctl))
    for point in choose(points_of(stackctl(*command)), "writes", 0):
        cloud.reset()
        shutil.rmtree(stackctl.folder / ".stackctl")
        cloud.cloud_control.on_invoke = handler = Greeter()
        kill(stackctl, cloud, command, point)
        cloud.faults.clear()
        assert len({it["RequestId"] for it in handler.events}) == 1, point
        assert_settled(stackctl, *greeting(stackctl))


def test_a_lost_state_does_not_create_it_again(stackctl, cloud, greeter):
    stackctl.apply(*greeting(stackctl))
    shutil.rmtree(stackctl.folder / ".stackctl")
    assert stackctl.apply(*greeting(stackctl), "--adopt").outputs["Id"] == "ada"
    assert greeter.take_requests() == [("Create", None)]


def test_its_secrets_reach_only_the_handler(stackctl, cloud, greeter):
    stack = (
        *greeting(
            stackctl, {"Key": {"Type": "String", "NoEcho": True}}, Key={"Ref": "Key"}, Mode="hide"
        ),
        "--set=Key=open-sesame",
    )
    seen = stackctl.apply(*stack).text + stackctl("state", "export").text
    assert greeter.events[0]["ResourceProperties"]["Key"] == "open-sesame"
    assert_settled(stackctl, *stack)
    assert "open-sesame" not in seen + str([it.params for it in cloud.calls if it.service == "s3"])
    assert "hello, ada" not in seen


def test_a_policy_can_deny_it(stackctl, cloud, greeter):
    rules = [{"match": {"kinds": ["CustomResource"]}, "require": "false"}]
    policy = stackctl.write("policy.yaml", manifest(POLICY, "guard", spec={"rules": rules}))
    assert_refused(stackctl.apply(*greeting(stackctl), "--policy", policy, status=1), "denies")
