"""Kills the process at each request, or drops each reply, of an apply, a replacement, a delete
and a move between two stacks, and of the tools of day two."""

import shutil
from collections import Counter
from itertools import zip_longest

import pytest

from support import nodes, platform
from support.checks import SHORT_WINDOW, assert_settled, kill_after, queue_tags
from support.manifests import graph
from support.objects import external
from support.sweeping import IS_FULL, SHARDS, choose, drop, kill, points_of

OPTIONS = ("--yes", "-o", "json", *SHORT_WINDOW)
PHASES = {
    "apply": ("apply", *OPTIONS, platform.platform(1)),
    "replace": ("apply", *OPTIONS, platform.platform(2)),
    "delete": ("delete", *OPTIONS, platform.NAME),
}


def start_afresh(stackctl, cloud):
    assert cloud.defects == []
    cloud.reset()
    cloud.slow("Instance", "Distribution", "DBInstance", "Cluster", "Nodegroup", ready=1, gone=1)
    stackctl.calls = cloud.calls
    shutil.rmtree(stackctl.folder / ".stackctl", ignore_errors=True)


@pytest.fixture(scope="module")
def known_points():
    """Kept for all of a worker's shards, so that the clean run is made once."""
    return {}


@pytest.fixture
def points(stackctl, cloud, known_points):
    if not known_points:
        start_afresh(stackctl, cloud)
        known_points.update({name: points_of(stackctl(*run)) for name, run in PHASES.items()})
    return known_points


def check_phase(stackctl, cloud, phase, result, before):
    """Returns the inventory."""
    if phase == "delete":
        assert cloud.inventory() == {}
        snapshots = cloud.client("rds").describe_db_snapshots(SnapshotType="manual")
        assert len(snapshots["DBSnapshots"]) == 1
        assert platform.NAME not in stackctl("list").stdout
        return {}
    after = platform.assert_whole(cloud, result)
    if phase == "replace":
        assert {kind for kind in after if after[kind] != before[kind]} == platform.REPLACED_KINDS
    assert_settled(stackctl, PHASES[phase][-1])
    return after


def live_one_life(stackctl, cloud, fault, life, tally):
    """Each phase meets its own fault, and so sets the scene for the next at no extra cost."""
    start_afresh(stackctl, cloud)
    inventory = {}
    for (phase, command), point in zip(PHASES.items(), life, strict=True):
        if point:
            result, was_struck = fault(stackctl, cloud, command, point)
            assert was_struck or not point.writes, f"{point} never came"
            tally[f"{phase} {'struck' if was_struck else 'not reached'}"] += 1
        else:
            result = stackctl(*command)
        cloud.faults.clear()
        inventory = check_phase(stackctl, cloud, phase, result, inventory)


@pytest.mark.parametrize("fault", [kill, drop])
@pytest.mark.parametrize(
    ("calls", "shard"), [(calls, shard) for calls in SHARDS for shard in range(SHARDS[calls])]
)
def test_no_duplicate_and_no_orphan(stackctl, cloud, points, fault, calls, shard):
    failures, tally = [], Counter()
    for life in zip_longest(*(choose(points[phase], calls, shard) for phase in PHASES)):
        try:
            live_one_life(stackctl, cloud, fault, life, tally)
        except AssertionError as error:
            failures.append(f"{dict(zip(PHASES, life, strict=True))}\n{error}")
        stackctl.close()
    print(f"{fault.__name__}: {dict(tally)}")
    assert not failures, "\n\n".join(failures)


@pytest.mark.parametrize("shard", range(SHARDS["writes"]))
def test_a_change_of_mind_after_a_kill(stackctl, cloud, points, shard):
    """A killed replacement is reverted, and a killed apply deleted, instead of being finished."""
    writes = (choose(points[phase], "writes", shard) for phase in ("apply", "replace"))
    for in_apply, in_replace in zip_longest(*writes):
        print(f"killing at {in_apply}, then at {in_replace}")
        start_afresh(stackctl, cloud)
        kill_after(stackctl, cloud, in_apply.picker(), *PHASES["apply"])
        stackctl(*PHASES["delete"])
        assert cloud.inventory() == {}
        if in_replace:
            stackctl(*PHASES["apply"])
            kill_after(stackctl, cloud, in_replace.picker(), *PHASES["replace"])
            check_phase(stackctl, cloud, "apply", stackctl(*PHASES["apply"]), {})


