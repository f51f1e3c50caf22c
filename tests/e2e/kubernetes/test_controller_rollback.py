"""`stackctl.dev/on-failure: rollback` in the controller."""

from support import nodes
from support.checks import SHORT_WINDOW
from support.controller import condition
from support.manifests import graph
from support.objects import (
    CONFIG_MAP,
    DEFINITION,
    GRAPH,
    config_map,
    definition,
    grant,
    item,
    manifest,
)

FLAGS = ("--aws-namespaces=*", *SHORT_WINDOW)


def revertible(*parts):
    stack = graph("s", *parts)
    stack["metadata"]["annotations"] = {"stackctl.dev/on-failure": "rollback"}
    return stack


def test_a_failed_edit_is_undone_and_stays_so_until_the_next(cloud, start_controller, kube):
    controller = start_controller(*FLAGS)
    kube.put(*grant("all", {"kind": "ServiceAccount", "name": "default"}, ["configmaps"]))
    kube.put(revertible(nodes.vpc(), item("map", config_map("map", {"a": "1"}))))
    controller.wait_for_ready(kube, GRAPH, "s")
    before = cloud.inventory()

    cloud.faults.fail("CreateRole", "ValidationError", "No more roles")
    late = nodes.role(annotations={"depends-on": "vpc,map,queue"})
    edited = (
        nodes.vpc(cidrBlocks=["10.1.0.0/16"]),
        item("map", config_map("map", {"a": "2"})),
        nodes.queue(),
    )
    kube.put(revertible(*edited, late))
    stored = controller.wait_for_ready(kube, GRAPH, "s", "False", "rolled back to")
    assert (stored["status"]["state"], condition(stored)["reason"]) == ("ERROR", "RolledBack")
    assert "No more roles" in condition(stored)["message"]
    assert cloud.inventory()["VPC"] == before["VPC"]
    assert cloud.census() == {"VPC": 1, "Queue": 1}
    assert kube.get(CONFIG_MAP, "map")["data"] == {"a": "1"}

    controller.stop()
    cloud.faults.clear()
    kube.patch(CONFIG_MAP, "map", {"data": {"a": "drifted"}})
    controller = start_controller(*FLAGS)
    controller.wait_for(lambda: kube.get(CONFIG_MAP, "map")["data"] == {"a": "1"}, "the repair")
    assert "Role" not in cloud.census()

    kube.put(revertible(*edited, nodes.role(description="again")))
    controller.wait_for_ready(kube, GRAPH, "s")
    assert cloud.census() == {"VPC": 1, "Queue": 1, "Role": 1}
    assert cloud.inventory()["VPC"] != before["VPC"]


def test_an_instance_returns_to_its_last_spec_with_its_secret(cloud, start_controller, kube):
    spec = {"delay": "string", "key": "string | sensitive=true"}
    queue = nodes.queue(delaySeconds="${schema.spec.delay}", tags={"key": "${schema.spec.key}"})
    note = item("map", config_map("map", {"delay": "${schema.spec.delay}"}))
    controller = start_controller(*FLAGS)
    kube.put(definition("Jobs", spec, queue, note, annotations={"on-failure": "rollback"}))
    controller.wait_for_ready(kube, DEFINITION, "jobs")
    kind = "kro.run/v1alpha1/Jobs"
    kube.put(manifest(kind, "a", spec={"delay": "1", "key": "open-sesame"}))
    controller.wait_for_ready(kube, kind, "a")
    cloud.faults.fail("SetQueueAttributes", "InvalidAttributeValue", "Too long")
    kube.put(manifest(kind, "a", spec={"delay": "2", "key": "open-sesame"}))
    stored = controller.wait_for_ready(kube, kind, "a", "False", "rolled back to")
    restored = kube.get(CONFIG_MAP, "map")
    assert restored["data"] == {"delay": "1"}
    assert restored["metadata"]["labels"]["kro.run/instance-id"] == stored["metadata"]["uid"]


def test_files_cannot_be_read_in_a_cluster(start_controller, kube):
    controller = start_controller()
    kube.put(graph("s", item("map", config_map("map", {"a": '${file.text("token")}'}))))
    controller.wait_for_ready(kube, GRAPH, "s", "False", "only on the command line")
