"""A rule that was written for an ACK kind is not escaped by its Cloud Control twin."""

import pytest

from support import cloud_nodes as cc
from support import nodes
from support.checks import assert_refused
from support.manifests import graph, node
from support.objects import POLICY, manifest

INLINE_POLICY = node(
    "it",
    "AWS::IAM::RolePolicy",
    {"RoleName": "app", "PolicyName": "all", "PolicyDocument": cc.POLICY},
)
MANAGED_POLICY = node("it", "AWS::IAM::ManagedPolicy", {"PolicyDocument": cc.POLICY})
NESTED = node("it", "AWS::CloudFormation::Stack", {"TemplateURL": "http://127.0.0.1/anything.json"})
ESCAPES = [
    ({"match": {"groups": ["iam.services.k8s.aws"]}, "require": "false"}, cc.role()),
    (
        {"match": {"groups": ["cloudwatchlogs.services.k8s.aws"]}, "require": "false"},
        cc.log_group(),
    ),
    ({"match": {"groups": ["ecs.services.k8s.aws"]}, "require": "false"}, cc.cluster()),
    ({"match": {"kinds": ["Policy"]}, "require": "false"}, MANAGED_POLICY),
    ({"match": {"kinds": ["Role"]}, "require": "!has(object.spec.inlinePolicies)"}, INLINE_POLICY),
    ({"match": {"kinds": ["Role"]}, "require": "!has(object.spec.policies)"}, cc.role()),
    ({"require": "!object.apiVersion.startsWith('iam.services.k8s.aws')"}, cc.role()),
    ({"require": "!change.fields.exists(f, f.path == 'spec.policy')"}, cc.bucket()),
    ({"match": {"kinds": ["Role"]}, "require": "false"}, NESTED),
]


def with_rules(stackctl, *rules):
    return (
        "--policy",
        stackctl.write("policy.yaml", manifest(POLICY, "guard", spec={"rules": list(rules)})),
    )


@pytest.mark.parametrize(("rule", "resource"), ESCAPES)
def test_a_twin_is_denied(stackctl, cloud, rule, resource):
    assert_refused(
        stackctl.apply(graph("shop", resource), *with_rules(stackctl, rule), status=1),
        "policy guard denies",
    )


def test_a_twin_passes_a_rule_that_it_meets_or_that_is_for_other_kinds(stackctl, cloud):
    named = {
        "match": {"groups": ["iam.services.k8s.aws"]},
        "require": "object.metadata.name == 'role'",
    }
    others = {"match": {"kinds": ["Bucket"]}, "require": "false"}
    assert stackctl.apply(
        graph("shop", cc.role()), *with_rules(stackctl, named, others)
    ).actions == {"role": "create"}


def test_each_spelling_can_have_its_own_rule(stackctl, cloud):
    flags = with_rules(
        stackctl,
        {
            "match": {"groups": ["iam.services.k8s.aws"], "twins": False},
            "require": "!has(object.spec.policies)",
        },
        {
            "match": {"groups": ["iam.aws.stackctl.dev"]},
            "require": "!has(object.spec.ManagedPolicyArns)",
        },
    )
    stackctl.apply(graph("shop", cc.role(), nodes.role("other")), *flags)
    assert_refused(
        stackctl.apply(graph("wide", cc.role(ManagedPolicyArns=["arn:all"])), *flags, status=1),
        "denies",
    )
