"""Deleting a container does not destroy what has to stay in it."""

import pytest

from support import nodes
from support.checks import listeners
from support.manifests import graph, node
from support.objects import CONFIG_MAP, CRD, config_map, crd, item, manifest

NAMESPACE = "v1/Namespace"
CLAIM = "v1/PersistentVolumeClaim"
KEPT = {"protect": "true", "deletion-policy": "retain"}


@pytest.fixture
def space(kube):
    """The name of a namespace that does not exist yet."""
    return f"{kube.name}-inner"


def claim(namespace, **options):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    return manifest(CLAIM, "data", metadata={"namespace": namespace}, spec=spec, **options)


def is_alive(cluster, kind, name):
    listed = cluster.request("GET", cluster.path(kind))["items"]
    return any(
        it["metadata"]["name"] == name and "deletionTimestamp" not in it["metadata"]
        for it in listed
    )


@pytest.mark.parametrize("owner", ["this stack", "another stack", "nobody"])
def test_a_namespace_is_retained_for_a_claim_in_it(stackctl, cluster, space, owner):
    stays = [item("other", config_map(space))]
    data = item("data", claim(space, annotations=KEPT))
    if owner == "this stack":
        stays.append(data)
    stackctl.apply(graph("a", item("space", manifest(NAMESPACE, space)), *stays))
    if owner == "another stack":
        stackctl.apply(graph("b", data))
    elif owner == "nobody":
        cluster.kubectl("apply", claim(space))

    change = stackctl.apply(graph("a", *stays), "--timeout=20s").change("space")
    assert change["action"] == "retain"
    assert change["detail"].startswith("it holds ")
    assert is_alive(cluster, NAMESPACE, space)


def test_a_definition_is_retained_for_an_object_of_its_kind(stackctl, cluster, kube):
    definition = crd(f"{kube.name}.test", "Widget")
    widget = item("widget", manifest(f"{kube.name}.test/v1/Widget", "one", annotations=KEPT))
    stackctl.apply(graph("a", item("kind", definition), widget), "-n", kube.name)
    left_out = item("kind", definition, includeWhen=["${false}"])
    result = stackctl.apply(graph("a", left_out, widget), "-n", kube.name)
    assert "retain" in {it["action"] for it in result.changes}
    assert is_alive(cluster, CRD, definition["metadata"]["name"])
    assert kube.names(f"{kube.name}.test/v1/Widget") == ["one"]


@pytest.mark.parametrize("order", [1, -1], ids=["container first", "contents first"])
@pytest.mark.usefixtures("namespace_controller")
@pytest.mark.slow
def test_a_namespace_goes_with_stacks_that_go_too(stackctl, cluster, space, order):
    inside = {"metadata": {"namespace": space}}
    own = item("own", config_map("own", **inside))
    stackctl.apply(graph("a", item("space", manifest(NAMESPACE, space)), own))
    stackctl.apply(graph("b", item("theirs", config_map("theirs", **inside))))
    cluster.kubectl("apply", config_map("an-operators", **inside))
    assert stackctl.delete("a", "--dry-run").actions == {"own": "delete", "space": "retain"}
    assert set(stackctl.delete(*("a", "b")[::order]).actions.values()) == {"delete"}
    assert not is_alive(cluster, NAMESPACE, space)
    assert cluster.request("GET", cluster.path(CONFIG_MAP, None, space))["items"] == []


def test_a_load_balancer_is_retained_for_the_listener_of_another_stack(stackctl, cloud):
    arn = stackctl.apply(graph("a", *nodes.balancer())).change("lb")["id"]
    stackctl.apply(graph("b", nodes.listener("web", 80, loadBalancerARN=arn)))
    assert set(stackctl.delete("a").actions.values()) == {"retain"}
    assert list(listeners(cloud)) == [80]


def test_a_cluster_is_retained_for_the_add_on_of_another_stack(stackctl, cloud):
    stackctl.apply(graph("a", *nodes.network(), nodes.role(), nodes.cluster()))
    stackctl.apply(graph("b", node("dns", "eks/Addon", {"clusterName": "main", "name": "coredns"})))
    assert "Addon" in stackctl.delete("a").change("cluster")["detail"]
    assert cloud.client("eks").list_addons(clusterName="main")["addons"] == ["coredns"]
