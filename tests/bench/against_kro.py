"""The controller beside kro's, serving the same definitions in a real API server."""

import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from bench.controllers import arena, await_ready, is_ready, kro_program, stackctl_program
from bench.report import medians, percentile, ratio, table, target
from support.objects import (
    CONFIG_MAP,
    DEPLOYMENT,
    SECRET,
    config_map,
    definition,
    deployment,
    item,
    manifest,
)
from support.waiting import wait_until

OURS, TUNED, DEFAULT = "stackctl", "kro, tuned", "kro, defaults (a tenth)"
ACCOUNT, SERVICE = "v1/ServiceAccount", "v1/Service"
CHILD_KINDS = (CONFIG_MAP, SECRET, ACCOUNT, DEPLOYMENT, SERVICE)
NAME = "${schema.metadata.name}"
INSTANCES = 1000
SUBMITTERS = 8
STEPS = "1,25%,100%"
DEPTH = 10
SAMPLES = 100
NEW_KIND_SECONDS = 5  # for so long, the API server holds back each create of a new kind


def programs(settings):
    found = {OURS: stackctl_program(settings.stackctl)}
    if settings.kro:
        found[TUNED] = kro_program(settings.kro, tuned=True)
        found[DEFAULT] = kro_program(settings.kro, tuned=False)
    return found