STAYING = (nodes.role(), nodes.vpc())
MOVING = (
    nodes.bucket(),
    nodes.table(),
    nodes.queue(tags={"bucket": nodes.arn_of("bucket")}),
    nodes.security_group(),
)
FROM_OLD = external("old", "stackctl.dev/v1alpha1/ResourceGraph", name="old")


def stacks_after_move(order):
    """The group stays in its VPC, which it then knows by an output. Without that, either stack can
    go first."""
    if order == "old first":
        group = nodes.security_group(vpcID="${old.status.outputs.vpc}")
        old = graph("old", *STAYING, outputs={"vpc": nodes.VPC_ID})
        return (old, graph("new", FROM_OLD, *MOVING[:-1], group))
    return (graph("new", *MOVING[:-1]), graph("old", *STAYING, MOVING[-1]))


@pytest.mark.parametrize("fault", [kill, drop])
@pytest.mark.parametrize("order", ["old first", "new first"])
@pytest.mark.slow
def test_a_move_between_two_stacks(stackctl, cloud, fault, order):
    after = stacks_after_move(order)
    command = ("apply", *OPTIONS, *after)

    def set_the_scene():
        start_afresh(stackctl, cloud)
        stackctl.apply(graph("old", *STAYING, *MOVING))
        return cloud.inventory()

    set_the_scene()
    every_point = points_of(stackctl(*command))
    chosen = every_point if IS_FULL else choose(every_point, "writes", 0)
    for point in chosen:
        print(point)
        before, first_call = set_the_scene(), len(cloud.calls)
        _, was_struck = fault(stackctl, cloud, command, point)
        assert was_struck or not point.writes
        cloud.faults.clear()

        written = {call.operation for call in cloud.calls[first_call:] if call.writes}
        assert all("Tag" in it or "Untag" in it for it in written), written
        assert cloud.inventory() == before
        assert queue_tags(cloud, "jobs")["stackctl.dev/stack"] == "default/new"
        assert_settled(stackctl, *after)
        stackctl.delete("new", "old")
        assert cloud.inventory() == {}
        stackctl.close()
    print(f"{fault.__name__}: {len(chosen)} points")


def network_at(block):
    return graph("site", nodes.vpc(cidrBlocks=[block]), nodes.security_group(), nodes.queue())


GOOD = network_at("10.0.0.0/16")
FAILING = network_at("10.1.0.0/16")
FAILING["spec"]["resources"] += [
    nodes.table(),
    nodes.policy(
        policyDocument=nodes.policy_text(Action="malformed"),
        annotations={"depends-on": "group,table"},
    ),
]
# The command, its exit status, what must then have nothing to do, and how many objects there are.
DAY_TWO = {
    "target": (
        ("apply", network_at("10.1.0.0/16"), "--target", "group"),
        0,
        network_at("10.1.0.0/16"),
        3,
    ),
    "replace": (("apply", GOOD, "--replace", "vpc"), 0, GOOD, 3),
    "rollback": (("apply", FAILING, "--on-failure", "rollback"), 1, GOOD, 4),
    "rename": (("state", "mv", "site", "shop"), 0, GOOD | {"metadata": {"name": "shop"}}, 3),
}


@pytest.mark.parametrize("fault", [kill, drop])
@pytest.mark.parametrize("tool", DAY_TWO)
@pytest.mark.slow
def test_a_tool_of_day_two(stackctl, cloud, fault, tool):
    words, status, result, count = DAY_TWO[tool]
    command = (*words, *OPTIONS)

    def set_the_scene():
        start_afresh(stackctl, cloud)
        stackctl.apply(GOOD)
        return cloud.inventory()

    set_the_scene()
    every_point = points_of(stackctl(*command, status=status))
    chosen = every_point if IS_FULL else choose(every_point, "writes", 0)
    for point in chosen:
        print(point)
        before = set_the_scene()
        _, was_struck = fault(stackctl, cloud, command, point, status)
        assert was_struck or not point.writes
        cloud.faults.clear()
        assert_settled(stackctl, result)
        assert sum(cloud.census().values()) == count
        assert (cloud.inventory()["VPC"] == before["VPC"]) == (tool in ("rollback", "rename"))
        stackctl.close()
    print(f"{tool}, {fault.__name__}: {len(chosen)} points")
