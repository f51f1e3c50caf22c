"""The stricter of the stored and the given policy holds, whether or not a run reaches the node."""

import shutil

import pytest

from support.checks import assert_refused, assert_settled, queues
from support.manifests import graph, node
from support.nodes import queue, role

RETAIN = {"deletion-policy": "retain"}
PROTECT = {"protect": "true"}
NEVER = {"replace-policy": "never"}
either_policy = pytest.mark.parametrize("policy", [RETAIN, PROTECT], ids=["retain", "protect"])


def annotated(document, annotations):
    named = {f"stackctl.dev/{key}": value for key, value in annotations.items()}
    return document | {"metadata": document["metadata"] | {"annotations": named}}


def status_under(policy):
    return 1 if policy is PROTECT else 0


@either_policy
def test_a_delete_honours_a_policy_that_is_only_in_its_file(stackctl, cloud, policy):
    stackctl.apply(graph("s", queue()))
    stackctl.delete(graph("s", queue(annotations=policy)), status=status_under(policy))
    assert queues(cloud) == ["jobs"]


@either_policy
def test_a_policy_is_stored_though_the_apply_never_reaches_its_node(stackctl, cloud, policy):
    def stack(description, **options):
        tags = {"role": "${role.spec.description}"}
        return graph("s", role(description=description), queue(tags=tags, **options))

    stackctl.apply(stack("one"))
    cloud.faults.fail("UpdateRole", "AccessDenied", "no", status=403)
    failed = stackctl.apply(stack("two", annotations=policy), status=1)
    assert failed.change("queue")["state"] == "blocked"
    stackctl.delete("s", status=status_under(policy))
    assert queues(cloud) == ["jobs"]


@either_policy
def test_a_policy_holds_in_the_edit_that_skips_its_node(stackctl, cloud, policy):
    stackctl.apply(graph("s", queue()))
    skipped = queue(annotations=policy, includeWhen=["${false}"])
    stackctl.apply(graph("s", skipped), status=status_under(policy))
    assert queues(cloud) == ["jobs"]


@either_policy
def test_a_new_default_covers_a_node_that_the_same_edit_removes(stackctl, cloud, policy):
    stackctl.apply(graph("s", role(), queue()))
    stackctl.apply(annotated(graph("s", role()), policy), status=status_under(policy))
    assert queues(cloud) == ["jobs"]


def test_an_exception_to_the_default_outlasts_its_node(stackctl, cloud):
    scratch = queue(annotations={"protect": "false"})
    stackctl.apply(annotated(graph("s", role(), scratch), PROTECT))
    stackctl.apply(annotated(graph("s", role()), PROTECT))
    assert queues(cloud) == []


@pytest.mark.parametrize("policy", [RETAIN, PROTECT, NEVER], ids=["retain", "protect", "never"])
def test_a_changed_policy_is_a_change(stackctl, cloud, policy):
    stackctl.apply(graph("s", queue()))
    for word, stack in (
        ("gains", graph("s", queue(annotations=policy))),
        ("loses", graph("s", queue())),
    ):
        change = stackctl.plan(stack, "--detailed-exitcode", status=2).change("queue")
        assert (change["action"], change["reason"]) == ("update", "policy")
        assert change["detail"].startswith(f"{word} {next(iter(policy))}")
        assert stackctl.apply(stack).writes == []
        assert_settled(stackctl, stack)
    stackctl.delete("s")
    assert queues(cloud) == []


@pytest.mark.parametrize("policy", [PROTECT, NEVER], ids=["protect", "never"])
def test_the_edit_that_replaces_cannot_lift_a_policy(stackctl, cloud, policy):
    stackctl.apply(graph("s", queue(annotations=policy)))
    renamed = (graph("s", queue(queueName="tasks")), "--allow-replace", "queue")
    assert_refused(stackctl.apply(*renamed, status=1), "still protected", "first apply")
    stackctl.apply(graph("s", queue()))
    stackctl.apply(*renamed)
    assert queues(cloud) == ["tasks"]


def test_a_rollback_meets_the_policy_of_today(stackctl, cloud):
    allow = {"replace-policy": "allow"}
    stackctl.apply(graph("s", queue(annotations=allow)))
    stackctl.apply(graph("s", queue(queueName="tasks", annotations=allow)))
    stackctl.apply(graph("s", queue(queueName="tasks", annotations=NEVER)))
    assert_refused(stackctl("rollback", "s", "1", "--yes", status=1), "still protected")
    assert queues(cloud) == ["tasks"]


def as_item(name):
    spec = {"queueName": "${it}"}
    each = node(
        "q", "sqs/Queue", spec, name="${it}", annotations=NEVER, forEach=[{"it": "${params.all}"}]
    )
    return (graph("s", each, params={"all": [name]}),)


def as_plain_manifest(name):
    plain = node(name, "sqs/Queue", {"queueName": name}, annotations=NEVER)["template"]
    return (plain, "--name", "s")


@pytest.mark.parametrize("form", [as_item, as_plain_manifest])
def test_never_refuses_a_rename_that_changes_the_node_too(stackctl, cloud, form):
    stackctl.apply(*form("jobs"))
    refused = stackctl.apply(*form("tasks"), "--allow-replace", "*", status=1)
    assert_refused(refused, "protected from replacement")
    assert queues(cloud) == ["jobs"]


def test_never_lets_a_node_be_removed(stackctl, cloud):
    stackctl.apply(graph("s", role(), queue(annotations=NEVER)))
    stackctl.apply(graph("s", role()))
    assert queues(cloud) == []


def test_a_live_mark_holds_over_an_older_backup(stackctl, cloud):
    state = stackctl.folder / ".stackctl"
    stackctl.apply(graph("s", queue()))
    shutil.copytree(state, stackctl.scratch / "backup")
    stackctl.delete("s", "--retain-all")
    shutil.rmtree(state)
    shutil.copytree(stackctl.scratch / "backup", state)
    assert stackctl.delete("s").actions == {"queue": "retain"}
    assert cloud.census() == {"Queue": 1}
