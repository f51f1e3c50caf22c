"""Independent nodes really run at once. `make test` runs this under ThreadSanitizer too."""

import pytest

from support import nodes, platform
from support.checks import assert_settled, calls_to
from support.manifests import graph

pytestmark = [pytest.mark.threads, pytest.mark.optimised]

QUEUES = graph("many", *(nodes.queue(f"q{index}", queueName=f"q{index}") for index in range(12)))


def most_at_once(calls):
    return max(sum(other.start <= call.start < other.end for other in calls) for call in calls)


@pytest.mark.parametrize(
    ("command", "operation"), [("apply", "CreateQueue"), ("delete", "DeleteQueue")]
)
def test_requests_overlap(stackctl, cloud, command, operation):
    if command == "delete":
        stackctl.apply(QUEUES)
    hold = cloud.faults.hold_reply(operation, times=12)
    process = stackctl.start(command, "--yes", QUEUES)
    process.wait_until(lambda: len(hold.calls) == 12, "all twelve to be in flight")
    hold.release()
    assert most_at_once(calls_to(process.wait(), operation)) == 12


def test_parallelism_bounds_the_requests_in_flight(stackctl, cloud):
    cloud.faults.latency(0.05, "CreateQueue")
    assert most_at_once(stackctl.apply(QUEUES, "--parallelism", "3").calls) <= 3


def test_a_slow_node_delays_only_its_own_dependents(stackctl, cloud):
    hold = cloud.faults.hold_reply("CreateQueue")
    stack = graph("app", nodes.queue(), nodes.vpc(), nodes.subnet(), nodes.instance())
    process = stackctl.start("apply", "--yes", stack)
    process.wait_until(lambda: calls_to(cloud, "RunInstances"), "the end of the other branch")
    hold.release()
    process.wait()


def test_the_whole_life_of_a_stack_of_every_kind(stackctl, cloud):
    cloud.faults.latency(0, jitter=0.02, seed=1)
    for version in (1, 2):
        platform.assert_whole(cloud, stackctl.apply(platform.platform(version)))
    assert_settled(stackctl, platform.platform(2))
    stackctl.delete(platform.NAME)
    assert cloud.inventory() == {}
