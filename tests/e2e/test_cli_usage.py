"""The command line itself: parsing, help and reference."""

import json
import re
import shlex

import pytest

from support.binary import ROOT
from support.golden import assert_golden

MISTAKES = [
    "aply",
    "destroy site",
    "state",
    "apply --yse",
    "apply stack.yaml",
    "apply -f",
    "apply -f --yes",
    "apply",
    "apply -f missing.yaml",
    "apply --auto-approve",
    "apply -help",
    "plan -out=site.plan",
    "apply -yx",
    "apply --dry-run",
    "apply --timeout 5",
    "apply --parallelism 0",
    "apply --yes=maybe",
    "apply --aws directly",
    "list --retain x",
    "list -o dot",
    "list --state s3:/bucket",
    "list --state=",
    "status",
    "status a b",
    "status site",
    "delete",
    "explain Buckte",
    "explain Bucket.versionning",
    "completion tcsh",
]


def test_usage_mistakes_name_the_way_on(stackctl):
    transcript = ""
    for words in MISTAKES:
        result = stackctl(*words.split(), status=1)
        assert result.stdout == ""
        transcript += f"$ stackctl {words}\n{result.stderr}"
    assert_golden("usage-mistakes.txt", transcript)
    assert list(stackctl.folder.iterdir()) == []


@pytest.mark.parametrize("words", ["aply", "plan --bad", "plan -f missing.yaml", "output nothing"])
def test_a_failure_is_one_json_document_too(stackctl, words):
    result = stackctl(*words.split(), "-o", "json", status=1)
    assert result.json["ok"] is False
    assert result.json["errors"][0]["message"] in result.stderr


def test_a_mistyped_secret_is_not_repeated(stackctl):
    for words in (
        ["--set-secret", "hunter2"],
        ["--set-secrte=password=hunter2"],
        ["--set-secrte", "password=hunter2"],
        ["--set-secret", "password=a", "hunter2"],
        ["--set-secret-file", "password=hunter2"],
    ):
        assert "hunter2" not in stackctl("plan", "-f", "x", *words, status=1).text


def test_flags_take_every_usual_form(stackctl):
    for words in (["-ojson"], ["-o=json"], ["--output=json"], ["--output", "json"]):
        assert stackctl(*words, "eval", "[1]").json == [1]
    for words in (["-vo", "json"], ["-vojson"], ["-vfalse", "-ojson"]):
        assert stackctl(*words, "eval", "'a'").json == "a"
    assert stackctl("eval", "-1 + 3").stdout == "2\n"
    assert stackctl("eval", "--", "-(2)").stdout == "-2\n"
    assert (
        stackctl("--version").stdout
        == f"stackctl {stackctl('version', '-ojson').json['version']}\n"
    )


@pytest.mark.parametrize("word", ["--outp=json", "--verb", "--ver", "-output=json", "-xojson"])
def test_a_flag_must_be_spelled_out(stackctl, word):
    result = stackctl("eval", "1", word, status=1)
    assert f"unknown flag {word.split('=')[0]}" in result.stderr
    assert result.stdout == ""


def test_a_result_that_cannot_be_written_fails(stackctl):
    with open("/dev/full", "w") as full:
        assert "cannot write" in stackctl("version", stdout=full, status=1).stderr


def test_help_and_the_manuals_cover_every_command_and_flag(stackctl):
    commands = stackctl("help", "-o", "json").json["commands"]
    overview = stackctl().stdout
    manual = stackctl("help", "-o", "man").stdout.replace("\\-", "-")
    docs = (ROOT / "docs/reference/command-line.md").read_text()
    for command in commands:
        name = command["name"]
        assert f"\n  {name} " in overview
        assert f"stackctl {name} " in manual
        assert f"`{name}" in docs
        for flag in command["flags"]:
            assert flag in manual
            assert re.search(f"{flag}[` ]", docs), flag
        for example in command["examples"].splitlines():
            words = shlex.split(re.search(r"stackctl ([^|>]*?)(\)$|[|>]|$)", example)[1])
            assert {it for it in words if it.startswith("--")} <= set(command["flags"]), example

    assert_golden("help-delete.txt", stackctl("delete", "--help").stdout)
    assert stackctl("state", "--help").stdout == overview
    assert max(len(line) for line in overview.splitlines()) <= 80


def test_kinds_and_explain_describe_the_tables(stackctl):
    kinds = {it["kind"]: it for it in stackctl("kinds", "-o", "json").json["kinds"]}
    assert kinds["Bucket"]["holdsData"]
    assert not kinds["Role"]["holdsData"]
    assert re.search(r"^VPC .* its ownership tags$", stackctl("kinds").stdout, re.MULTILINE)

    assert re.search(r"spec\.name +string +.*replaces", stackctl("explain", "bucket").stdout)
    fields = stackctl("explain", "s3/Bucket.versioning", "-o", "json").json["fields"]
    assert "spec.versioning.status" in [it["path"] for it in fields]
    assert all(it["path"].startswith("spec.versioning") for it in fields)


def test_the_editor_schema_allows_expressions_and_no_unknown_field(stackctl):
    schema = json.loads(stackctl("schema").stdout)
    specs = {
        rule["if"]["properties"]["kind"]["const"]: rule["then"]["properties"]["spec"]
        for rule in schema["definitions"]["manifest"]["allOf"]
    }
    assert set(specs) == {it["kind"] for it in stackctl("kinds", "-o", "json").json["kinds"]}
    assert specs["Role"]["additionalProperties"] is False
    duration = specs["Role"]["properties"]["maxSessionDuration"]
    assert {"integer", "string"} <= set(duration["type"])
    assert re.search(duration["pattern"], "${params.seconds}")
    assert not re.search(duration["pattern"], "3600")


def test_help_names_the_common_flags_that_a_command_refuses(stackctl):
    assert "does not take --policy, --scope, --state" in stackctl("controller", "--help").stdout
    assert "does not take" not in stackctl("apply", "--help").stdout


def test_explain_knows_the_ready_made_stacks(stackctl):
    fields = {it["path"]: it for it in stackctl("explain", "Network", "-o", "json").json["fields"]}
    assert fields["spec.zones"]["type"] == "[]string"
    assert "default" in fields["spec.cidr"]
    assert "status.vpcID" in stackctl("explain", "network").stdout


def test_the_former_name_of_a_definition_gets_the_new_one(stackctl):
    former = {"apiVersion": "kro.run/v1alpha1", "kind": "ResourceGroup", "metadata": {"name": "a"}}
    assert "to ResourceGraphDefinition" in stackctl("validate", former, status=1).stderr
