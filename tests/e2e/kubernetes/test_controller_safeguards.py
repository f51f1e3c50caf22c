"""What keeps the controller from losing data, and how a tenant gives consent."""

import pytest

from support import nodes
from support.checks import SHORT_WINDOW, queue_tags
from support.controller import condition
from support.manifests import graph
from support.objects import DEFINITION, GRAPH, definition, manifest

FLAGS = ("--aws-namespaces=*", *SHORT_WINDOW)


def test_a_refusal_advises_an_annotation_that_works(cloud, start_controller, kube):
    def refusal(name, saying):
        message = condition(controller.wait_for_ready(kube, GRAPH, name, "False", saying))[
            "message"
        ]
        assert "--" not in message

    cloud.client("sqs").create_queue(QueueName="jobs")
    controller = start_controller(*FLAGS)
    kube.put(graph("a", nodes.queue()))
    refusal("a", "stackctl.dev/adoption-policy: adopt-or-create on queue")
    kube.put(graph("a", nodes.queue(annotations={"adoption-policy": "adopt-or-create"})))
    controller.wait_for_ready(kube, GRAPH, "a")

    kube.put(graph("a", nodes.queue(queueName="tasks")))
    refusal("a", "stackctl.dev/replace-policy: allow on queue")
    kube.put(graph("a", nodes.queue(queueName="tasks", annotations={"replace-policy": "allow"})))
    controller.wait_for_ready(kube, GRAPH, "a")

    kube.put(graph("b", nodes.queue(queueName="tasks")))
    refusal("b", "stackctl.dev/take-over, set to any new value, on queue")
    kube.put(graph("b", nodes.queue(queueName="tasks", annotations={"take-over": "1"})))
    controller.wait_for_ready(kube, GRAPH, "b")
    assert cloud.census() == {"Queue": 1}


def suspend(document):
    document["metadata"]["annotations"] = {"kro.run/reconcile": "suspended"}
    return "suspended"


def spoil(document):
    document["spec"]["outputs"] = {"url": "${nowhere.status.queueURL}"}
    return "nowhere"


@pytest.mark.parametrize("halt", [suspend, spoil])
def test_a_policy_holds_though_no_pass_has_applied_it(cloud, start_controller, kube, halt):
    controller = start_controller(*FLAGS)
    kube.put(graph("a", nodes.role(), nodes.queue()))
    controller.wait_for_ready(kube, GRAPH, "a")
    edited = graph("a", nodes.role(), nodes.queue(annotations={"deletion-policy": "retain"}))
    saying = halt(edited)
    kube.put(edited)
    controller.wait_for_ready(kube, GRAPH, "a", "False", saying)
    kube.kubectl("delete", "rg", "a")
    assert cloud.census() == {"Queue": 1}


def test_retain_ends_a_delete_that_is_stuck(cloud, start_controller, kube):
    site = "kro.run/v1alpha1/Site"
    controller = start_controller(*FLAGS)
    kube.put(definition("Site", {"text": "string"}, nodes.bucket()))
    controller.wait_for_ready(kube, DEFINITION, "site")
    kube.put(manifest(site, "web", spec={}))
    controller.wait_for_ready(kube, site, "web")
    cloud.client("s3").put_object(Bucket="files", Key="index.html", Body=b"hello")

    kube.delete(site, "web")
    controller.wait_for_ready(kube, site, "web", "False", "not empty")
    kube.kubectl("annotate", "site", "web", "stackctl.dev/deletion-policy=retain")
    controller.wait_until_gone(kube, site, "web")
    assert cloud.client("s3").list_objects_v2(Bucket="files")["KeyCount"] == 1


