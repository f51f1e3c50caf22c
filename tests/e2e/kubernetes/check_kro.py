"""`make test-kro`: kro's own examples give the same children from the command line, from the
controller and from kro, whose instances the controller then takes over and hands back."""

import os
import subprocess
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import yaml

from support.binary import ROOT
from support.cluster import ApiError
from support.controller import clear, condition, install
from support.objects import DEFINITION, DEPLOYMENT, JOB, RBAC, uid_of, with_outputs
from support.waiting import wait_until

EXAMPLES = ROOT / os.environ["CORPUS"] / "kro/kubernetes"
FOLDERS = sorted({path.parent for path in EXAMPLES.rglob("*.yaml")})
KINDS = [
    *(
        f"v1/{it}"
        for it in ("ConfigMap", "Namespace", "ResourceQuota", "Service", "ServiceAccount")
    ),
    *(f"networking.k8s.io/v1/{it}" for it in ("Ingress", "NetworkPolicy")),
    *(f"{RBAC}/v1/{it}" for it in ("ClusterRole", "ClusterRoleBinding")),
    DEPLOYMENT,
    JOB,
]
BOOKKEEPING = ("kro.run/", "stackctl.dev/", "applyset.kubernetes.io/", "kubernetes.io/managed-by")
OWN_TO_EACH_OBJECT = {
    *("uid", "resourceVersion", "creationTimestamp", "generation", "managedFields", "status"),
    *("clusterIP", "clusterIPs", "controller-uid", "batch.kubernetes.io/controller-uid"),
    *("job-name", "batch.kubernetes.io/job-name"),  # the server gives them to a Job with no labels
}
NOW = "2026-01-01T00:00:00Z"
JOB_DONE = {
    "startTime": NOW,
    "completionTime": NOW,
    "conditions": [{"type": it, "status": "True"} for it in ("SuccessCriteriaMet", "Complete")],
}


def comparable(value):
    if isinstance(value, list):
        return [comparable(it) for it in value]
    if not isinstance(value, dict):
        return value
    if value.get("name") == "RANDOM_SEEDED_STRING":  # seeded by the instance's UID
        return len(value["value"])
    kept = {
        key: comparable(it)
        for key, it in value.items()
        if key not in OWN_TO_EACH_OBJECT and not any(part in key for part in BOOKKEEPING)
    }
    return {key: it for key, it in kept.items() if it or key not in ("labels", "annotations")}


def objects_in(cluster):
    return {
        f"{kind} {it['metadata'].get('namespace')}/{it['metadata']['name']}": it
        for kind in KINDS
        for it in cluster.request("GET", cluster.path(kind))["items"]
    }


def finish_workloads(cluster):
    for kind in (DEPLOYMENT, JOB):
        for it in cluster.request("GET", cluster.path(kind))["items"]:
            count = it["spec"].get("replicas")
            running = dict.fromkeys(("replicas", "readyReplicas", "availableReplicas"), count)
            path = cluster.path(kind, it["metadata"]["name"], it["metadata"]["namespace"])
            if not it["status"]:
                patch = {"status": JOB_DONE if kind == JOB else running}
                cluster.request("PATCH", f"{path}/status", patch, "application/merge-patch+json")
            # kro deletes a Job without its pods, which waits for the garbage collector.
            if it["metadata"].get("finalizers") == ["orphan"]:
                patch = {"metadata": {"finalizers": None}}
                cluster.request("PATCH", path, patch, "application/merge-patch+json")


@pytest.fixture
def workloads_run(cluster):
    stopped = threading.Event()

    def run():
        while not stopped.wait(0.2):
            with suppress(ApiError):  # deleted meanwhile
                finish_workloads(cluster)

    thread = threading.Thread(target=run)
    thread.start()
    yield
    stopped.set()
    thread.join()


@contextmanager
def kro_running(cluster):
    listeners = [f"--{it}-bind-address=127.0.0.1:0" for it in ("metrics", "health-probe", "pprof")]
    with (cluster.folder / "kro.log").open("a") as log:
        process = subprocess.Popen(
            [Path(os.environ["KRO"]).resolve(), *listeners],
            env={"KUBECONFIG": str(cluster.kubeconfig())},
            stdout=log,
            stderr=log,
        )
    try:
        yield
    finally:
        process.kill()
        process.wait()


def serve(cluster, definitions, instance):
    """Returns the instance once it is ready."""
    for it in definitions:
        cluster.kubectl("apply", it)
        path = cluster.path(DEFINITION, it["metadata"]["name"])
        wait_until(
            lambda at=path: condition(cluster.request("GET", at)).get("status") == "True", path
        )
    cluster.kubectl("apply", instance)
    return wait_for_instance(cluster, instance)


def instances_of(cluster, definitions):
    """Nested ones too, by their paths."""
    found = {}
    for schema in (it["spec"]["schema"] for it in definitions):
        kind = f"{schema.get('group', 'kro.run')}/{schema['apiVersion']}/{schema['kind']}"
        for it in cluster.request("GET", cluster.path(kind))["items"]:
            metadata = it["metadata"]
            found[cluster.path(kind, metadata["name"], metadata.get("namespace"))] = it
    return found


@contextmanager
def back_under_kro(cluster, definitions):
    """Enters once kro has reconciled each instance, and so has put its conditions back."""
    for path in instances_of(cluster, definitions):
        patch = {"status": {"conditions": None}}
        cluster.request("PATCH", f"{path}/status", patch, "application/merge-patch+json")

    def are_ready():
        stored = instances_of(cluster, definitions).values()
        return all(condition(it).get("status") == "True" for it in stored)

    with kro_running(cluster):
        wait_until(are_ready, "kro")
        yield


