"""`discover` and `import` of a large account, against the fast responder."""

import json
from collections import defaultdict

from bench.at_scale import EC2_BURST, EC2_READS_A_SECOND
from bench.command_lines import aws_environment
from bench.measure import run
from bench.report import medians, ratio, table, target
from bench.responder import Responder, TokenBucket

KINDS = ["--kind=VPC", "--kind=SecurityGroup"]
OBJECTS_A_VPC = 100


def fill(ec2, count):
    for index in range(count):
        tag = {
            "TagSpecification.1.Tag.1.Key": "Name",
            "TagSpecification.1.Tag.1.Value": f"n{index}",
        }
        if index % OBJECTS_A_VPC == 0:
            ec2.create_vpc({"CidrBlock": "10.0.0.0/16", **tag})
            vpc = next(reversed(ec2.things))
        else:
            group = {"GroupName": f"group{index}", "GroupDescription": "bench", "VpcId": vpc}
            ec2.create_security_group({**group, **tag})


def measure(settings, folder, count, command, allowance=None):
    """(figures, what the command printed)."""
    printed = []

    def step():
        words = [settings.stackctl, command, "--unmanaged", *KINDS, "-o", "json"]
        figures, text = run(words, folder, aws_environment(responder.url, folder))
        printed.append(json.loads(text))
        return figures

    with Responder() as responder:
        fill(responder.ec2, count)
        responder.allowance = allowance
        return {**responder.serve(step), "throttled": responder.throttled}, printed[0]


def discovery(settings, folder):
    count, runs = max(round(10_000 * settings.size), 1), []
    for _ in range(settings.rounds):
        allowance = TokenBucket(EC2_BURST, EC2_READS_A_SECOND)
        figures, printed = measure(settings, folder, count, "discover", allowance)
        assert len(printed["objects"]) == count, "not every object was found"
        runs.append(figures)
    ours = medians(runs)
    table(f"Discovering {count:,} objects, at EC2's rate limit", {"stackctl": ours})
    target("requests for ten objects", ours["requests"] * 10 / count, at_most=1)
    target("requests throttled", ours["throttled"], at_most=0)
    target("peak MiB", ours["peak MiB"], at_most=100)


def importing(settings, folder):
    small, runs = max(round(1000 * settings.size), 1), defaultdict(list)
    for count in [small, small * 10] * settings.rounds:
        figures, printed = measure(settings, folder, count, "import")
        nodes = printed["graph"]["spec"]["resources"]
        assert len(nodes) == count, "not every object was imported"
        specs = [it["template"]["spec"] for it in nodes]
        assert all(it.get("vpcID", "${").startswith("${") for it in specs), "an id was left"
        runs[f"{count:,} objects"].append(figures)
    lines = {label: medians(figures) for label, figures in runs.items()}
    table("Importing ten times the objects", lines)
    few, many = lines.values()
    target("times the time", ratio("seconds", many, few), at_most=12)
    target("times the memory", ratio("peak MiB", many, few), at_most=12)
