"""--values, -R, files beside the stack, and policies as mappings."""

import base64
import io
import json
import shlex
import shutil
import zipfile
from pathlib import Path

import pytest
import yaml

from support import nodes
from support.checks import assert_refused, assert_settled, only_call, queue_tags
from support.examples import example_file
from support.manifests import graph
from support.manual import blocks
from support.objects import CONFIG_MAP, config_map, definition, item, manifest

PARAMS = {"name": "jobs", "tags": {"team": "a", "tier": "1"}}
STACK = graph("s", nodes.queue(queueName="${params.name}", tags="${params.tags}"), params=PARAMS)


def rendered(stackctl, *arguments):
    (stack,) = stackctl("render", "-o", "json", *arguments).json["stacks"]
    return {it["node"]: it["manifest"] for it in stack["nodes"]}


def test_later_values_win_and_flags_win_over_all(stackctl, cloud):
    settings = {"scope": "prod", "region": "eu-west-1", "state": "state"}
    stackctl.write("envs/a.yaml", {"stackctl": settings, "name": "a", "tags": {"tier": "2"}})
    stackctl.write("envs/b.yaml", {"stackctl": {"region": "us-west-2"}, "tags": {"zone": "3"}})
    values = ("--values", "envs/a.yaml", "--values", "envs/b.yaml")
    applied = stackctl.apply(STACK, *values, "--set", "name=b", env={"STACKCTL_STATE": "other"})
    assert applied.json["stacks"][0]["name"] == "prod:default/s"
    assert {"team": "a", "tier": "2", "zone": "3"}.items() <= queue_tags(cloud, "b").items()
    assert (stackctl.folder / "envs/state/state.db").exists()
    stackctl(
        "status", "s", "--values", "a.yaml", "--values", "b.yaml", cwd=stackctl.folder / "envs"
    )
    assert "no stack" in stackctl("status", "s", *values, "--scope", "dev", status=1).text


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "holds no values"),
        ("- a\n", "one mapping"),
        ("nme: a\n", 'did you mean "name"'),
        ("name: 1.10\n", "put it in quotes"),
        ("stackctl: {regoin: eu-west-1}\n", 'did you mean "region"'),
        ("stackctl: {scope: 5}\n", "must be text"),
        (yaml.safe_dump(STACK), "give a manifest with -f"),
    ],
)
def test_a_mistake_in_a_values_file_is_named(stackctl, cloud, text, says):
    refused = stackctl.apply(STACK, "--values", stackctl.write("v.yaml", text), status=1)
    assert_refused(refused, says, "v.yaml")


def test_a_role_is_assumed_for_everything(stackctl, cloud):
    role = "arn:aws:iam::111122223333:role/deploy"
    planned = stackctl.plan(
        STACK, "--values", stackctl.write("v.yaml", {"stackctl": {"role": role}})
    )
    assert only_call(planned, "AssumeRole").params["RoleArn"] == role
    assert planned.change("queue")["place"]["account"] == "111122223333"


def test_a_sensitive_value_is_not_saved_and_comes_again_from_its_file(stackctl, cloud):
    app = definition(
        "App", {"key": "string | sensitive=true"}, nodes.queue(tags={"key": "${schema.spec.key}"})
    )
    values = (
        "--values",
        stackctl.write("v.yaml", {"key": "open-sesame", "stackctl": {"scope": "a"}}),
    )
    stackctl.plan(
        app, manifest("kro.run/v1alpha1/App", "a", spec={}), *values, "--out", "saved.plan"
    )
    assert "open-sesame" not in (stackctl.folder / "saved.plan").read_text()
    stackctl.apply("--plan", "saved.plan", *values)
    assert queue_tags(cloud, "jobs")["key"] == "open-sesame"


def test_a_tree_is_read_on_request_without_its_other_data(stackctl):
    stackctl.write("tree/a/b/one.yaml", graph("one", nodes.queue()))
    stackctl.write("tree/a/code/package.json", json.dumps({"name": "code"}))
    stackctl.write("tree/a/code/node_modules/x/bad.json", "{")
    stackctl.write("tree/envs/dev.yaml", {"stackctl": {"scope": "dev"}})
    (stackctl.folder / "tree/a/loop").symlink_to("..")
    assert_refused(stackctl("validate", "-f", "tree", status=1), "-R")
    assert stackctl("validate", "-Rf", "tree", "-o", "json").json["stacks"] == [
        {"name": "default/one"}
    ]
    stackctl.write("tree/a/two.yaml", {"apiVersoin": "v1", "kind": "ConfigMap"})
    assert_refused(stackctl("validate", "-Rf", "tree", status=1), "apiVersoin")


def test_the_contexts_namespace_counts_only_when_asked_for(stackctl, kube):
    config = yaml.safe_load(Path(stackctl.environment["KUBECONFIG"]).read_text())
    config["contexts"][0]["context"]["namespace"] = kube.name
    stack = (
        graph("s", item("map", config_map("map"))),
        "--kubeconfig",
        stackctl.write("config", config),
    )
    assert stackctl.plan(*stack).json["stacks"][0]["name"] == "default/s"
    stackctl.apply(*stack, "--context-namespace")
    assert kube.get(CONFIG_MAP, "map")


