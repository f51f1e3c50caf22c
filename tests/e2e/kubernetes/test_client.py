"""How the command line finds a cluster and signs in to it."""

import base64
import json
import sys

import pytest

from support.cluster import ADMIN, READER, kubeconfig_for
from support.manifests import graph
from support.objects import CONFIG_MAP, config_map, external, item

PLUGIN = """
import json, os, pathlib, sys
calls = pathlib.Path(os.environ["CALLS"])
with calls.open("a") as log:
    print(os.environ["KUBERNETES_EXEC_INFO"], file=log)
token = sys.argv[len(calls.read_text().splitlines())]
print(json.dumps({"kind": "ExecCredential", "status": {"token": token}}))
"""


def stack():
    return graph("site", item("settings", config_map("settings")))


def address(cluster):
    return {"server": cluster.url, "certificate-authority-data": cluster.eks_endpoint[1]}


def configure(stackctl, cluster, user):
    stackctl.environment["KUBECONFIG"] = stackctl.write("config", kubeconfig_for(cluster, user))


def test_files_are_merged_and_a_context_is_chosen(stackctl, kube, cluster):
    stackctl.write("keys/client.crt", (cluster.folder / "client.crt").read_text())
    key = base64.b64encode((cluster.folder / "client.key").read_bytes()).decode()
    certified = {"client-certificate": "client.crt", "client-key-data": key}
    first = {
        "current-context": "stranger",
        "users": [{"name": "certified", "user": certified}],
        "contexts": [
            {"name": "stranger", "context": {"cluster": "test", "user": "test"}},
            {"name": "certified", "context": {"cluster": "test", "user": "certified"}},
        ],
    }
    second = kubeconfig_for(address(cluster), {"token": "wrong"})
    second["users"].append({"name": "certified", "user": {"token": "shadowed"}})
    files = [stackctl.write("keys/first", first), "missing", stackctl.write("second", second)]
    stackctl.environment["KUBECONFIG"] = ":".join(files)

    assert "rejected our credentials" in stackctl.plan(stack(), status=1).text
    assert (
        'did you mean \\"certified' in stackctl.plan("--context=certifed", stack(), status=1).text
    )
    stackctl.apply("--context=certified", "-n", kube.name, stack())
    assert kube.get(CONFIG_MAP, "settings")


def test_a_plugin_is_asked_once_and_again_when_its_token_is_rejected(stackctl, kube, cluster):
    calls = stackctl.folder / "calls"
    plugin = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "command": sys.executable,
        "args": [stackctl.write("plugin.py", PLUGIN), "expired", ADMIN],
        "env": [{"name": "CALLS", "value": str(calls)}],
        "provideClusterInfo": True,
    }
    configure(stackctl, address(cluster), {"exec": plugin})
    stackctl.apply("-n", kube.name, stack())

    requests = [json.loads(line) for line in calls.read_text().splitlines()]
    assert [it["spec"]["cluster"]["server"] for it in requests] == [cluster.url] * 2


@pytest.mark.parametrize(
    ("settings", "user", "complaint"),
    [
        ({"certificate-authority-data": None}, {"token": ADMIN}, "certificate"),
        ({"server": "cluster.example"}, {}, "not an http(s) URL"),
        ({}, {"tokenFile": "absent"}, "absent"),
        ({}, {"exec": {"command": "absent", "installHint": "get it here"}}, "get it here"),
        ({}, {"auth-provider": {"name": "oidc"}}, "exec plugin"),
        ({}, {"token": ADMIN, "as": READER}, f'User \\"{READER}\\" cannot get'),
    ],
)
def test_a_bad_configuration_is_explained(stackctl, kube, cluster, settings, user, complaint):
    configure(stackctl, address(cluster) | settings, user)
    assert complaint in stackctl.apply("-n", kube.name, stack(), status=1).text
    assert not kube.get(CONFIG_MAP, "settings")


def test_no_configuration_is_explained(stackctl):
    assert "no Kubernetes cluster is configured" in stackctl.plan(stack(), status=1).text


def test_a_selector_reads_every_page(stackctl, kube):
    for number in range(260):
        labels = {"shelf": "low" if number else "top"}
        kube.put(config_map(f"book-{number}", metadata={"labels": labels}))
    selector = {"matchExpressions": [{"key": "shelf", "operator": "NotIn", "values": ["top"]}]}
    books = external("books", CONFIG_MAP, namespace=kube.name, selector=selector)
    applied = stackctl.apply(graph("count", books, outputs={"books": "${size(books)}"}))
    assert applied.outputs == {"books": 259}


def test_the_clusters_schemas_catch_a_mistake_before_any_write(stackctl, kube):
    copy = config_map("copy", {"name": "${settings.metadata.nmae}"})
    mistaken = graph("site", item("settings", config_map("settings")), item("copy", copy))
    assert "nmae" in stackctl.apply("-n", kube.name, mistaken, status=1).text
    assert not kube.names(CONFIG_MAP)
