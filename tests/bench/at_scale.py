"""The rows that have no peer, against the fast responder."""

import random
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from bench.command_lines import Stackctl, aws_environment
from bench.controllers import arena, await_ready, stackctl_program
from bench.report import medians, ratio, table, target
from bench.responder import Responder
from support.manifests import graph, node
from support.objects import definition, manifest
from support.waiting import wait_until

LATENCY = 0.05
LAYERS, WIDTH, PARENTS = 10, 20, 2
FAN_OUT = 10
STACKS, STACK_SIZE = 500, 100
RESYNC_SECONDS = 60


def tags(**values):
    return [{"key": key, "value": value} for key, value in values.items()]


def layered_vpcs(seed):
    """(nodes, seconds along the critical path): each step is a create, the wait, and one read."""
    chance = random.Random(seed)
    nodes, finishes = [], [{}]
    for layer in range(LAYERS):
        above = finishes[-1]
        finishes.append({})
        for name in (f"vpc{layer}x{index}" for index in range(WIDTH)):
            parents = chance.sample(sorted(above), PARENTS) if above else []
            pending = round(chance.uniform(1, 5), 3)
            links = {f"after{i}": f"${{{it}.status.vpcID}}" for i, it in enumerate(parents)}
            spec = {"cidrBlocks": ["10.0.0.0/16"], "tags": tags(pending=str(pending), **links)}
            nodes.append(node(name, "ec2/VPC", spec))
            # The wait begins as the create arrives, and is over as the read does.
            start = max((above[it] for it in parents), default=0)
            finishes[-1][name] = start + LATENCY + pending
    return nodes, max(finish for layer in finishes for finish in layer.values())


def check_order(things, count):
    assert len(things) == count, f"{len(things)} objects were made instead of {count}"
    for thing in things.values():
        parents = [things[value] for key, value in thing.tags.items() if key.startswith("after")]
        assert all(it.ready <= thing.created for it in parents), "a node did not wait"
        assert thing.ready <= time.monotonic(), "the apply ended before a node was ready"


def uneven_readiness(settings, folder):
    def measure(seed):
        nodes, critical_path = layered_vpcs(seed)
        with Responder(LATENCY) as responder:
            stack = graph("bench", *nodes)
            program = Stackctl(settings.stackctl, folder / str(seed), responder.url, stack)
            figures = responder.serve(program.apply)
            check_order(responder.ec2.things, len(nodes))
        return {**figures, "path s": critical_path, "ratio": figures["seconds"] / critical_path}

    # The rounds mostly wait, so they run together.
    with ThreadPoolExecutor(settings.rounds) as rounds:
        ours = medians(list(rounds.map(measure, range(settings.rounds))))
    table("200 nodes, 10 deep, 50 ms a request, ready after 1 to 5 s", {"stackctl": ours})
    target("times the critical path", ours["ratio"], at_most=1.2)


def group_tree(count, prefix=""):
    """Security groups, each of which reads the id of its parent in a tree."""
    for index in range(count):
        spec = {"name": f"{prefix}group{index}", "description": "bench", "vpcID": "vpc-1"}
        if index:
            spec["tags"] = tags(after=f"${{group{(index - 1) // FAN_OUT}.status.id}}")
        yield node(f"group{index}", "ec2/SecurityGroup", spec, name=spec["name"])


def measure_life(settings, folder, count):
    with Responder() as responder:
        program = Stackctl(
            settings.stackctl, folder, responder.url, graph("bench", *group_tree(count))
        )
        steps = {"apply": responder.serve(program.apply)}
        check_order(responder.ec2.things, count)
        steps["no-op plan"] = responder.serve(program.plan_nothing)
        steps["delete"] = responder.serve(program.delete)
        assert not responder.ec2.things, "the delete left objects"
    return steps


def tenfold_growth(settings, folder):
    small = max(round(1000 * settings.size), 1)
    runs = defaultdict(lambda: defaultdict(list))
    for turn, count in enumerate([small, small * 10] * settings.rounds):
        for step, figures in measure_life(settings, folder / str(turn), count).items():
            runs[step][f"{count:,} objects"].append(figures)

    for step, sizes in runs.items():
        lines = {label: medians(figures) for label, figures in sizes.items()}
        table(f"Ten times the objects, {step}", lines)
        few, many = lines.values()
        target("times the CPU", ratio("CPU s", many, few), at_most=12)
        target("times the memory", ratio("peak MiB", many, few), at_most=12)


def steady_controller(settings, folder):
    stacks = max(round(STACKS * settings.size), 1)
    count = stacks * STACK_SIZE
    flags = ["--aws=direct", "--aws-namespaces=*", f"--resync={RESYNC_SECONDS}s"]
    program = stackctl_program(settings.stackctl, *flags)
    with (
        Responder() as responder,
        arena(folder / "steady", program, aws_environment(responder.url, folder)) as place,
    ):
        nodes = group_tree(STACK_SIZE, "${schema.metadata.name}-")
        kind = place.define(definition("Groups", {"note": "string"}, *nodes))

        def create():
            events = place.watch(kind)
            for index in range(stacks):
                place.create(manifest(kind, f"stack{index}", spec={"note": "bench"}))
            await_ready(events, stacks)
            check_order(responder.ec2.things, count)

        def resync():
            responder.ec2.unread = set(responder.ec2.things)
            wait_until(lambda: not responder.ec2.unread, "every object to be read", 600)

        def measure(step):
            def figures():
                responder.requests_by_second.clear()
                started, cpu = time.perf_counter(), place.daemon.cpu_seconds
                step()
                return {
                    "seconds": time.perf_counter() - started,
                    "CPU s": place.daemon.cpu_seconds - cpu,
                    "peak MiB": place.daemon.peak_mib,
                    "most requests a second": max(responder.requests_by_second.values()),
                }

            return responder.serve(figures)

        lines = {"creating": measure(create), "one resync": measure(resync)}
        assert responder.calls["CreateSecurityGroup"] == count, "a create was repeated"

    table(
        f"Controller: {count:,} AWS objects in {stacks} stacks, --resync {RESYNC_SECONDS}s", lines
    )
    steady = lines["one resync"]
    target("peak MiB", steady["peak MiB"], at_most=225)
    target("resync requests a second at the default 5m", steady["requests"] / 300, at_most=20)
