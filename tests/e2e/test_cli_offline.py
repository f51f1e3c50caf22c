"""validate, render, graph, eval and init."""

import pytest
import yaml

from support import nodes
from support.golden import assert_golden
from support.manifests import graph, node
from support.objects import config_map, item

SITE = graph(
    "site",
    node("assets", "s3/Bucket", {"name": "site-${params.env}-${aws.accountID}"}),
    node(
        "jobs",
        "sqs/Queue",
        {"queueName": "jobs", "tags": {"bucket": "${assets.status.ackResourceMetadata.arn}"}},
    ),
    node("debug", "sqs/Queue", {"queueName": "debug"}, includeWhen=["${params.env == 'dev'}"]),
    {
        "id": "config",
        "template": {
            "apiVersion": "example.com/v1",
            "kind": "Settings",
            "metadata": {"name": "config"},
            "spec": {"queue": "${jobs.status.queueURL}", "token": "${params.token}"},
        },
    },
    params={"env": "dev", "token": "none"},
    outputs={"queue": "${jobs.status.queueURL}"},
)

MISTAKES = """\
apiVersion: stackctl.dev/v1alpha1
kind: ResourceGraph
metadata:
  name: site
spec:
  resources:
    - id: assets
      template:
        apiVersion: s3.services.k8s.aws/v1alpha1
        kind: Bucket
        metadata: {name: assets}
        spec:
          name: assets
          versionning: {status: Enabled}
    - id: jobs
      template:
        apiVersion: sqs.services.k8s.aws/v1alpha1
        kind: Queue
        metadata: {name: jobs}
        spec:
          queueName: ${asets.spec.name}
"""


@pytest.fixture
def site(stackctl):
    return stackctl.write("site.yaml", SITE)


def test_offline_commands_use_no_network_credentials_or_state(stackctl, cloud, site):
    (stackctl.folder / "kubeconfig").write_text("not: [valid")
    traps = {"AWS_PROFILE": "missing", "KUBECONFIG": "kubeconfig", "STACKCTL_STATE": "s3://none/x"}
    for words in (["validate"], ["render"], ["graph"], ["eval", "params.env"]):
        result = stackctl(*words, "-f", site, env=traps)
        assert (result.calls, result.stderr) == ([], "")
    assert sorted(it.name for it in stackctl.folder.iterdir()) == ["kubeconfig", site]


def test_validate_says_what_went_unchecked(stackctl, site):
    assert_golden("validate.txt", stackctl("validate", "-f", site).stdout)
    result = stackctl("validate", "-f", "-", "-o", "json", stdin=yaml.safe_dump(SITE))
    assert result.json["stacks"] == [{"name": "default/site"}]
    assert result.json["unchecked"] == ["example.com/v1 Settings"]


def test_validate_reports_every_mistake_with_its_place(stackctl):
    result = stackctl("validate", "-f", stackctl.write("site.yaml", MISTAKES), status=1)
    assert result.stdout == ""
    assert_golden("validate-mistakes.txt", result.stderr)


def test_render_keeps_unknowns_and_hides_secrets(stackctl, site):
    settings = ["--set", "env=prod", "--set-secret", "token=hunter2"]
    text = stackctl("render", "-f", site, *settings).stdout
    assert_golden("render.yaml", text)
    (stack,) = stackctl("render", "-f", site, *settings, "-o", "json").json["stacks"]
    assert [it["manifest"] for it in stack["nodes"]] == list(yaml.safe_load_all(text))
    assert "hunter2" not in text


def test_graph_in_every_format(stackctl, site):
    formats = ("text", "dot", "mermaid")
    drawings = [stackctl("graph", "-f", site, "--set", "env=prod", "-o", it) for it in formats]
    assert_golden("graph.txt", "\n".join(it.stdout for it in drawings))
    (stack,) = stackctl("graph", "-f", site, "-o", "json").json["stacks"]
    edges = {(it["from"], it["to"]) for it in stack["edges"]}
    assert edges == {("jobs", "assets"), ("config", "jobs")}


def test_eval_prints_the_bare_value(stackctl, site):
    assert stackctl("eval", "'a' + 'b'").stdout == "ab\n"
    assert stackctl("eval", "'a' + 'b'", "-o", "json").stdout == '"ab"\n'
    assert stackctl("eval", "0.1", "-o", "json").stdout == "0.1\n"
    assert stackctl("eval", "{'a': [1, null]}", "-o", "json").json == {"a": [1, None]}
    assert (
        stackctl("eval", "-f", site, "${params.env}-${jobs.spec.queueName}").stdout == "dev-jobs\n"
    )
    secret = stackctl("eval", "-f", site, "--set-secret", "token=hunter2", "params.token + '!'")
    assert secret.stdout == "(sensitive)\n"
    assert "zero" in stackctl("eval", "1 / 0", status=1).stderr


def test_text_from_a_file_cannot_steer_the_terminal(stackctl):
    hostile = graph("s", node("a", "sqs/Queue", {"queueName": "a", "\x1b]0;owned\x07": 1}))
    result = stackctl("validate", hostile, status=1)
    assert "owned" in result.stderr
    assert "\x1b" not in result.text


def test_init_writes_a_stack_that_applies(stackctl, cloud):
    stackctl("init", "shop", umask=0o027)
    assert (stackctl.folder / "stack.yaml").stat().st_mode & 0o777 == 0o640
    assert "already exists" in stackctl("init", status=1).stderr
    assert stackctl.apply("-f", "stack.yaml").outputs["bucket"] == f"shop-dev-{cloud.account}"
    assert cloud.census() == {"Bucket": 1, "Queue": 1}


def test_the_graph_has_the_edge_that_a_stacks_own_cluster_annotation_makes(stackctl):
    parts = (*nodes.network(), nodes.role(), nodes.cluster(), item("map", config_map("map")))
    stack = graph("s", *parts)
    stack["metadata"]["annotations"] = {"stackctl.dev/cluster": "cluster"}
    (drawn,) = stackctl("graph", stack, "-o", "json").json["stacks"]
    (edge,) = [it for it in drawn["edges"] if it["from"] == "map"]
    assert (edge["to"], edge["cause"]) == ("cluster", "cluster")
