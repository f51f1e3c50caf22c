"""The life that every kind must lead, with boto3 as the witness. contract/ has the cases."""

import importlib
import json
import math
import os
import pkgutil
import shutil
from copy import deepcopy

import jmespath
import pytest

import contract
from cloud.faults import for_a_while
from contract import Edit, Subject
from support.manifests import MARK, graph, node

CASES = [
    case
    for module in pkgutil.iter_modules(contract.__path__)
    for case in importlib.import_module(f"contract.{module.name}").CASES
]


def put(tree, path, value):
    *parents, last = path.split(".")
    for name in parents:
        tree = tree.setdefault(name, {})
    if value is None:
        del tree[last]
    else:
        tree[last] = deepcopy(value)


def as_set(value):
    return sorted(value, key=json.dumps) if isinstance(value, list) else value


def tags_within(value):
    """Every pair that could be a tag, in any of the APIs' forms."""
    if isinstance(value, list):
        return {key: text for item in value for key, text in tags_within(item).items()}
    if not isinstance(value, dict):
        return {}
    for key, text in (("Key", "Value"), ("TagKey", "TagValue")):
        if key in value and text in value:
            return {value[key]: value[text]}
    return value | tags_within(list(value.values()))


class Life:
    def __init__(self, case, stackctl, cloud, *flags):
        self.case, self.stackctl, self.cloud, self.flags = case, stackctl, cloud, flags
        self.spec, self.shows = {}, {}
        if case.kind == "eks/PodIdentityAssociation":  # a new one is given a whole window
            self.flags = ("--visibility-window=2s", *flags)
        self.subject = None
        self.is_confined = False  # to the policy that `permissions` prints

    def edit(self, edit):
        for path, value in edit.spec.items():
            put(self.spec, path, value)
        self.shows |= edit.shows

    def apply(self, action, *flags):
        """Applies, and checks the action taken and all that the edits so far should show."""
        computed = {path: it for path, it in self.shows.items() if "${" in json.dumps(it)}
        outputs = {f"shown{index}": it for index, it in enumerate(computed.values())}
        subject = node("it", self.case.kind, self.spec, annotations=self.case.annotations)
        stack = graph("life", *self.case.needs, subject, outputs=outputs | {"it": "${it.status}"})
        self.cloud.seconds_skipped += 3600  # some settings may change only once an hour
        if self.is_confined:
            self.cloud.policy = self.stackctl("permissions", stack, *self.case.documents).json
        result = self.stackctl.apply(stack, *self.case.documents, *self.flags, *flags)
        change = result.change("it")
        assert change["action"] == action, result
        self.subject = Subject(change["id"], result.outputs["it"])

        expected = self.shows | dict(zip(computed, map(result.outputs.get, outputs), strict=True))
        seen = self.case.read(self.cloud, self.subject)
        assert {path: as_set(jmespath.search(path, seen)) for path in expected} == {
            path: as_set(value) for path, value in expected.items()
        }, result
        return result

    def tags(self):
        return tags_within(self.case.read(self.cloud, self.subject))

    def is_created(self):
        self.edit(self.case.create)
        if self.case.tags:
            self.edit(Edit(self.case.tags({"team": "red", "brief": "yes"}), {}))
        self.apply("create")
        synced = {"type": "ACK.ResourceSynced", "status": "True"}
        assert synced in self.subject.status["conditions"]
        if self.case.tags:
            assert self.tags().items() >= {"team": "red", MARK + "node": "it"}.items()
            # A stored format: the first release wrote exactly these.
            # A zone's token is its caller reference.
            marks = {"stack", "node", "holder", "generation", "token"}
            marks -= {"token"} if self.case.kind == "route53/HostedZone" else set()
            assert {it for it in self.tags() if it.startswith("stackctl.dev")} == {
                f"stackctl.dev/{it}" for it in marks
            }
        self.rests()

    def rests(self):
        assert self.apply("none").writes == []

    def is_updated(self):
        identifier = self.subject.id
        if self.case.tags:
            self.edit(Edit(self.case.tags({"team": "blue"}), {}))
        for edit in self.case.updates or [Edit({}, {})]:
            self.edit(edit)
            self.apply("update")
            assert self.subject.id == identifier
        if self.case.tags:
            tags = self.tags()
            assert (tags["team"], tags.get("brief"), tags[MARK + "node"]) == ("blue", None, "it")

    def is_repaired(self):
        self.case.drift(self.cloud, self.subject)
        self.cloud.settle()
        assert self.apply("update").change("it")["reason"] == "drift"
        self.rests()

    def is_found_without_state(self):
        before, identifier = self.cloud.inventory(), self.subject.id
        shutil.rmtree(self.stackctl.folder / ".stackctl")
        self.apply("adopt", "--adopt")
        assert (self.cloud.inventory(), self.subject.id) == (before, identifier)

    def is_replaced(self):
        before = self.cloud.census()
        self.edit(self.case.fixed)
        self.apply("replace", "--allow-replace", "it")
        assert self.cloud.census() == before

    def is_retained(self):
        identifier = self.subject.id
        self.stackctl.delete("life", "--retain", "it")
        assert self.case.read(self.cloud, self.subject)
        self.apply("adopt")
        assert self.subject.id == identifier

    def is_deleted(self):
        self.stackctl.delete("life", *self.flags)
        assert self.cloud.inventory() == {}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.kind.replace("/", "-"))
