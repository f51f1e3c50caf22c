"""What the controller carries from one pass over a stack to the next, and what it leaves behind."""

import pytest

from support import nodes
from support.checks import SHORT_WINDOW
from support.controller import HOME
from support.manifests import graph
from support.objects import (
    CONFIG_MAP,
    DEFINITION,
    GRAPH,
    SECRET,
    config_map,
    definition,
    item,
    manifest,
)

FLAGS = ("--aws-namespaces=*", *SHORT_WINDOW)
NOTE = "kro.run/v1alpha1/Note"


def sent(cloud, operation):
    return [it for it in cloud.calls if it.operation == operation]


def events(kube):
    listed = kube.cluster.request("GET", kube.cluster.path("v1/Event", None, kube.name))
    return [(it["type"], it["reason"], it["message"]) for it in listed["items"]]


def stir(controller, kube, name, times):
    """Has the controller pass over the stack, and gives the states that it showed."""
    states = set()
    for number in range(times):
        passes = controller.metric("stackctl_reconciles_total")
        kube.patch(GRAPH, name, {"metadata": {"labels": {"stirred": str(number)}}})
        controller.wait_for(
            lambda it=passes: controller.metric("stackctl_reconciles_total") > it, "a pass"
        )
        states.add(kube.get(GRAPH, name)["status"]["state"])
    return states


@pytest.mark.parametrize("code", ["BucketAlreadyExists", "InvalidBucketName", "NoSuchBucket"])
def test_a_create_that_is_refused_for_good_is_an_error(cloud, start_controller, kube, code):
    cloud.faults.fail("CreateBucket", code, "AWS says no", status=409)
    controller = start_controller(*FLAGS)
    kube.put(graph("site", nodes.bucket()))
    controller.wait_for(
        lambda: kube.get(GRAPH, "site").get("status", {}).get("state") == "ERROR", "ERROR"
    )
    controller.wait_for_ready(kube, GRAPH, "site", "False", "AWS says no")

    assert stir(controller, kube, "site", 25) == {"ERROR"}
    tries = sent(cloud, "CreateBucket")
    assert len([it for it in tries if it.start < tries[0].start + 25]) <= 12
    assert {(kind, reason) for kind, reason, _ in events(kube)} == {("Warning", "Failed")}

    cloud.faults.clear()
    kube.kubectl("annotate", "rg", "site", "example.com/again=1")
    controller.wait_for_ready(kube, GRAPH, "site")
    assert cloud.census() == {"Bucket": 1}


def test_a_failed_upgrade_shows_its_reason_even_after_a_restart(cloud, start_controller, kube):
    def platform(version):
        return graph("eks", *nodes.network(), nodes.role(), nodes.cluster(version=version))

    controller = start_controller(*FLAGS)
    kube.put(platform("1.32"))
    controller.wait_for_ready(kube, GRAPH, "eks")
    cloud.eks_shows_updates = False
    cloud.eks_update_errors = ["The subnets have no free addresses"]
    cloud.slow("Cluster", ready=4)
    kube.put(platform("1.33"))
    controller.wait_for_ready(kube, GRAPH, "eks", "False", "it is being updated")
    controller.stop()

    controller = start_controller(*FLAGS)
    controller.wait_for_ready(kube, GRAPH, "eks", "False", "no free addresses")
    assert stir(controller, kube, "eks", 5) == {"ERROR"}
    assert len(sent(cloud, "UpdateClusterVersion")) == 1
    assert not [it for it in events(kube) if "update cluster" in it[2]]

    kube.kubectl("annotate", "rg", "eks", "example.com/again=1")
    controller.wait_for_ready(kube, GRAPH, "eks")
    assert cloud.client("eks").describe_cluster(name="main")["cluster"]["version"] == "1.33"
    controller.wait_for(lambda: ("Normal", "Applied", "update cluster") in events(kube), "an Event")


def serve_notes(controller, kube):
    page = config_map("${schema.metadata.name}", {"text": "${schema.spec.text}"})
    kube.put(definition("Note", {"text": "string"}, item("page", page)))
    controller.wait_for_ready(kube, DEFINITION, "note")


def test_only_an_instance_that_retains_something_leaves_a_secret(start_controller, kube, cluster):
    controller = start_controller()
    serve_notes(controller, kube)
    for name, policy in (("plain", "delete"), ("kept", "retain")):
        kube.put(manifest(NOTE, name, annotations={"deletion-policy": policy}, spec={"text": "a"}))
        controller.wait_for_ready(kube, NOTE, name)
        kube.kubectl("delete", "notes.kro.run", name)

    assert kube.names(CONFIG_MAP) == ["kept"]
    (left,) = cluster.home.names(SECRET)
    assert "note-kept" in left


def test_the_controller_keeps_revisions(start_controller, kube, stackctl):
    controller = start_controller()
    serve_notes(controller, kube)
    where = ("memo", "-n", kube.name, "--state", f"kube://{HOME}")
    for text in ("one", "two"):
        kube.put(manifest(NOTE, "memo", spec={"text": text}))
        controller.wait_for_ready(kube, NOTE, "memo")
    kube.delete(CONFIG_MAP, "memo")
    controller.wait_for(lambda: kube.get(CONFIG_MAP, "memo"), "the repair")
    controller.wait_until_idle()

    revisions = stackctl("history", *where, "-o", "json").json["revisions"]
    assert [(it["revision"], it["by"], it["result"]) for it in revisions] == [
        (1, "the controller", "converged"),
        (2, "the controller", "converged"),
    ]
    assert "definition note" in stackctl("rollback", *where, "--yes", status=1).stderr
