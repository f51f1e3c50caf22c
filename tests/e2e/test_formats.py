"""What a release left behind, in the store and on its objects, is understood by every later one.

fixtures/formats/stack-1/ is one stack as format 1 applied it: the input, the export, and the tags
of its objects; a saved plan to create it; and the store and the objects of an apply that was killed
during a create. Never regenerate it: a new format gets a new folder beside it."""

import json
import shutil

import pytest

from support.binary import ROOT
from support.checks import assert_refused, assert_settled
from support.controller import HOME
from support.manifests import MARK, graph
from support.nodes import role
from support.objects import GRAPH

RELEASED = ROOT / "tests/fixtures/formats/stack-1"
INPUT = ("-f", RELEASED / "stack.yaml", "--set-secret", "motto=hunter2")
TOPICS = json.loads((RELEASED / "topics.json").read_text())


@pytest.fixture
def topics(cloud):
    """The objects as the release left them. A topic's whole identity follows from its name."""
    for topic in TOPICS:
        cloud.client("sns").create_topic(**topic)
    return cloud.inventory()


def test_records_of_format_1_keep_their_meaning(stackctl, cloud, topics):
    stackctl("state", "import", RELEASED / "export.json")
    assert_settled(stackctl, *INPUT)
    stackctl("drift", "shop")
    assert "old-orders" in stackctl("retained").stdout

    changed = stackctl.plan(*INPUT, "--set-secret", "motto=other")
    assert changed.actions == {"secretive": "update"}
    assert_refused(stackctl.delete("shop", status=1), "protected", "guarded")

    stackctl.apply(*INPUT, "--set", "protect=false")
    stackctl.delete("shop")
    left = [arn.rpartition(":")[2] for arn in cloud.inventory()["Topic"]]
    assert sorted(left) == ["kept", "old-orders"]


def test_marks_and_generated_names_of_format_1_lead_back_without_state(stackctl, cloud, topics):
    assert_refused(stackctl.apply(*INPUT, status=1), "default/shop")
    adopted = stackctl.apply(*INPUT, "--adopt")
    assert set(adopted.actions.values()) == {"adopt"}
    assert cloud.inventory() == topics


def test_a_saved_plan_of_format_1_is_still_current(stackctl, cloud):
    stackctl.apply("--plan", RELEASED / "create.plan", "--set-secret", "motto=hunter2")
    assert cloud.census() == {"Topic": 8}
    assert_settled(stackctl, *INPUT)


def test_an_apply_that_format_1_left_halfway_is_finished(stackctl, cloud):
    (stackctl.folder / ".stackctl").mkdir()
    shutil.copy(RELEASED / "killed/state.db", stackctl.folder / ".stackctl")
    made = json.loads((RELEASED / "killed/topics.json").read_text())
    for topic in made:
        cloud.client("sns").create_topic(**topic)

    finished = stackctl.apply(*INPUT)
    created = {it.params["Name"] for it in finished.writes if it.operation == "CreateTopic"}
    assert created.isdisjoint(it["Name"] for it in made)
    assert (len(made) + len(created), cloud.census()) == (8, {"Topic": 8})
    assert_settled(stackctl, *INPUT)


def test_names_and_marks_are_still_made_as_in_format_1(stackctl, cloud):
    def stable(tags):
        return {
            it["Key"]: it["Value"] for it in tags if it["Key"] in (MARK + "stack", MARK + "node")
        }

    made = [it.params for it in stackctl.apply(*INPUT).writes if it.operation == "CreateTopic"]
    assert {it["Name"]: stable(it["Tags"]) for it in made} == {
        it["Name"]: stable(it["Tags"]) for it in TOPICS if it["Name"] != "old-orders"
    }


@pytest.mark.parametrize("path", ["version", "stacks.0.format", "stacks.0.entries.stack.format"])
def test_an_export_of_a_newer_format_is_refused_whole(stackctl, path):
    export = holder = json.loads((RELEASED / "export.json").read_text())
    *parents, last = path.split(".")
    for name in parents:
        holder = holder[int(name) if name.isdigit() else name]
    assert holder[last] == 1
    holder[last] = 1000
    assert "newer" in stackctl("state", "import", "-", stdin=json.dumps(export), status=1).stderr
    assert stackctl("list", "-o", "json").json["stacks"] == []


def test_a_stack_moves_from_a_laptop_to_s3_to_the_controller_untouched(
    stackctl, cloud, kube, start_controller
):
    cloud.client("s3", "us-east-1").create_bucket(Bucket="state")
    stack = graph("shop", role(description="first"))
    stack["metadata"]["namespace"] = kube.name
    stackctl.apply(stack)
    stack["spec"]["resources"] = [role(description="second")]
    stackctl.apply(stack)
    first_call = len(cloud.calls)

    controller = start_controller("--aws-namespaces", kube.name)
    source = ".stackctl"
    for target in ("s3://state/team", f"kube://{HOME}"):
        stackctl("state", "migrate", "-n", kube.name, "--state", source, "--to", target)
        assert_refused(stackctl.plan(stack, "--state", source, status=1), target)
        assert stackctl.apply(stack, "--state", target).actions == {}
        source = target

    kube.put(stack)
    controller.wait_for_ready(kube, GRAPH, "shop")
    assert [it for it in cloud.calls[first_call:] if it.writes and it.service != "s3"] == []
    history = stackctl("history", "shop", "-n", kube.name, "--state", source, "-o", "json")
    assert len(history.json["revisions"]) == 2

    kube.delete(GRAPH, "shop")
    controller.wait_until_gone(kube, GRAPH, "shop")
    assert cloud.census() == {"Bucket": 1}
