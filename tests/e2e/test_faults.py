"""The service is slow, late, busy or broken."""

import pytest

from cloud.faults import at_random
from support import nodes, platform
from support.checks import SHORT_WINDOW, assert_settled, calls_to, creations, kill_after
from support.manifests import graph

ROLE_NOT_USABLE = (
    "Role with arn: arn:aws:iam::123456789012:role/app, could not be assumed because it does not "
    "exist or the trusted entity is not correct"
)
LONG_WINDOW = ("--visibility-window", "2m")


@pytest.mark.parametrize("fault", ["dropped reply", "error after acting", "kill"])
def test_one_vpc_when_its_create_goes_unanswered_and_it_shows_late(stackctl, cloud, fault):
    stack = graph("net", nodes.vpc(), outputs={"vpc": nodes.VPC_ID})
    cloud.show_late("VPC", misses=3, seconds=60)
    if fault == "kill":
        kill_after(stackctl, cloud, "CreateVpc", "apply", "--yes", stack)
    elif fault == "dropped reply":
        cloud.faults.drop_reply("CreateVpc")
    else:
        cloud.faults.server_error("CreateVpc", after_acting=True, times=1)
    result = stackctl.apply(stack, *LONG_WINDOW)
    assert cloud.inventory() == {"VPC": [result.outputs["vpc"]]}
    assert cloud.visibility.misses == 3


def test_a_killed_create_is_cleaned_up_by_delete_alone(stackctl, cloud):
    kill_after(stackctl, cloud, "CreateVpc", "apply", "--yes", graph("net", nodes.vpc()))
    stackctl.delete("net")
    assert cloud.inventory() == {}


def test_every_kind_may_show_late_and_is_created_once(stackctl, cloud):
    cloud.show_late(*platform.KINDS, misses=2, seconds=60)
    result = stackctl.apply(platform.platform(), *LONG_WINDOW)
    platform.assert_whole(cloud, result)
    assert len(creations(result)) == 16
    assert cloud.visibility.misses >= 16


def test_a_role_that_is_not_yet_usable_is_tried_again(stackctl, cloud):
    cloud.faults.fail("CreateCluster", "InvalidParameterException", ROLE_NOT_USABLE, times=2)
    result = stackctl.apply(
        graph("eks", *nodes.network(), nodes.role(), nodes.cluster()), *LONG_WINDOW
    )
    assert len(calls_to(result, "CreateCluster")) == 3
    assert cloud.census() == {"VPC": 1, "Subnet": 2, "Role": 1, "Cluster": 1}


def test_a_role_that_is_never_usable_is_not_tried_for_ever(stackctl, cloud):
    cloud.faults.fail("CreateCluster", "InvalidParameterException", ROLE_NOT_USABLE)
    stack = graph("eks", *nodes.network(), nodes.role(), nodes.cluster())
    assert "could not be assumed" in stackctl.apply(stack, *SHORT_WINDOW, status=1).text
    stackctl.delete("eks")
    assert cloud.inventory() == {}


@pytest.mark.slow
def test_a_throttled_read_of_many_objects_takes_none_for_gone(stackctl, cloud):
    stack = graph("many", *(nodes.queue(f"q{index}", queueName=f"q{index}") for index in range(30)))
    stackctl.apply(stack)
    throttling = cloud.faults.throttle(at_random(0.25, seed=1))
    assert_settled(stackctl, stack)
    assert len(throttling.calls) >= 10


@pytest.mark.parametrize(("code", "status"), [("AccessDenied", 403), ("SomethingNew", 404)])
def test_a_failed_read_means_unknown_not_gone(stackctl, cloud, code, status):
    stack = graph("app", nodes.role())
    stackctl.apply(stack)
    cloud.faults.fail("GetRole", code, status=status)
    for failed in (stackctl.apply(stack, status=1), stackctl.delete("app", status=1)):
        assert code in failed.text
        assert failed.writes == []
    cloud.faults.clear()
    stackctl.delete("app")
    assert cloud.inventory() == {}


@pytest.mark.slow
def test_the_whole_life_of_a_stack_in_bad_weather(stackctl, cloud):
    cloud.slow(*platform.KINDS, ready=1, gone=1)
    cloud.faults.latency(0, jitter=0.02, seed=1)
    faults = [
        cloud.faults.throttle(at_random(0.04, seed=2)),
        cloud.faults.server_error(at_random(0.03, seed=3)),
        cloud.faults.server_error(at_random(0.03, seed=4), after_acting=True),
        cloud.faults.drop_reply(at_random(0.03, seed=5), times=1000),
    ]
    for version in (1, 2):
        platform.assert_whole(cloud, stackctl.apply(platform.platform(version)))
    stackctl.delete(platform.NAME)
    assert cloud.inventory() == {}
    assert all(fault.calls for fault in faults)


def test_a_rejected_rule_is_fixed_on_the_same_group(stackctl, cloud):
    def stack(port):
        return graph("net", nodes.vpc(), nodes.security_group(ingressRules=[nodes.rule(port)]))

    assert "port" in stackctl.apply(stack(70000), status=1).text
    before = cloud.inventory()
    assert creations(stackctl.apply(stack(443))) == []
    assert cloud.inventory() == before
    found = cloud.client("ec2").describe_security_groups(GroupIds=before["SecurityGroup"])
    assert [rule["FromPort"] for rule in found["SecurityGroups"][0]["IpPermissions"]] == [443]


def test_a_failure_stops_its_dependents_and_lets_other_branches_finish(stackctl, cloud):
    stack = graph("app", nodes.vpc(), nodes.subnet(), nodes.queue())
    cloud.faults.fail(
        "CreateVpc", "VpcLimitExceeded", "The maximum number of VPCs has been reached"
    )
    failed = stackctl.apply(stack, status=1)
    states = {change["node"]: change["state"] for change in failed.changes}
    assert states == {"vpc": "failed", "subnetA": "blocked", "queue": "done"}
    assert "vpc" in failed.change("subnetA")["waitingFor"]
    assert "failed" in stackctl("list").stdout
    assert cloud.census() == {"Queue": 1}

    cloud.faults.clear()
    assert stackctl.apply(stack).actions == {"vpc": "create", "subnetA": "create"}
