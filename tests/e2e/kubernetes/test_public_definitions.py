"""What public definitions write, and edits that kubectl can make."""

import pytest

from support.manifests import graph
from support.objects import (
    CONFIG_MAP,
    DEPLOYMENT,
    config_map,
    definition,
    deployment,
    item,
    manifest,
)


def instance(kind, **spec):
    return manifest(f"kro.run/v1alpha1/{kind}", "one", spec=spec)


def test_numbers_and_booleans_become_text(stackctl, kube):
    flags = "-p ${schema.spec.port} -v=${schema.spec.port > 1} -r ${double(schema.spec.port) / 1e3}"
    server = definition("Server", {"port": "integer"}, item("it", config_map("it", {"f": flags})))
    result = stackctl.apply(server, instance("Server", port=8080), "-n", kube.name)
    assert "the newest kro refuses ${schema.spec.port}" in result.stderr
    assert kube.get(CONFIG_MAP, "it")["data"] == {"f": "-p 8080 -v=true -r 8.08"}


def test_conditions_that_are_passed_on_are_ignored(stackctl, kube):
    status = {"conditions": "${web.status.conditions}"}
    web = definition("Web", {"x": "string"}, item("web", deployment("web")), status=status)
    result = stackctl.apply(web, instance("Web"), "-n", kube.name)
    assert "status.conditions is ignored" in result.stderr
    assert kube.names(DEPLOYMENT) == ["web"]


def test_a_cluster_scoped_instance_gives_no_namespace(stackctl, cluster, kube):
    child = config_map(kube.name, metadata={"namespace": "${schema.spec.where}"})
    wide = definition("Wide", {"where": "string"}, item("it", child), scope="Cluster")
    result = stackctl.apply(wide, instance("Wide", where=""), status=1)
    assert "metadata.namespace is empty" in result.text
    assert kube.name not in cluster.kubectl("get", "configmaps", "-n", "default")


@pytest.mark.parametrize("maker", ["stackctl", "kubectl"])
def test_a_defaulted_member_of_a_union_goes(stackctl, kube, maker):
    def stack(strategy):
        web = deployment("web")
        web["spec"]["strategy"] = strategy
        return (graph("s", item("web", web)), "-n", kube.name)

    if maker == "kubectl":
        kube.kubectl("create", deployment("web"))
    stackctl.apply(*stack(None), "--adopt")
    change = stackctl.apply(*stack({"type": "Recreate"})).change("web")
    assert (change["action"], [it.get("drift") for it in change["fields"]]) == (
        "update",
        [None] * 2,
    )
    assert kube.get(DEPLOYMENT, "web")["spec"]["strategy"] == {"type": "Recreate"}
    assert stackctl.apply(*stack({"type": "Recreate"})).actions == {}
    stackctl.apply(*stack(None))
    assert kube.get(DEPLOYMENT, "web")["spec"]["strategy"]["type"] == "RollingUpdate"
