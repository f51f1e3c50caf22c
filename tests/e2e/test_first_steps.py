"""Slips that a newcomer makes, from `init` on."""

import json

import pytest

from support.manifests import graph, node
from support.nodes import queue
from support.objects import CONFIG_MAP, config_map, external, item

QUEUE = "Queue in sqs.services.k8s.aws/v1alpha1"


@pytest.mark.parametrize(
    ("right", "wrong", "line", "advice"),
    [
        ("kind: Queue", "kind: Qeue", 22, f"did you mean {QUEUE}?"),
        ("kind: Queue", "kind: queue", 22, f"did you mean {QUEUE}?"),
        ("sqs.services", "sqs.service", 21, f"did you mean {QUEUE}?"),
        ("sqs.services.k8s.aws/v1alpha1", "sqs.services.k8s.aws/v1", 21, f"did you mean {QUEUE}?"),
        ("${params.env}-jobs", "${env}-jobs", 26, 'did you mean "params.env"?'),
        ("Metadata.arn}", "Metadata.arn", 29, "add the }"),
        ("status.queueURL}", "status.queueURL", 32, "add the }"),
    ],
)
def test_a_slip_gets_one_error_and_the_way_on(stackctl, right, wrong, line, advice):
    stackctl("init")
    file = stackctl.folder / "stack.yaml"
    file.write_text(file.read_text().replace(right, wrong))
    for command in ("validate", "plan"):
        (error,) = stackctl(command, "-f", file.name, "-o", "json", status=1).json["errors"]
        assert error["line"] == line
        assert advice in error["hint"]


def test_a_kind_that_only_resembles_ours_is_left_to_the_cluster(stackctl):
    other = node("b", "sqs/Queue", {})
    other["template"]["apiVersion"] = "sqs.aws.upbound.io/v1beta1"
    stack = graph("s", node("a", "ecs/Cluster", {}), other)
    assert len(stackctl("validate", stack, "-o", "json").json["unchecked"]) == 2


def test_the_nodes_that_need_a_cluster_are_named(stackctl, moto):
    def complaint(*nodes, flags=()):
        result = stackctl.plan(graph("s", queue(), *nodes), *flags, status=1)
        (error,) = result.json["errors"]
        assert error["message"] == "no Kubernetes cluster is configured"
        named = error.get("nodes", [error["node"]])
        assert all(it in result.stderr for it in named)
        return sorted(named), "does not list Stream" in error["hint"]

    settings = item("settings", config_map("settings"))
    assert complaint(settings) == (["settings"], False)
    assert complaint(settings, node("events", "kinesis/Stream", {})) == (
        ["events", "settings"],
        True,
    )
    assert complaint(external("theirs", CONFIG_MAP, name="theirs")) == (["theirs"], False)
    assert complaint(flags=("--aws", "cluster")) == (["queue"], False)


def test_the_records_that_need_a_cluster_are_named(stackctl, moto):
    stackctl.apply(graph("s", queue(), queue("other", queueName="other")))
    exported = stackctl("state", "export", "s").json
    for entry in exported["stacks"][0]["entries"].values():
        if entry.get("node") == "other":
            entry["driver"] = "kubernetes"
    elsewhere = ("--state", "elsewhere")
    stackctl("state", "import", stackctl.write("s.json", json.dumps(exported)), *elsewhere)

    for command in (("status",), ("delete", "--yes")):
        (error,) = stackctl(*command, "s", *elsewhere, "-o", "json", status=1).json["errors"]
        assert (error["message"], error["node"]) == ("no Kubernetes cluster is configured", "other")
        assert "nodes" not in error


def test_only_a_folder_that_is_made_for_the_state_is_hidden_from_git(stackctl, moto):
    stack = graph("s", node("q", "sqs/Queue", {"queueName": "q"}))
    stackctl.apply(stack)
    assert (stackctl.folder / ".stackctl/.gitignore").read_text() == "*\n"

    stackctl.apply(stack, "--state", ".", "--adopt")
    assert not (stackctl.folder / ".gitignore").exists()


def test_a_first_run_that_writes_nothing_leaves_nothing(stackctl, moto):
    stackctl("init")
    stackctl.apply("-f", "stack.yaml", env={"AWS_ACCESS_KEY_ID": None}, status=1)
    assert "--yes" in stackctl("apply", "-f", "stack.yaml", status=1).stderr
    assert [it.name for it in stackctl.folder.iterdir()] == ["stack.yaml"]


@pytest.mark.optimised
def test_a_first_check_prints_nothing_but_its_answer(stackctl):
    stackctl("init")
    result = stackctl("validate", "-f", "stack.yaml", "-o", "json")
    assert (result.json["ok"], result.stderr) == (True, "")
