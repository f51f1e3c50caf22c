"""The rows for Cloud Control, against the stand-in."""

import json
from bisect import bisect_left

from bench.at_scale import LATENCY, layered_vpcs
from bench.command_lines import Stackctl
from bench.measure import run
from bench.report import medians, table, target
from cloud.standin import Cloud
from support.binary import ROOT
from support.manifests import graph, node
from support.nodes import bucket, network, role

READY_SECONDS = (3, 15)
VALIDATIONS = 41


def vpc(name, pending, parents):
    tags = {"pending": str(pending)} | {it: f"${{{it}.status.ref}}" for it in parents}
    spec = {"CidrBlock": "10.0.0.0/16", "Tags": [{"Key": k, "Value": v} for k, v in tags.items()]}
    return node(name, "AWS::EC2::VPC", spec)


def pending_seconds(model):
    return next(float(it["Value"]) for it in model["Tags"] if it["Key"] == "pending")


def take_traffic(cloud):
    starts = sorted(it.start for it in cloud.calls if it.service == "cloudcontrol")
    cloud.calls.clear()
    busiest = max(bisect_left(starts, it + 1) - index for index, it in enumerate(starts))
    return {"requests": len(starts), "most a second": busiest}


def uneven_readiness(settings, folder):
    nodes, critical_path = layered_vpcs(0, vpc, [it * settings.size for it in READY_SECONDS])
    cloud = Cloud()
    try:
        cloud.cloud_control.seconds = pending_seconds
        cloud.faults.latency(LATENCY)
        program = Stackctl(settings.stackctl, folder / "run", cloud.url, graph("bench", *nodes))
        applied = program.apply() | take_traffic(cloud)
        assert cloud.census() == {"AWS::EC2::VPC": len(nodes)}
        planned = program.plan_nothing() | take_traffic(cloud)
    finally:
        cloud.stop()
    table(
        f"200 Cloud Control nodes, on a critical path of {critical_path:.1f} s",
        {"apply": applied, "no-op plan": planned},
    )
    target("times the critical path", applied["seconds"] / critical_path, at_most=1.15)
    target(
        "requests in any second", max(it["most a second"] for it in (applied, planned)), at_most=25
    )
    target("requests an object, no-op plan", planned["requests"] / len(nodes), at_most=1)


def start_up(settings, folder):
    """The built-in schemas must not slow a run that needs few of them, or none."""
    small = folder / "small.json"
    small.write_text(json.dumps(graph("small", *network(), bucket(), role())))
    work = {
        "released, ACK kinds": (settings.released, small),
        "stackctl, ACK kinds": (settings.stackctl, small),
        "stackctl, 8 types": (settings.stackctl, ROOT / "examples/serverless-api"),
    }
    runs = {label: [] for label in work}
    for _ in range(VALIDATIONS):
        for label, (binary, path) in work.items():
            if binary:
                command = [binary, "validate", "-f", path]
                runs[label].append(
                    {"ms": run(command, folder, {"HOME": str(folder)})[0]["seconds"] * 1000}
                )
    lines = {label: medians(it) for label, it in runs.items()}
    table("Validating a small stack", lines)
    released, *ours = lines.values()
    target(
        "ms slower than the release",
        released and max(it["ms"] for it in ours) - released["ms"],
        at_most=10,
    )
    target("MB in the binary", settings.stackctl.stat().st_size / 1e6, at_most=6)
