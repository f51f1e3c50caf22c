"""What keeps the controller from losing data, and how a tenant gives consent."""

import pytest

from support import nodes
from support.checks import SHORT_WINDOW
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
