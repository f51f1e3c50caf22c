"""Two types of each identity class, through kills, lost replies and a lost state."""

import json
import shutil

import pytest

from support import cloud_nodes as cc
from support.checks import SHORT_WINDOW, assert_refused, assert_settled, calls_to, kill_after
from support.manifests import graph, node
from support.sweeping import IS_FULL, choose, drop, kill, points_of

OPTIONS = ("--yes", "-o", "json", *SHORT_WINDOW)
HOURS = 3600


def traceable(version=1):
    """Each edition replaces most of the objects, and updates the function."""
    route = {
        "RouteTableId": cc.ref("table"),
        "DestinationCidrBlock": "0.0.0.0/0",
        "GatewayId": "igw-1",
    }
    permission = {
        "FunctionName": cc.ref("handler"),
        "Action": "lambda:InvokeFunction",
        "Principal": f"service{version}.amazonaws.com",
    }
    method = {
        "RestApiId": cc.ref("api"),
        "ResourceId": "root",
        "HttpMethod": ["GET", "PUT"][version - 1],
    }
    return [
        # Named by the client, with marks.
        cc.role(Path=f"/v{version}/"),
        cc.function(MemorySize=128 * version),
        # Named by the client, with none.
        node(
            "policy",
            "AWS::IAM::RolePolicy",
            {"RoleName": cc.ref("role"), "PolicyName": "read", "PolicyDocument": cc.POLICY},
        ),
        node("method", "AWS::ApiGateway::Method", method),
        # Named by AWS, with marks.
        cc.vpc(CidrBlock=f"10.{version}.0.0/16"),
        node("table", "AWS::EC2::RouteTable", {"VpcId": cc.ref("vpc")}),
        cc.api(),
        # Named by AWS, with no marks, but a key.
        node("route", "AWS::EC2::Route", route),
        node("permission", "AWS::Lambda::Permission", permission),
    ]


def untraceable(version=1):
    return [
        cc.deployment(DeploymentCanarySettings={"PercentTraffic": version}),
        node(
            "version",
            "AWS::Lambda::Version",
            {"FunctionName": cc.ref("handler"), "Description": f"v{version}"},
        ),
    ]


def whole(version):
    return graph("shop", *traceable(version), *untraceable(version))


PHASES = [
    ("apply", *OPTIONS, whole(1)),
    ("apply", *OPTIONS, whole(2)),
    ("delete", *OPTIONS, "shop"),
]
TYPE_COUNT = len(whole(1)["spec"]["resources"])


def lose_state(stackctl):
    shutil.rmtree(stackctl.folder / ".stackctl", ignore_errors=True)


def set_the_scene(stackctl, cloud, phase):
    assert cloud.defects == []
    stackctl.close()
    cloud.reset()
    stackctl.calls = cloud.calls
    lose_state(stackctl)
    if phase:
        stackctl(*PHASES[0])


def assert_one_of_each(stackctl, cloud, stack):
    assert list(cloud.census().values()) == [1] * TYPE_COUNT, cloud.census()
    assert_settled(stackctl, stack)


def points_in(stackctl, cloud, phase):
    set_the_scene(stackctl, cloud, phase)
    points = points_of(stackctl(*PHASES[phase]))
    return points if IS_FULL else choose(points, "writes", 0) + choose(points, "reads", 0)


@pytest.mark.parametrize("fault", [kill, drop])
@pytest.mark.parametrize("phase", range(len(PHASES)))
@pytest.mark.slow
def test_no_duplicate_and_no_orphan_of_any_class(stackctl, cloud, fault, phase):
    points = points_in(stackctl, cloud, phase)
    for point in points:
        print(point)
        set_the_scene(stackctl, cloud, phase)
        _, was_struck = fault(stackctl, cloud, PHASES[phase], point)
        assert was_struck or not point.writes
        cloud.faults.clear()
        if PHASES[phase][0] == "delete":
            assert cloud.inventory() == {}
        else:
            assert_one_of_each(stackctl, cloud, PHASES[phase][-1])
    print(f"{fault.__name__}: {len(points)} points")


@pytest.mark.parametrize("phase", [0, 1])
def test_a_killed_apply_can_be_deleted_instead(stackctl, cloud, phase):
    for point in [it for it in points_in(stackctl, cloud, phase) if it.writes]:
        print(point)
        set_the_scene(stackctl, cloud, phase)
        kill_after(stackctl, cloud, point.picker(), *PHASES[phase])
        stackctl(*PHASES[2])
        assert cloud.inventory() == {}


