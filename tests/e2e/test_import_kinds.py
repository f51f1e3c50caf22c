"""Each kind is imported as its contract case makes it, and the file adopts it as it is.

`make test` runs a few; `make round-trips` runs every kind, both new and after all its edits."""

import os
import re

import pytest
import yaml

from contract import Edit
from support.account import discover
from support.checks import operations_written
from test_contract import CASES, Life

RUNS_ALL = os.environ.get("ROUND_TRIPS") == "all"
# Many settings; an id in parts and no marks; a neighbour in another region.
SAMPLE = {"s3/Bucket", "route53/RecordSet", "cloudfront/Distribution"}
FOUND_BY_PARTS = {
    *(f"eks/{it}" for it in ("AccessEntry", "Addon", "Nodegroup", "PodIdentityAssociation")),
    "route53/RecordSet",
}
# Code cannot be read back, and the case's template has user data, which may hold a secret.
GAPS = {"lambda/Function": ["spec.code"], "ec2/LaunchTemplate": ["spec.data"]}
REGIONS = ["--region=us-west-2", "--region=us-east-1"]
CHOSEN = [case for case in CASES if RUNS_ALL or case.kind in SAMPLE]


def subject_of(change):
    if change["kind"] == "PodIdentityAssociation":
        return f"PodIdentityAssociation/clusterName=main,associationID={change['id']}"
    return f"{change['kind']}/{change['id']}"


@pytest.mark.parametrize("age", ["new", "edited"] if RUNS_ALL else ["new"])
@pytest.mark.parametrize("case", CHOSEN, ids=lambda case: case.kind.replace("/", "-"))
def test_round_trip(case, age, stackctl, cloud):
    life = Life(case, stackctl, cloud)
    life.edit(case.create)
    if case.tags:
        life.edit(Edit(case.tags({"team": "red"}), {}))
    made = life.apply("create")
    for edit in case.updates if age == "edited" else []:
        life.edit(edit)
        made = life.apply("update")
    stackctl.delete("life", "--retain-all")
    before = cloud.inventory()

    subjects = [subject_of(it) for it in made.changes]
    listed = discover(stackctl, "--unmanaged", "--kind", case.kind.partition("/")[2], *REGIONS)
    assert made.change("it")["id"] in [it["id"] for it in listed.values()]
    imported = stackctl("import", *subjects)
    assert imported.writes == []
    assert "fix this" not in imported.stderr
    gaps = re.findall(r"not enough to create it anew: (\S+):", imported.stderr)
    assert gaps == GAPS.get(case.kind, []), imported
    stack = yaml.safe_load(imported.stdout)

    if age == "new" and case.kind not in FOUND_BY_PARTS:
        kind = case.kind.partition("/")[2]
        own = stackctl("import", subject_of(made.change("it"))).stdout
        assert stackctl("import", f"{kind}/{life.subject.arn}").stdout == own

    adopted = stackctl.apply(stack)
    outcomes = [(it["action"], it.get("fields", [])) for it in adopted.changes]
    assert outcomes == [("adopt", [])] * len(subjects), adopted
    assert [it for it in operations_written(adopted) if "tag" not in it.lower()] == []
    assert cloud.inventory() == before
    assert stackctl.plan(stack).actions == {}
