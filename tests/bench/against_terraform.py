"""The command line beside Terraform, both against plain moto."""

import json
import threading
import time
from collections import defaultdict

import boto3

from bench.command_lines import REGION, Stackctl, Terraform
from bench.report import medians, ratio, table, target
from cloud import backend
from cloud.server import Server
from cloud.wire import HttpReply
from support.manifests import graph, node

ACCOUNT = "123456789012"
TRUST = json.dumps(
    {
        "Version": "2012-10-17",
        "Statement": [
            {
                "Effect": "Allow",
                "Principal": {"Service": "ec2.amazonaws.com"},
                "Action": "sts:AssumeRole",
            }
        ],
    }
)


class Moto:
    """moto with no checks or repairs before it, counting requests and its own CPU time."""

    def __init__(self, latency=0):
        self._latency = latency
        self._requests, self._strays = 0, []
        self._lock = threading.Lock()
        self._server = Server(self._answer, 0)
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"
        session = boto3.Session("witness", "witness", region_name=REGION)
        self._s3, self._iam, self._ec2 = (
            session.client(service, endpoint_url=self.url) for service in ("s3", "iam", "ec2")
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.stop()

    def _answer(self, request):
        if not request.path.startswith("/"):
            self._strays.append(request.path)
            return HttpReply(403, {}, b"")
        arrived = time.monotonic()
        with self._lock:  # its threads would only fight over the interpreter
            self._requests += 1
            reply = backend.send(request, ACCOUNT)
        if self._latency:
            time.sleep(max(arrived + self._latency - time.monotonic(), 0))
        return reply

    def reset(self):
        """Gives the default VPC. Asking for it has moto load its services before a run."""
        backend.reset()
        assert not self.names()
        return self._ec2.describe_vpcs()["Vpcs"][0]["VpcId"]

    def names(self):
        return sorted(
            [it["Name"] for it in self._s3.list_buckets()["Buckets"]]
            + [it["RoleName"] for it in self._iam.list_roles()["Roles"]]
            + [
                it["GroupName"]
                for it in self._ec2.describe_security_groups()["SecurityGroups"]
                if it["GroupName"] != "default"
            ]
        )

    def serve(self, step):
        """The figures of `step()`, with moto's own."""
        self._requests, started = 0, time.process_time()
        figures = step()
        assert not self._strays, f"requests for other hosts: {self._strays}"
        return {**figures, "requests": self._requests, "moto CPU s": time.process_time() - started}


def describe(vpc, buckets, roles, groups):
    """The same objects twice: (names, stackctl's manifest, Terraform's resources)."""
    nodes, resources = [], defaultdict(dict)
    for name in (f"bucket{index}" for index in range(buckets)):
        nodes.append(node(name, "s3/Bucket", {"name": name}))
        resources["aws_s3_bucket"][name] = {"bucket": name}
    for name in (f"role{index}" for index in range(roles)):
        nodes.append(node(name, "iam/Role", {"name": name, "assumeRolePolicyDocument": TRUST}))
        resources["aws_iam_role"][name] = {"name": name, "assume_role_policy": TRUST}
    for name in (f"group{index}" for index in range(groups)):
        common = {"name": name, "description": name}
        nodes.append(node(name, "ec2/SecurityGroup", {**common, "vpcID": vpc}))
        resources["aws_security_group"][name] = {**common, "vpc_id": vpc}
    return sorted(it["id"] for it in nodes), graph("bench", *nodes), resources


def compare(settings, folder, counts, steps, *, latency=0, parallelism=10):
    """{(step, tool): median figures}"""
    tools = ["stackctl", "Terraform"] if Terraform.is_installed() else ["stackctl"]
    runs = defaultdict(list)
    with Moto(latency) as moto:
        for turn, tool in enumerate(tools * settings.rounds):
            names, manifest, resources = describe(moto.reset(), **counts)
            program = (
                Stackctl(settings.stackctl, folder / str(turn), moto.url, manifest)
                if tool == "stackctl"
                else Terraform(folder / str(turn), moto.url, resources, parallelism)
            )
            runs["apply", tool].append(moto.serve(program.apply))
            assert moto.names() == names, f"{tool} did not make what was asked for"
            if "plan" in steps:
                runs["plan", tool].append(moto.serve(program.plan_nothing))
            if "delete" in steps:
                runs["delete", tool].append(moto.serve(program.delete))
                assert not moto.names(), f"{tool} left objects"
    return {key: medians(figures) for key, figures in runs.items()}


def show(title, results, step):
    ours, theirs = results[step, "stackctl"], results.get((step, "Terraform"))
    table(title, {"stackctl": ours, "Terraform": theirs})
    return ours, theirs


def one_bucket(settings, folder):
    results = compare(settings, folder, {"buckets": 1, "roles": 0, "groups": 0}, ())
    ours, theirs = show("1 bucket, apply", results, "apply")
    target("times faster", ratio("seconds", theirs, ours), at_least=50)


def hundred_objects(settings, folder):
    counts = {"buckets": 33, "roles": 34, "groups": 33}
    results, total = compare(settings, folder, counts, ["plan"]), sum(counts.values())

    ours, theirs = show("100 objects, apply", results, "apply")
    target("times faster", ratio("seconds", theirs, ours), at_least=6)
    target("times less CPU", ratio("CPU s", theirs, ours), at_least=50)
    target("times less memory", ratio("peak MiB", theirs, ours), at_least=30)
    target("requests an object", ours["requests"] / total, at_most=4)

    ours, theirs = show("100 objects, no-op plan", results, "plan")
    target("times faster", ratio("seconds", theirs, ours), at_least=10)
    target("requests an object", ours["requests"] / total, at_most=1.5)


def with_latency(settings, folder):
    counts = dict.fromkeys(("buckets", "roles", "groups"), 100)
    results = compare(settings, folder, counts, ["plan", "delete"], latency=0.05, parallelism=32)
    for step, title, goal in (
        ("apply", "apply", 10),
        ("plan", "no-op plan", 25),
        ("delete", "delete", 8),
    ):
        ours, theirs = show(f"300 objects, 50 ms a request, {title}", results, step)
        target("times faster", ratio("seconds", theirs, ours), at_least=goal)
