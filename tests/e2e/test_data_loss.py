"""Plans say which steps destroy data, and the guard refuses those without consent."""

import pytest
import yaml

from support.checks import assert_refused, queues
from support.manifests import graph, node
from support.nodes import bucket, queue, role
from support.objects import definition, manifest
from support.terminal import Terminal

REFUSE = {"data-loss": "refuse"}
GUARD = ("--data-loss", "refuse")


def losses(result):
    return {it["node"] for it in result.changes if it.get("losesData")}


def guarded(document, **others):
    named = {f"stackctl.dev/{key}": value for key, value in (REFUSE | others).items()}
    return document | {"metadata": document["metadata"] | {"annotations": named}}


def test_every_format_marks_and_counts_what_loses_data(stackctl, cloud):
    kept = queue("kept", queueName="kept", annotations={"deletion-policy": "retain"})
    stackctl.apply(graph("s", role(), bucket(), queue(), kept))
    edit = (graph("s", queue(queueName="tasks")), "--allow-replace", "queue")

    assert losses(stackctl.plan(*edit)) == {"bucket", "queue"}
    assert stackctl.plan(*edit).change("queue")["detail"].endswith("its data is lost")
    for form in ("text", "markdown", "html"):
        shown = stackctl("plan", "-o", form, *edit).stdout
        assert shown.count("its data is lost") == 2
        assert "The data of 2 objects would be lost." in shown
    assert stackctl("plan", *edit).stdout.splitlines()[-1].endswith("would be lost.")
    assert losses(stackctl.apply(*edit)) == {"bucket", "queue"}
    assert losses(stackctl.delete("s", "--dry-run")) == {"queue"}


def test_a_terminal_asks_for_the_name_of_the_stack(stackctl, cloud):
    stackctl.apply(graph("shop", role(), queue()))
    for answer, status, left in (("y", 1, ["jobs"]), ("shop", 0, [])):
        terminal = Terminal(stackctl, "apply", graph("shop", role()))
        terminal.answer("type the stack's name", answer)
        terminal.wait(status)
        assert queues(cloud) == left


def on_the_node(*nodes):
    for it in nodes:
        it["template"]["metadata"]["annotations"] = {"stackctl.dev/data-loss": "refuse"}
    return (graph("s", *nodes),)


def on_the_stack(*nodes):
    return (guarded(graph("s", *nodes)),)


def on_the_definition(*nodes):
    kind = definition("Shop", {"text": "string"}, *nodes, annotations=REFUSE)
    return kind, manifest("kro.run/v1alpha1/Shop", "s", spec={})


def by_the_flag(*nodes):
    return graph("s", *nodes), *GUARD


@pytest.mark.parametrize("guard", [on_the_node, on_the_stack, on_the_definition, by_the_flag])
def test_the_guard_refuses_before_any_write_unless_there_is_consent(stackctl, cloud, guard):
    stackctl.apply(*guard(role(), queue()))
    removed = guard(role(description="edited"))
    renamed = (*guard(role(), queue(queueName="tasks")), "--allow-replace", "queue")
    for edit in (removed, renamed, (*removed, "--allow-data-loss", "role")):
        assert_refused(stackctl.apply(*edit, status=1), "--allow-data-loss queue")
    assert queues(cloud) == ["jobs"]

    stackctl.apply(*renamed, "--allow-data-loss", "queue")
    assert queues(cloud) == ["tasks"]
    stackctl.delete("s")
    assert queues(cloud) == []


def test_the_edit_that_loses_data_can_turn_the_guard_on_but_not_off(stackctl, cloud):
    stackctl.apply(graph("s", role(), queue()))
    assert_refused(stackctl.apply(guarded(graph("s", role())), status=1), "destroy its data")
    stackctl.apply(guarded(graph("s", role(), queue())))
    assert_refused(stackctl.apply(graph("s", role()), status=1), "destroy its data")
    stackctl.apply(guarded(graph("s", role()), **{"allow-data-loss": "queue"}))
    assert queues(cloud) == []


def test_a_node_is_an_exception_to_the_stack_but_not_to_the_flag(stackctl, cloud):
    stackctl.apply(guarded(graph("s", role(), queue(annotations={"data-loss": "allow"}))))
    assert_refused(stackctl.apply(guarded(graph("s", role())), *GUARD, status=1))
    stackctl.apply(guarded(graph("s", role())))
    assert queues(cloud) == []


def test_a_slip_in_a_setting_does_not_empty_a_collection(stackctl, cloud):
    each = node(
        "q", "sqs/Queue", {"queueName": "${it}"}, name="${it}", forEach=[{"it": "${params.all}"}]
    )
    stack = guarded(graph("s", each, params={"all": ["jobs", "mail"]}))
    stackctl.apply(stack)
    assert_refused(stackctl.apply(stack, "--set", "all=[jbos, mail]", status=1), "q[jobs]")
    assert queues(cloud) == ["jobs", "mail"]


def test_an_emptied_file_gets_a_warning(stackctl, cloud):
    stackctl.write("all/role.yaml", role()["template"])
    stackctl.write("all/queue.yaml", queue()["template"])
    stackctl.apply("-f", "all", "--name", "s")
    stackctl.write("all/queue.yaml", "")
    refused = stackctl.apply("-f", "all", "--name", "s", *GUARD, status=1)
    assert_refused(refused, "all/queue.yaml holds no manifest", "destroy its data")


def test_a_rollback_and_a_saved_plan_keep_to_the_guard(stackctl, cloud):
    stackctl.apply(graph("s", role()))
    stackctl.apply(graph("s", role(), queue()))
    assert_refused(stackctl("rollback", "s", "--yes", *GUARD, status=1), "destroy its data")
    edit = (graph("s", role()), *GUARD, "--out", "s.plan")
    stackctl.plan(*edit, status=1)
    assert not (stackctl.folder / "s.plan").exists()
    stackctl.plan(*edit, "--allow-data-loss", "queue")
    stackctl.apply("--plan", "s.plan")
    assert queues(cloud) == []


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (guarded(graph("s", queue()), **{"allow-data-loss": "*"}), "name each node"),
        (graph("s", queue(annotations={"allow-data-loss": "queue"})), "belongs on the stack"),
        (graph("s", queue(annotations={"data-loss": "refuze"})), 'did you mean "refuse"'),
        (definition("A", {"a": "string"}, queue(), annotations={"data-loss": "no"}), "not one of"),
    ],
)
def test_a_slip_in_the_guard_is_an_error(stackctl, document, words):
    assert words in stackctl("validate", document, status=1).stderr


def test_init_import_and_install_turn_the_guard_on(stackctl, cloud):
    stackctl("init")
    cloud.client("sqs").create_queue(QueueName="jobs")
    for text in (
        (stackctl.folder / "stack.yaml").read_text(),
        stackctl("import", "Queue/jobs").stdout,
    ):
        assert yaml.safe_load(text)["metadata"]["annotations"] == {
            "stackctl.dev/data-loss": "refuse"
        }
    assert "--data-loss=refuse" in stackctl("install", *GUARD).stdout
