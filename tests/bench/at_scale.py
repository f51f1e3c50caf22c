"""The rows that have no peer, against the fast responder."""

import random
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from bench.command_lines import Stackctl, aws_environment
from bench.controllers import arena, await_ready, is_ready, stackctl_program
from bench.report import medians, ratio, table, target
from bench.responder import Responder, TokenBucket
from support.manifests import graph, node
from support.objects import definition, manifest
from support.waiting import wait_until

LATENCY = 0.05
LAYERS, WIDTH, PARENTS = 10, 20, 2
FAN_OUT = 10
STACKS, STACK_SIZE = 500, 100
EC2_BURST, EC2_READS_A_SECOND = 100, 20  # its default limits on Describe calls
HASTE = 5  # the resync period is this much shorter than by default, and EC2 this much faster
RESYNC_SECONDS = 5 * 60 // HASTE


def tags(**values):
    return [{"key": key, "value": value} for key, value in values.items()]


def vpc(name, pending, parents):
    links = {f"after{i}": f"${{{it}.status.vpcID}}" for i, it in enumerate(parents)}
    spec = {"cidrBlocks": ["10.0.0.0/16"], "tags": tags(pending=str(pending), **links)}
    return node(name, "ec2/VPC", spec)


def layered_vpcs(seed, make_node=vpc, ready_seconds=(1, 5)):
    """(nodes, seconds along the critical path): each step is a create, the wait, and one read."""
    chance = random.Random(seed)
    nodes, finishes = [], [{}]
    for layer in range(LAYERS):
        above = finishes[-1]
        finishes.append({})
        for name in (f"vpc{layer}x{index}" for index in range(WIDTH)):
            parents = chance.sample(sorted(above), PARENTS) if above else []
            pending = round(chance.uniform(*ready_seconds), 3)
            nodes.append(make_node(name, pending, parents))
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


def against_release(settings, folder):
    count = max(round(10_000 * settings.size), 1)
    binaries = {"stackctl": settings.stackctl, "the first release": settings.released}
    stack, runs = graph("bench", *group_tree(count)), defaultdict(list)
    with ExitStack() as servers:
        programs = {}
        for label in filter(binaries.get, binaries):
            responder = servers.enter_context(Responder())
            program = Stackctl(binaries[label], folder / label, responder.url, stack)
            program.apply()
            programs[label] = responder, program
        for _ in range(settings.rounds):
            for label, (responder, program) in programs.items():
                runs[label].append(responder.serve(program.plan_nothing))
    lines = {label: medians(runs[label]) for label in binaries}
    table(f"A no-op plan of {count:,} objects", lines)
    target("share of the first release's CPU", ratio("CPU s", *lines.values()), at_most=0.5)
    target("share of its memory", ratio("peak MiB", *lines.values()), at_most=0.5)


def create_stacks(place, responder, kind, stacks):
    events = place.watch(kind)
    for index in range(stacks):
        place.create(manifest(kind, f"stack{index}", spec={"note": "bench"}))
    await_ready(events, stacks)
    check_order(responder.ec2.things, stacks * STACK_SIZE)


def await_resync(responder):
    responder.allowance = TokenBucket(EC2_BURST, EC2_READS_A_SECOND * HASTE)
    responder.ec2.unread = set(responder.ec2.things)
    wait_until(lambda: not responder.ec2.unread, "every object to be read", 10 * RESYNC_SECONDS)


def measure_phase(place, responder, phase):
    def figures():
        started, cpu = time.perf_counter(), place.daemon.cpu_seconds
        phase()
        return {
            "seconds": time.perf_counter() - started,
            "CPU s": place.daemon.cpu_seconds - cpu,
            "peak MiB": place.daemon.peak_mib,
        }

    return {**responder.serve(figures), "throttled": responder.throttled}


def steady_controller(settings, folder):
    stacks = max(round(STACKS * settings.size), 1)
    flags = ["--aws=direct", "--aws-namespaces=*", f"--resync={RESYNC_SECONDS}s"]
    program = stackctl_program(settings.stackctl, *flags)
    with (
        Responder() as responder,
        arena(folder / "steady", program, aws_environment(responder.url, folder)) as place,
    ):
        nodes = group_tree(STACK_SIZE, "${schema.metadata.name}-")
        kind = place.define(definition("Fleet", {"note": "string"}, *nodes))
        creating = measure_phase(
            place, responder, lambda: create_stacks(place, responder, kind, stacks)
        )
        steady = measure_phase(place, responder, lambda: await_resync(responder))
        assert responder.calls["CreateSecurityGroup"] == stacks * STACK_SIZE, "a repeated create"
        stored = place.namespace.list(kind)
        assert all(map(is_ready, stored)), "the resync left a stack unready"

    title = f"{stacks * STACK_SIZE:,} AWS objects in {stacks} stacks, --resync {RESYNC_SECONDS}s"
    table(f"Controller: {title}, one run", {"creating": creating, "one resync": steady})
    target("peak MiB", steady["peak MiB"], at_most=225)
    allowed = EC2_READS_A_SECOND * HASTE * RESYNC_SECONDS
    target("share of EC2's reads that a resync takes", steady["requests"] / allowed, at_most=1)