def test_whole_life(case, stackctl, cloud):
    cloud.slow(case.kind.partition("/")[2], ready=1, gone=1)
    life = Life(case, stackctl, cloud)
    life.is_confined = True
    life.is_created()
    life.is_updated()
    life.is_repaired()
    life.is_found_without_state()
    if case.fixed:
        life.is_replaced()
    life.is_retained()
    life.is_deleted()
    assert [it for it in cloud.calls if it.is_denied] == []


# What terraform-provider-aws tries again, as it only means that something new is not known yet.
PASSING = [
    (
        "sqs/Queue",
        "CreateQueue",
        "InvalidAttributeValue",
        "Invalid value for the parameter Policy.",
    ),
    (
        "dynamodb/Table",
        "PutResourcePolicy",
        "ValidationException",
        "Invalid principal in policy document",
    ),
    (
        "cloudwatchlogs/LogGroup",
        "PutSubscriptionFilter",
        "ValidationException",
        "Make sure you have given CloudWatch Logs permission to assume the provided role",
    ),
    ("elbv2/TargetGroup", "RegisterTargets", "InvalidTarget", "not in a running state"),
    (
        "elbv2/LoadBalancer",
        "ModifyLoadBalancerAttributes",
        "InvalidConfigurationRequest",
        "Access Denied for bucket: logs",
    ),
    ("elbv2/Listener", "CreateListener", "CertificateNotFound", ""),
    (
        "lambda/Function",
        "PutFunctionEventInvokeConfig",
        "InvalidParameterValueException",
        "The destination ARN is invalid",
    ),
    (
        "lambda/Function",
        "DeleteFunction",
        "InvalidParameterValueException",
        "Lambda was unable to delete it because it is a replicated function",
    ),
    ("kms/Key", "EnableKeyRotation", "NotFoundException", ""),
    (
        "secretsmanager/Secret",
        "CreateSecret",
        "InvalidRequestException",
        "You can't perform this operation on the secret because it was deleted",
    ),
    ("ec2/Subnet", "AssociateRouteTable", "InvalidRouteTableID.NotFound", ""),
    ("ec2/InternetGateway", "AttachInternetGateway", "InvalidInternetGatewayID.NotFound", ""),
    ("ec2/RouteTable", "CreateRoute", "InvalidGatewayID.NotFound", ""),
    ("ec2/VPC", "CreateVpc", "UnsupportedOperation", "The account is not monitored by IPAM"),
    (
        "ec2/Instance",
        "StartInstances",
        "InvalidParameterValue",
        "LaunchPlan instance type does not match attribute value",
    ),
    (
        "iam/InstanceProfile",
        "AddRoleToInstanceProfile",
        "NoSuchEntity",
        "The role with name app cannot be found",
    ),
    (
        "rds/DBInstance",
        "CreateDBInstance",
        "ValidationError",
        "RDS couldn't fetch the role from instance profile",
    ),
]


@pytest.mark.parametrize(
    ("kind", "operation", "code", "message"), PASSING, ids=[it[1] for it in PASSING]
)
@pytest.mark.slow
def test_a_passing_refusal_may_last_longer_than_a_window(
    stackctl, cloud, kind, operation, code, message
):
    fault = cloud.faults.fail(for_a_while(cloud, operation, 1.5), code, message)
    life = Life(
        next(it for it in CASES if it.kind == kind), stackctl, cloud, "--visibility-window=1s"
    )
    life.is_created()
    life.is_updated()
    life.is_deleted()
    assert fault.calls


# These have writes that are refused when they are repeated. `make sweep` takes every kind.
SAMPLE = {"ec2/VPC", "ec2/InternetGateway", "route53/HostedZone", "secretsmanager/Secret"}
ANSWERLESS = [it for it in CASES if it.kind in SAMPLE or os.environ.get("SWEEP") == "all"]


@pytest.mark.parametrize("case", ANSWERLESS, ids=lambda case: case.kind.replace("/", "-"))
def test_every_write_may_lose_its_reply(case, stackctl, cloud):
    seen = []

    def is_new_write(call):
        is_new = call.writes and (call.operation, call.params) not in seen
        seen.append((call.operation, call.params))
        return is_new

    dropped = cloud.faults.drop_reply(is_new_write, times=math.inf)
    life = Life(case, stackctl, cloud)
    life.is_created()
    life.is_updated()
    life.is_deleted()
    assert len(dropped.calls) >= 3


def test_every_kind_has_a_case(stackctl):
    kinds = stackctl("kinds", "-o", "json").json["kinds"]
    assert {f"{it['service']}/{it['kind']}" for it in kinds} == {case.kind for case in CASES}
