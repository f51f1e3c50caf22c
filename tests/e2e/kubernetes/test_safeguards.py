"""What keeps the controller from losing data, and how a tenant gives consent."""

from support import nodes
from support.checks import SHORT_WINDOW
from support.controller import condition
from support.manifests import graph
from support.objects import GRAPH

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
