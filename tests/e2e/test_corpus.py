"""kro's own AWS examples, unchanged, on moto as it is."""

import os
from pathlib import Path

import pytest

from support.checks import assert_settled

pytestmark = pytest.mark.conformance


def folder(name):
    return "-f", Path(os.environ["CORPUS"]).resolve() / "kro/aws" / name


def test_the_network_stack(stackctl, moto):
    stack = folder("networkstack")
    found = stackctl.apply(*stack).outputs["networkingInfo"]
    assert moto.inventory() == {
        "VPC": [found["vpcID"]],
        "Subnet": sorted(found[f"subnetAZ{zone}"] for zone in "ABC"),
        "SecurityGroup": [found["securityGroup"]],
    }
    assert_settled(stackctl, *stack)
    stackctl.delete(*stack)
    assert moto.inventory() == {}


def test_the_bucket_and_its_policy(stackctl, moto):
    stack = folder("s3bucket")
    outputs = stackctl.apply(*stack).outputs
    (bucket,) = moto.inventory()["Bucket"]
    (policy,) = moto.client("iam").list_policies(Scope="Local")["Policies"]
    assert outputs == {"s3ARN": f"arn:aws:s3:::{bucket}", "s3PolicyARN": policy["Arn"]}
    assert_settled(stackctl, *stack)
    stackctl.delete(*stack)
    assert moto.inventory() == {}