@pytest.mark.parametrize("guard", ["flag", "definition"])
def test_a_definition_that_drops_a_node_needs_the_consent_of_each_instance(
    cloud, start_controller, kube, guard
):
    shop = "kro.run/v1alpha1/Shop"
    controller = start_controller(*FLAGS, *(["--data-loss=refuse"] if guard == "flag" else []))
    role = nodes.role(name="${schema.metadata.name}")
    queue = nodes.queue(queueName="${schema.metadata.name}")
    kube.put(definition("Shop", {"text": "string"}, role, queue))
    controller.wait_for_ready(kube, DEFINITION, "shop")
    for name in "ab":
        kube.put(manifest(shop, name, spec={}))
        controller.wait_for_ready(kube, shop, name)

    annotations = {"data-loss": "refuse"} if guard == "definition" else None
    kube.put(definition("Shop", {"text": "string"}, role, annotations=annotations))
    for name in "ab":
        controller.wait_for_ready(kube, shop, name, "False", "allow-data-loss: queue on the stack")
    assert cloud.census() == {"Role": 2, "Queue": 2}

    kube.kubectl("annotate", "shop", "a", "stackctl.dev/allow-data-loss=queue")
    controller.wait_for_ready(kube, shop, "a")
    assert cloud.census() == {"Role": 2, "Queue": 1}


def test_a_guard_that_is_only_annotated_on_a_definition_reaches_its_instances(
    cloud, start_controller, kube
):
    shop = "kro.run/v1alpha1/Shop"
    controller = start_controller(*FLAGS)
    queue = nodes.queue(includeWhen=["${schema.spec.queues}"])
    kube.put(definition("Shop", {"queues": "boolean"}, queue))
    controller.wait_for_ready(kube, DEFINITION, "shop")
    kube.put(manifest(shop, "a", spec={"queues": True}))
    controller.wait_for_ready(kube, shop, "a")

    controller.wait_until_idle()
    passes = controller.metric("stackctl_reconciles_total")
    kube.kubectl("annotate", "resourcegraphdefinition", "shop", "stackctl.dev/data-loss=refuse")
    controller.wait_for(lambda: controller.metric("stackctl_reconciles_total") > passes, "a pass")
    kube.put(manifest(shop, "a", spec={"queues": False}))
    controller.wait_for_ready(kube, shop, "a", "False", "destroy its data")
    assert cloud.census() == {"Queue": 1}


@pytest.mark.parametrize("is_retained", [False, True])
def test_a_tenant_takes_nothing_from_another_namespace_without_leave(
    cloud, start_controller, kube, new_namespace, is_retained
):
    other = new_namespace()
    controller = start_controller(*FLAGS)
    kube.put(graph("shop", nodes.queue(annotations={"deletion-policy": "retain"})))
    controller.wait_for_ready(kube, GRAPH, "shop")
    if is_retained:
        kube.kubectl("delete", "rg", "shop")

    grab = graph("shop", nodes.queue(annotations={"take-over": "1"}))
    other.put(grab)
    controller.wait_for_ready(other, GRAPH, "shop", "False", f"take-from: {kube.name}")
    other.kubectl("delete", "rg", "shop")
    assert queue_tags(cloud, "jobs")["stackctl.dev/stack"] == f"{kube.name}/shop"

    other.put(grab)
    controller.wait_for_ready(other, GRAPH, "shop", "False", "an administrator")
    other.kubectl("annotate", "namespace", other.name, f"stackctl.dev/take-from=a,{kube.name}")
    controller.wait_for_ready(other, GRAPH, "shop")
    assert queue_tags(cloud, "jobs")["stackctl.dev/stack"] == f"{other.name}/shop"


def test_an_orphaning_delete_retains_even_across_a_restart(cloud, start_controller, kube):
    controller = start_controller(*FLAGS)
    kube.put(graph("a", nodes.role(), nodes.queue()))
    controller.wait_for_ready(kube, GRAPH, "a")
    held = kube.get(GRAPH, "a")["metadata"]["finalizers"]
    cloud.faults.fail("TagQueue", "AccessDenied", "not now", status=403)
    kube.kubectl("delete", "rg", "a", "--cascade=orphan", "--wait=false")
    kube.patch(GRAPH, "a", {"metadata": {"finalizers": held}})  # as the garbage collector does
    controller.wait_for_ready(kube, GRAPH, "a", "False", "not now")
    controller.stop()

    cloud.faults.clear()
    controller = start_controller(*FLAGS)
    controller.wait_until_gone(kube, GRAPH, "a")
    assert cloud.census() == {"Role": 1, "Queue": 1}

    kube.put(graph("a", nodes.role(), nodes.queue()))
    controller.wait_for_ready(kube, GRAPH, "a")
    kube.kubectl("delete", "rg", "a")
    assert cloud.census() == {}
