"""An object that another stack reads is not deleted."""

import pytest

from support.checks import assert_refused
from support.manifests import graph
from support.nodes import role, table
from support.objects import CONFIG_MAP, config_map, external, item

OWNER = graph("a", role(), table())
WITHOUT_TABLE = graph("a", role())
IDLE = graph("b", role(name="other"))
either_reader = pytest.mark.parametrize(
    "reader",
    [
        graph("b", table(annotations={"read-only": "true"})),
        graph("b", external("table", "dynamodb.services.k8s.aws/v1alpha1/Table", name="orders")),
    ],
    ids=["read-only", "externalRef"],
)
either_order = pytest.mark.parametrize("order", [1, -1], ids=["owner first", "reader first"])


def tables(cloud):
    return cloud.client("dynamodb").list_tables()["TableNames"]


@either_reader
def test_its_stack_is_not_deleted(stackctl, cloud, reader):
    stackctl.apply(OWNER)
    stackctl.apply(reader)
    assert_refused(stackctl.delete("a", status=1), 'stack default/b reads Table \\"orders\\"')
    assert tables(cloud) == ["orders"]
    stackctl.apply(IDLE)
    stackctl.delete("a")
    assert tables(cloud) == []


@either_reader
def test_it_is_retained_when_its_node_goes(stackctl, cloud, reader):
    stackctl.apply(OWNER)
    stackctl.apply(reader)
    change = stackctl.apply(WITHOUT_TABLE).change("table")
    assert (change["action"], change["detail"]) == ("retain", "read by stack default/b")
    stackctl.delete("a")
    assert tables(cloud) == ["orders"]


@either_reader
@either_order
def test_stacks_that_are_given_together_count_by_their_plans(stackctl, cloud, reader, order):
    stackctl.apply(OWNER)
    stackctl.apply(*(WITHOUT_TABLE, reader)[::order])
    assert tables(cloud) == ["orders"]
    stackctl.apply(OWNER)
    stackctl.apply(*(WITHOUT_TABLE, IDLE)[::order])
    assert tables(cloud) == []

    stackctl.apply(OWNER)
    stackctl.apply(reader)
    stackctl.delete(*("a", "b")[::order])
    assert cloud.census() == {}


@either_reader
def test_it_is_kept_wherever_it_has_moved_since(stackctl, cloud, reader):
    stackctl.apply(OWNER)
    stackctl.apply(reader)
    stackctl.apply(WITHOUT_TABLE, graph("second", table()))
    stackctl.apply(graph("second", role(name="left")), graph("third", table()))
    assert_refused(stackctl.delete("third", status=1), "stack default/b reads Table")
    assert tables(cloud) == ["orders"]
    stackctl.delete("third", "b")
    assert tables(cloud) == []


def test_a_kubernetes_object_is_kept_too(stackctl, kube):
    stackctl.apply(graph("a", item("settings", config_map("settings"))), "-n", kube.name)
    stackctl.apply(graph("b", external("theirs", CONFIG_MAP, name="settings")), "-n", kube.name)
    assert "reads ConfigMap" in stackctl.delete("a", "-n", kube.name, status=1).text
    assert kube.names(CONFIG_MAP) == ["settings"]


def test_its_own_stack_may_go_on_reading_it(stackctl, cloud):
    stackctl.apply(OWNER)
    reader = external("theirs", "dynamodb.services.k8s.aws/v1alpha1/Table", name="orders")
    assert stackctl.apply(graph("a", role(), reader)).change("table")["action"] == "retain"
    assert tables(cloud) == ["orders"]