def test_a_lost_state_is_made_good_by_adoption(stackctl, cloud):
    stack = graph("shop", *traceable())
    stackctl.apply(stack)
    before = cloud.inventory()
    lose_state(stackctl)
    assert_refused(stackctl.apply(stack, status=1), "--adopt")

    again = stackctl.apply(stack, "--adopt")
    assert set(again.actions.values()) == {"adopt"}
    assert len(again.actions) == len(traceable())
    assert cloud.inventory() == before
    assert_settled(stackctl, stack)
    stackctl.delete("shop")
    assert cloud.inventory() == {}


def test_what_cannot_be_found_after_a_lost_state_is_not_made_again(stackctl, cloud):
    assert "no name or tags" in stackctl.plan(whole(1)).change("deployment")["detail"]
    stackctl.apply(whole(1))
    before = cloud.inventory()
    lose_state(stackctl)
    assert_refused(
        stackctl.apply(whole(1), "--adopt", status=1),
        "its Deployment cannot be looked for",
        "its Version",
        "adoption-fields",
    )

    stack = whole(1)
    ids = cc.model_of(cloud, "AWS::ApiGateway::Deployment")
    arn = cc.model_of(cloud, "AWS::Lambda::Version")["FunctionArn"]
    fields = [
        f'{{"DeploymentId": "{ids["DeploymentId"]}", "RestApiId": "{ids["RestApiId"]}"}}',
        f'{{"FunctionArn": "{arn}"}}',
    ]
    for each, text in zip(stack["spec"]["resources"][-2:], fields, strict=True):
        each["template"]["metadata"]["annotations"] = {"stackctl.dev/adoption-fields": text}
    stackctl.apply(stack, "--adopt")
    assert cloud.inventory() == before
    assert_settled(stackctl, stack)


def is_create_of(kind):
    return lambda call: (
        call.operation == "CreateResource" and call.params["TypeName"].endswith(kind)
    )


@pytest.mark.parametrize("refuses_replays", [False, True])
@pytest.mark.parametrize("shows_early", [False, True])
def test_a_long_create_whose_reply_was_lost_is_resumed(
    stackctl, cloud, refuses_replays, shows_early
):
    cloud.cloud_control.refuses_replays, cloud.cloud_control.shows_early = (
        refuses_replays,
        shows_early,
    )
    cloud.slow("AWS::EC2::VPC", ready=float("inf"))
    stack = graph("net", cc.vpc())
    kill_after(stackctl, cloud, "CreateResource", "apply", *OPTIONS, stack)
    # Many visibility windows pass, and it is neither made again nor called ready.
    stackctl.apply(stack, "--visibility-window=50ms", "--timeout=1s", status=1)
    assert (
        len({it.params["ClientToken"] for it in cloud.calls if it.operation == "CreateResource"})
        == 1
    )

    cloud.settle()
    assert calls_to(stackctl.apply(stack), "CreateResource") == []
    assert cloud.census() == {"AWS::EC2::VPC": 1}


def age(stackctl, cloud, seconds):
    """As if the one intent had been stored that long ago."""
    cloud.seconds_skipped += seconds
    export = stackctl("state", "export").json
    for entry in entries_in(export):
        if "firstSentAt" in entry:
            entry["firstSentAt"] -= seconds * 1000
    lose_state(stackctl)
    stackctl("state", "import", stackctl.write("export.json", json.dumps(export)))


def entries_in(value):
    if isinstance(value, dict):
        yield value
    for item in (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    ):
        yield from entries_in(item)


@pytest.mark.parametrize("hours", [40, 8 * 24])
def test_after_its_token_has_expired_an_object_is_found_by_its_marks(stackctl, cloud, hours):
    stack = graph("net", cc.vpc())
    kill_after(stackctl, cloud, "CreateResource", "apply", *OPTIONS, stack)
    age(stackctl, cloud, hours * HOURS)
    assert calls_to(stackctl.apply(stack, *SHORT_WINDOW), "CreateResource") == []
    assert cloud.census() == {"AWS::EC2::VPC": 1}


@pytest.mark.parametrize("hours", [40, 8 * 24])
def test_after_its_token_has_expired_one_with_no_key_is_refused(stackctl, cloud, hours):
    stack = graph("shop", cc.api(), cc.deployment())
    kill_after(stackctl, cloud, is_create_of("Deployment"), "apply", *OPTIONS, stack)
    age(stackctl, cloud, hours * HOURS)
    assert_refused(
        stackctl.apply(stack, *SHORT_WINDOW, status=1),
        "may have made",
        "--allow-replace deployment",
    )
    assert_refused(stackctl.delete(stack, *SHORT_WINDOW, status=1), "--retain deployment")

    assert "no record" in stackctl.apply(stack, *SHORT_WINDOW, "--allow-replace=deployment").text
    assert_settled(stackctl, stack)