def share_of(label, count):
    """With its defaults kro keeps to a rate limit, and the whole work would take it minutes."""
    return max(count // 10, 1) if label == DEFAULT else count


def application(edition="1"):
    """Five children, three deep."""
    workload = deployment(NAME, image="${schema.spec.image}", app=NAME)
    pod = workload["spec"]["template"]["spec"]
    pod["serviceAccountName"] = "${account.metadata.name}"
    pod["containers"][0]["envFrom"] = [
        {"configMapRef": {"name": "${settings.metadata.name}"}},
        {"secretRef": {"name": "${keys.metadata.name}"}},
    ]
    service = {"clusterIP": "None", "selector": "${workload.spec.selector.matchLabels}"}
    return definition(
        "Application",
        {"image": "string"},
        item("settings", config_map(NAME, {"image": "${schema.spec.image}", "edition": edition})),
        item("keys", manifest(SECRET, NAME, data={"key": "YmVuY2g="})),
        item("account", manifest(ACCOUNT, NAME)),
        item("workload", workload),
        item("endpoint", manifest(SERVICE, NAME, spec=service)),
        status={"service": "${endpoint.metadata.name}"},
    )


def chain():
    """Each Deployment waits until the one before it has a ready replica."""
    links = []
    for index in range(DEPTH):
        after = {"labels": {"after": f"${{link{index - 1}.metadata.name}}"}} if index else None
        template = deployment(f"{NAME}-{index}", image="${schema.spec.image}", metadata=after)
        gate = f"${{link{index}.?status.?readyReplicas.orValue(0) == 1}}"
        links.append(item(f"link{index}", template, readyWhen=[gate]))
    return definition("Chain", {"image": "string"}, *links)


def instance(kind, name):
    return manifest(kind, name, spec={"image": "web:1"})


def deploy(place, kind, names):
    """The seconds from the first submission until all are Ready."""
    events = place.watch(kind)
    started = time.perf_counter()
    with ThreadPoolExecutor(SUBMITTERS) as submitters:
        list(submitters.map(lambda name: place.create(instance(kind, name)), names))
    return await_ready(events, len(names)) - started


def remove(place, kind, names):
    """The seconds from the first request until all are gone, and their children too."""
    events = place.watch(kind)
    started = time.perf_counter()
    with ThreadPoolExecutor(SUBMITTERS) as submitters:
        list(submitters.map(lambda name: place.namespace.delete(kind, name), names))
    left = set(names)
    while left:
        _, change, stored = next(events)
        if change == "DELETED":
            left.discard(stored["metadata"]["name"])
    # Watching the children too would add five events for each instance to the server's work.
    wait_until(lambda: not any(map(place.namespace.names, CHILD_KINDS)), "the children to go")
    return time.perf_counter() - started


def measure_deletion(place, kind, names):
    await_quiet(place)
    cpu, server_cpu = place.daemon.cpu_seconds, place.server_cpu_seconds
    return {
        "seconds": remove(place, kind, names),
        "CPU s": place.daemon.cpu_seconds - cpu,
        "API server and etcd CPU s": place.server_cpu_seconds - server_cpu,
    }


def measure_edit(place, kind, names, *, is_staged):
    """Until every instance's ConfigMap has the edit. kro has no steps, and moves all at once."""
    await_quiet(place)
    edited = application("2")
    if is_staged:
        edited["metadata"]["annotations"] = {"stackctl.dev/rollout": STEPS}
    events, left = place.watch(CONFIG_MAP), set(names)
    started, cpu, server_cpu = (
        time.perf_counter(),
        place.daemon.cpu_seconds,
        place.server_cpu_seconds,
    )
    place.define(edited)
    while left:
        stored = next(events)[2]
        if stored["data"]["edition"] == "2":
            left.discard(stored["metadata"]["name"])
    wait_until(lambda: all(map(is_ready, place.namespace.list(kind))), "all to be ready")
    return {
        "seconds": time.perf_counter() - started,
        "CPU s": place.daemon.cpu_seconds - cpu,
        "API server and etcd CPU s": place.server_cpu_seconds - server_cpu,
    }


def measure_instances(place, count, *, is_staged):
    """The figures of making them, of editing their definition, and of deleting them."""
    kind = place.define(application())
    time.sleep(NEW_KIND_SECONDS)
    names = [f"app{index}" for index in range(count)]
    idle = place.daemon.resident_mib
    cpu, server_cpu = place.daemon.cpu_seconds, place.server_cpu_seconds
    figures = {
        "seconds": deploy(place, kind, names),
        "CPU s": place.daemon.cpu_seconds - cpu,
        "peak MiB": place.daemon.peak_mib,
        "idle MiB": idle,
        "mapped MiB": place.daemon.mapped_mib,
        "API server and etcd CPU s": place.server_cpu_seconds - server_cpu,
    }
    for child in CHILD_KINDS:
        assert sorted(place.namespace.names(child)) == sorted(names), f"wrong children: {child}"
    edit = measure_edit(place, kind, names, is_staged=is_staged)
    return figures, edit, measure_deletion(place, kind, names)


def many_instances(settings, folder):
    count = round(INSTANCES * settings.size)
    runs, edits, deletions = (defaultdict(list) for _ in range(3))
    for turn in range(settings.long_rounds):
        for label, program in programs(settings).items():
            with arena(folder / f"{label}, {turn}", program) as place:
                making, editing, deleting = measure_instances(
                    place, share_of(label, count), is_staged=label == OURS
                )
            runs[label].append(making)
            edits[label].append(editing)
            deletions[label].append(deleting)

    lines = {label: medians(runs[label]) for label in (OURS, TUNED, DEFAULT)}
    title = f"{count:,} instances of 5 children, until all are Ready"
    table(f"Controller: {title}; rounds: {settings.long_rounds}", lines)
    ours, tuned = lines[OURS], lines[TUNED]
    target("times faster than tuned kro", ratio("seconds", tuned, ours), at_least=2)
    target("times less CPU", ratio("CPU s", tuned, ours), at_least=3)
    target("times less memory", ratio("peak MiB", tuned, ours), at_least=3)

    lines = {label: medians(edits[label]) for label in (OURS, TUNED, DEFAULT)}
    title = f"a rollout over {count:,} instances, in the steps {STEPS} (kro: all at once)"
    table(f"Controller: {title}; rounds: {settings.long_rounds}", lines)
    target("times faster than tuned kro", ratio("seconds", lines[TUNED], lines[OURS]), at_least=1)

    lines = {label: medians(deletions[label]) for label in (OURS, TUNED, DEFAULT)}
    title = f"deleting {count:,} instances, until they and their children are gone"
    table(f"Controller: {title}; rounds: {settings.long_rounds}", lines)
    target("times faster than tuned kro", ratio("seconds", lines[TUNED], lines[OURS]), at_least=2)


def time_chain(place, kind, events, name):
    """Plays the kubelet: each Deployment gets its ready replica the moment that it is seen."""
    started, released = time.perf_counter(), []
    place.create(instance(kind, name))
    while True:
        when, change, stored = next(events)
        seen = stored["metadata"]["name"]
        if stored["kind"] == "Deployment" and change == "ADDED":
            status = {"status": {"replicas": 1, "readyReplicas": 1}}
            gate = place.namespace.patch(DEPLOYMENT, seen, status, "/status")
            assert not released or version_of(stored) > released[-1], f"{seen} did not wait"
            released.append(version_of(gate))
        elif seen == name and is_ready(stored):
            assert len(released) == DEPTH, f"{name} is Ready too soon"
            return when - started


def version_of(stored):
    return int(stored["metadata"]["resourceVersion"])


def time_repair(place, events, name):
    started = time.perf_counter()
    place.namespace.delete(CONFIG_MAP, name)
    while True:
        when, change, stored = next(events)
        if change == "ADDED" and stored["metadata"]["name"] == name:
            assert stored["data"] == {"image": "web:1", "edition": "1"}
            return when - started


def await_quiet(place):
    """So that a sample does not pay for what the one before it left to do."""
    spent = None
    while spent != (spent := place.daemon.cpu_seconds):
        time.sleep(0.05)


def spread(place, sample, names):
    milliseconds = []
    for name in names:
        await_quiet(place)
        milliseconds.append(sample(name) * 1000)
    return {"median ms": percentile(milliseconds, 50), "99th ms": percentile(milliseconds, 99)}


def measure_latencies(place, count):
    names = [f"sample{index}" for index in range(count)]
    deploy(place, place.define(application()), names)
    children = place.watch(CONFIG_MAP)
    repairs = spread(place, lambda name: time_repair(place, children, name), names)

    kind = place.define(chain())
    time.sleep(NEW_KIND_SECONDS)
    events = place.watch(kind, DEPLOYMENT)
    time_chain(place, kind, events, "warm-up")
    return spread(place, lambda name: time_chain(place, kind, events, name), names), repairs


def latencies(settings, folder):
    count = max(round(SAMPLES * settings.size), 1)
    chains, repairs = (dict.fromkeys((OURS, TUNED, DEFAULT)) for _ in range(2))
    for label, program in programs(settings).items():
        with arena(folder / label, program) as place:
            chains[label], repairs[label] = measure_latencies(place, share_of(label, count))

    titles = (f"a {DEPTH}-deep chain gated by readyWhen", "repair of a deleted child")
    for title, lines in zip(titles, (chains, repairs), strict=True):
        table(f"Controller: {title}, {count} samples", lines)
        for column in lines[OURS]:
            what = f"times faster than tuned kro, {column.removesuffix(' ms')}"
            target(what, ratio(column, lines[TUNED], lines[OURS]), at_least=1)
