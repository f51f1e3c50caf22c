"""An account, real or stood in for, and what a scenario shows there."""

import json
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import boto3
from botocore.exceptions import ClientError


class Target:
    def __init__(self, binary, folder, environment, session, endpoint=None):
        self.binary, self.environment = binary, environment
        self.state = folder / "state"
        self.session, self.endpoint = session, endpoint

    def client(self, service):
        return self.session.client(service, endpoint_url=self.endpoint)

    def zones(self):
        usual = [{"Name": "zone-type", "Values": ["availability-zone"]}]
        listed = self.client("ec2").describe_availability_zones(Filters=usual)["AvailabilityZones"]
        return sorted(it["ZoneName"] for it in listed)[:2]

    def stackctl(self, *words, stack=None, state=None):
        """Its JSON. An interrupt reaches it as SIGTERM, so that it records what is in flight."""
        command = [self.binary, *words, "-o", "json", "--state", state or self.state]
        command += ["--region", self.session.region_name, *(["-f", "-"] if stack else [])]
        with subprocess.Popen(
            command,
            env=self.environment,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as process:
            try:
                return json.loads(process.communicate(json.dumps(stack) if stack else "")[0])
            except BaseException:
                process.terminate()
                process.stdout.read()
                process.wait()
                raise

    def plan_without_state(self, stack):
        with tempfile.TemporaryDirectory() as empty:
            return self.stackctl("plan", "--adopt", stack=stack, state=empty)

    def stacks(self):
        return [it["name"] for it in self.stackctl("list")["stacks"]]

    def clean_up(self):
        """Deletes every stack in the state. Gives the messages of those that would not go."""
        results = [self.stackctl("delete", "--yes", name) for name in self.stacks()]
        return [error["message"] for it in results for error in it["errors"]]

    def refusal_of(self, service, operation, params):
        try:
            getattr(self.client(service), operation)(**params)
        except ClientError as error:
            return error.response["Error"]["Code"]
        return "accepted"


@contextmanager
def stand_in(binary):
    """A process of its own, with none of the user's settings."""
    tests = Path(__file__).resolve().parents[1]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [sys.executable, "-m", "cloud"],
            cwd=tests,
            env={"HOME": folder, "AWS_EC2_METADATA_DISABLED": "true"},
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as server,
    ):
        try:
            given = dict(it.split("=", 1) for it in server.stdout.readline().split()[1:])
            session = boto3.Session(
                given["AWS_ACCESS_KEY_ID"],
                given["AWS_SECRET_ACCESS_KEY"],
                region_name=given["AWS_REGION"],
            )
            yield Target(
                binary, Path(folder), given | {"HOME": folder}, session, given["AWS_ENDPOINT_URL"]
            )
        finally:
            server.terminate()


def changes_in(result):
    return [change for stack in result.get("stacks", []) for change in stack["changes"]]


def paths_in(value, prefix=""):
    if isinstance(value, list):
        return {path for it in value for path in paths_in(it, prefix)}
    if not isinstance(value, dict):
        return {prefix}
    return {
        path for key, it in value.items() for path in paths_in(it, f"{prefix}.{key}".lstrip("."))
    }


class Observations(dict):
    """{what was tried: a text, or a set of texts}. They hold no id, so two accounts compare."""

    def __init__(self):
        super().__init__()
        self.failures = []

    def note(self, step, result, expected=None):
        actions = {(it["node"], it["action"]) for it in changes_in(result)}
        self[step] = {
            f"{action} {node}" for node, action in actions if action not in ("none", "skip")
        }
        self[step] |= {
            f"error {it.get('code', it['kind'])} at {it.get('node', 'the stack')}"
            for it in result["errors"]
        }
        self.failures += [f"{step}: {it['message']}" for it in result["errors"]]
        self.failures += [
            f"{step}: it would {action} {node}"
            for node, action in sorted(actions)
            if expected and action not in (expected, "skip")
        ]
        return result["ok"]


def run_scenario(target, scenario, prefix):
    """It stops at a step that fails. The caller cleans up."""
    seen, zones = Observations(), target.zones()
    stack, changed = (scenario.stack(prefix, zones, is_changed=it) for it in (False, True))
    made = target.stackctl("apply", "--yes", stack=stack)
    if not seen.note("create", made):
        return seen
    for node, status in made["stacks"][0]["outputs"].items():
        seen[f"status of {node}"] = paths_in(status)
    seen.note("plan after the create", target.stackctl("plan", stack=stack), "none")
    seen.note("plan with no state", target.plan_without_state(stack), "adopt")

    ids = {it["node"]: it.get("id") for it in changes_in(made)}
    for rule, (service, operation, params) in scenario.rules.items():
        seen[rule] = {target.refusal_of(service, operation, params(prefix, ids))}

    if seen.note("change", target.stackctl("apply", "--yes", stack=changed)):
        seen.note("plan after the change", target.stackctl("plan", stack=changed), "none")
        if seen.note("delete", target.stackctl("delete", "--yes", stack=changed)):
            seen.note(
                "plan with no state, after the delete", target.plan_without_state(changed), "create"
            )
    return seen