def without_managers(children):
    unstable = {"managedFields": None, "resourceVersion": None}
    return {name: it | {"metadata": it["metadata"] | unstable} for name, it in children.items()}


def verdicts(cluster):
    """Each definition's Ready condition, once the controller at work has written them all."""

    def check():
        stored = cluster.request("GET", cluster.path(DEFINITION))["items"]
        found = {it["metadata"]["name"]: condition(it) for it in stored if "status" in it}
        settled = [it for it in found.values() if it.get("status") in ("True", "False")]
        return len(settled) == len(stored) and found

    return wait_until(check, "a verdict on each definition")


def wait_for_instance(cluster, instance):
    kind = f"{instance['apiVersion']}/{instance['kind']}"
    path = cluster.path(kind, instance["metadata"]["name"], "default")

    def check():
        stored = cluster.request("GET", path)
        return condition(stored).get("status") == "True" and stored

    return wait_until(check, path)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda it: it.name)
@pytest.mark.usefixtures("kube", "namespace_controller", "workloads_run")
def test_the_same_children(stackctl, cluster, start_controller, folder):
    documents = [yaml.safe_load(path.read_text()) for path in sorted(folder.glob("*.yaml"))]
    definitions = [it for it in documents if it["kind"] == "ResourceGraphDefinition"]
    (instance,) = (it for it in documents if it not in definitions)
    install(cluster, stackctl)
    before = objects_in(cluster)

    def children():
        return {name: it for name, it in objects_in(cluster).items() if name not in before}

    def all_children():
        """An instance is ready before the instances nested in it are."""
        wait_until(lambda: children().keys() >= from_command_line.keys(), "every child")
        return children()

    stackctl.apply("-f", folder)
    from_command_line = comparable(children())
    assert from_command_line or not definitions[0]["spec"]["resources"]
    stackctl.delete("-f", folder)
    assert children() == {}

    controller = start_controller()
    serve(cluster, definitions, instance)
    assert comparable(all_children()) == from_command_line
    cluster.kubectl("delete", instance)
    assert children() == {}
    controller.stop()
    clear(cluster)

    with kro_running(cluster):
        under_kro = serve(cluster, definitions, instance)
        all_children()
    finish_workloads(cluster)
    from_kro = children()
    assert comparable(from_kro) == from_command_line

    def take_over(*flags):
        controller = start_controller(*flags)
        passes = 'stackctl_reconciles_total{state="ACTIVE"}'
        controller.wait_for(lambda: controller.metric(passes) >= len(definitions), "each instance")
        controller.wait_until_idle()
        return controller

    take_over("--as-kro").stop()
    assert children() == from_kro
    with back_under_kro(cluster, definitions):
        assert children() == from_kro

    controller = take_over()
    taken = wait_for_instance(cluster, instance)
    assert taken["metadata"]["finalizers"] == ["stackctl.dev/finalizer"]
    assert taken["status"].keys() >= under_kro["status"].keys()
    for name, it in children().items():
        assert (uid_of(it), it.get("spec")) == (uid_of(from_kro[name]), from_kro[name].get("spec"))
        assert "stackctl.dev/holder" in it["metadata"]["annotations"], name
        assert "kro.run/applyset" not in [
            entry["manager"] for entry in it["metadata"]["managedFields"]
        ]
    assert comparable(children()) == from_command_line

    controller.stop()
    take_over("--as-kro").stop()
    converted = children()
    with back_under_kro(cluster, definitions):
        # The conversion patched the label managed-by, of which kro now becomes a manager again.
        assert without_managers(children()) == without_managers(converted)
        cluster.kubectl("delete", instance)
    assert children() == {}


@pytest.mark.usefixtures("kube")
def test_kro_takes_back_each_crd(stackctl, cluster, start_controller):
    """It refuses one that has a field which it would not write, or would give another type."""
    install(cluster, stackctl)
    crds = EXAMPLES.parents[1] / "ack/crds"
    cluster.kubectl("apply", "--server-side", "-f", crds)
    cluster.kubectl("wait", "--for=condition=Established", "crd", "--all")
    documents = [
        it
        for path in sorted(EXAMPLES.parent.rglob("*.yaml"))
        if "kind: ResourceGraphDefinition" in path.read_text()
        for it in yaml.safe_load_all(path.read_text())
        if it and it["kind"] == "ResourceGraphDefinition"
    ]
    for number, it in enumerate([*documents, with_outputs()]):
        it["metadata"] = {"name": f"example-{number}"}
        it["spec"]["schema"]["group"] = f"example-{number}.kro.run"
        with suppress(ApiError):  # one of the examples is not valid
            cluster.request("POST", cluster.path(DEFINITION), it)

    controller = start_controller("--as-kro")
    controller.wait_until_idle()
    ours = verdicts(cluster)
    controller.stop()
    for name in ours:
        path = cluster.path(DEFINITION, name) + "/status"
        cluster.request("PATCH", path, {"status": None}, "application/merge-patch+json")
    with kro_running(cluster):
        theirs = verdicts(cluster)
    assert [it["message"] for it in theirs.values() if "breaking" in it["message"]] == []
    served = [name for name in ours if ours[name]["status"] == theirs[name]["status"] == "True"]
    assert f"example-{len(documents)}" in served
    assert len(served) > len(FOLDERS)