def test_a_files_text_stays_text(stackctl):
    script = 'echo "${HOME}" ${a.b} \\n\nexit\n'
    (stackctl.folder / "run.sh").write_bytes(
        b"\xef\xbb\xbf" + script.replace("\n", "\r\n").encode()
    )
    data = {
        "whole": '${file.text("run.sh")}',
        "part": "a ${file.text('run.sh').replace('exit', params.word)} b",
        "bytes": '${file.base64("run.sh")}',
        "quoted": "${'file.text(\"nothing\")'} file.text('nothing')",
    }
    stack = graph("s", item("map", config_map("map", data)), params={"word": "bye"})
    assert rendered(stackctl, stack)["map"]["data"] == {
        "whole": script,
        "part": f"a {script.replace('exit', 'bye')} b",
        "bytes": base64.b64encode((stackctl.folder / "run.sh").read_bytes()).decode(),
        "quoted": "file.text(\"nothing\") file.text('nothing')",
    }
    app = definition(
        "App", {"text": "string"}, item("map", config_map("map", {"a": "${schema.spec.text}"}))
    )
    instance = manifest("kro.run/v1alpha1/App", "a", spec={"text": '${file.text("run.sh")}'})
    assert rendered(stackctl, app, instance)["map"]["data"] == {"a": script}


@pytest.mark.parametrize(
    ("call", "says"),
    [
        ('file.text("missing")', "cannot read"),
        ('file.text("../home/private")', "neither below"),
        ('file.text("link")', "neither below"),
        ("file.text(params.name)", "written out in quotes"),
        ('file.text("binary")', "not UTF-8"),
        ('file.base64("large")', "larger than"),
        ('file.zip("binary")', "Not a directory"),
    ],
)
def test_a_file_that_cannot_be_taken_in_is_an_error_at_its_place(stackctl, call, says):
    (stackctl.home / "private").write_text("private")
    (stackctl.folder / "link").symlink_to(stackctl.home / "private")
    (stackctl.folder / "binary").write_bytes(b"\xff\x00")
    (stackctl.folder / "large").write_bytes(bytes(6 << 20))
    stack = graph("s", item("map", config_map("map", {"a": f"${{{call}}}"})), params=PARAMS)
    (error,) = stackctl("validate", stack, "-o", "json", status=1).json["errors"]
    assert says in error["message"]
    assert error["line"]


def test_a_folder_is_a_functions_code_and_changes_only_with_its_content(stackctl, cloud):
    def deployed(result, operation):
        params = only_call(result, operation).params
        code = params.get("Code", params)["ZipFile"]
        code = code if isinstance(code, bytes) else base64.b64decode(code)
        return zipfile.ZipFile(io.BytesIO(code)).read("lib/index.py").decode()

    stackctl.write("code/lib/index.py", "one")
    code = {"zipFile": '${file.zip("code")}'}
    function = nodes.function(code=code, packageType=None, runtime="python3.12", handler="a.b")
    stack = graph("s", nodes.role(), function)
    assert deployed(stackctl.apply(stack), "CreateFunction") == "one"
    stackctl.write("code/lib/index.py", "one")
    assert_settled(stackctl, stack)
    stackctl.write("code/lib/index.py", "two")
    stackctl.plan(stack, "--out", "saved.plan")
    stackctl.write("code/lib/index.py", "three")
    assert deployed(stackctl.apply("--plan", "saved.plan"), "UpdateFunctionCode") == "two"
    assert deployed(stackctl("rollback", "s", "--yes"), "UpdateFunctionCode") == "one"


def test_a_policy_is_the_same_as_a_mapping_and_as_text(stackctl, cloud):
    def stack(spell):
        statement = {"Effect": "Allow", "Action": "sqs:*", "Resource": nodes.arn_of("queue")}
        policy = spell({"Version": "2012-10-17", "Statement": [statement]})
        trust = spell(json.loads(nodes.TRUST))
        role = nodes.role(assumeRolePolicyDocument=trust, inlinePolicies={"jobs": policy})
        return graph("s", nodes.queue(), role)

    stackctl.apply(stack(dict))
    stored = cloud.client("iam").get_role_policy(RoleName="app", PolicyName="jobs")
    assert stored["PolicyDocument"]["Statement"][0]["Resource"].endswith(":jobs")
    assert_settled(stackctl, stack(json.dumps))
    refused = stackctl("validate", graph("s", nodes.role(description={"a": "b"})), status=1)
    assert_refused(refused, "description")


@pytest.mark.example("environments")
def test_the_example_runs_four_environments_in_two_regions(stackctl, cloud):
    folder = example_file("environments").parent
    ((_, script),) = blocks(folder / "README.md")
    shutil.copytree(folder, stackctl.folder, dirs_exist_ok=True)
    commands = [shlex.split(it)[1:] for it in script.splitlines()]
    for words in commands:
        stackctl(*words, *(["--yes"] if words[0] == "apply" else []))
    for region, names in [
        ("us-west-2", ["dev", "production", "staging"]),
        ("eu-west-1", ["production"]),
    ]:
        functions = cloud.client("lambda", region).list_functions()["Functions"]
        assert sorted(it["FunctionName"] for it in functions) == [f"orders-{it}" for it in names]
    subnets = cloud.client("ec2", "eu-west-1").describe_subnets()["Subnets"]
    assert {"10.3.0.0/24", "10.3.1.0/24"} <= {it["CidrBlock"] for it in subnets}
    for words in (it[1:] for it in commands if it[0] == "apply"):
        assert_settled(stackctl, *words)
        stackctl.delete(*words)
    assert cloud.inventory() == {}
