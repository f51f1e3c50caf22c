"""Each type is created, planned, updated if it can be, and deleted. `make test` takes a seeded
sample, and `make all-types` all of them."""

import json
import os
import random

import pytest

from cloud.cloudcontrol.schemas import provisionable, published
from support.checks import assert_settled
from support.manifests import graph, node
from support.samples import edit_in_place, required_properties

IS_FULL = os.environ.get("ALL_TYPES") == "1"
SHARDS = 40 if IS_FULL else 1
SAMPLE = 40
# Each requires a value that is write-only and create-only. Cloud Control checks the whole model in
# an update, so it wants that value, and refuses a patch that has it.
CANNOT_BE_UPDATED = {
    "AWS::ACMPCA::CertificateAuthority",
    "AWS::BackupExternal::ApplianceNode",
    "AWS::DataZone::Connection",
    "AWS::DataZone::DataSource",
    "AWS::DataZone::Environment",
    "AWS::DataZone::EnvironmentBlueprintConfiguration",
    "AWS::DataZone::EnvironmentProfile",
    "AWS::DataZone::GroupProfile",
    "AWS::DataZone::Project",
    "AWS::DataZone::ProjectMembership",
    "AWS::DataZone::SubscriptionTarget",
    "AWS::DataZone::UserProfile",
    "AWS::RefactorSpaces::Route",
}


def stack_of(names, *, is_edited=False):
    def spec(schema):
        edits = is_edited and schema.name not in CANNOT_BE_UPDATED
        return required_properties(schema) | (edit_in_place(schema) if edits else {})

    return graph("all", *(node(f"n{i}", it, spec(published(it))) for i, it in enumerate(names)))


@pytest.mark.parametrize("shard", range(SHARDS))
def test_a_type_comes_changes_and_goes(stackctl, cloud, shard):
    names = (
        provisionable()[shard::SHARDS]
        if IS_FULL
        else random.Random(1).sample(provisionable(), SAMPLE)
    )
    first = ("-f", stackctl.write("first.json", json.dumps(stack_of(names))))
    second = ("-f", stackctl.write("second.json", json.dumps(stack_of(names, is_edited=True))))
    stackctl.apply(*first)
    assert {name: len(cloud.models(name)) for name in names} == dict.fromkeys(names, 1)
    assert_settled(stackctl, *first)
    before = cloud.inventory()

    stackctl.apply(*second)
    assert cloud.inventory() == before
    for name in set(names) - CANNOT_BE_UPDATED:
        (model,) = cloud.models(name).values()
        assert model | edit_in_place(published(name)) == model, name
    assert_settled(stackctl, *second)

    stackctl.delete("all")
    assert cloud.inventory() == {}
