"""The guides that need a cluster print what they show."""

import json
from pathlib import Path

import pytest
import yaml

from support.binary import ROOT
from support.checks import SHORT_WINDOW
from support.cluster import TOOLS, Namespace
from support.controller import HOME, serve
from support.fleet import SITE
from support.manual import blocks, follow
from support.objects import CONFIG_MAP, DEFINITION, SECRET, crd, deployment, manifest

GUIDES = ROOT / "docs/guides"


@pytest.fixture
def shell(stackctl, kube, cluster):
    """With kubectl, and the test's namespace as that of the context."""
    path = Path(cluster.kubeconfig())
    config = json.loads(path.read_text())
    config["contexts"][0]["context"]["namespace"] = kube.name
    path.write_text(json.dumps(config))
    stackctl.environment["KUBECONFIG"] = str(path)
    stackctl.environment["PATH"] += f":{TOOLS}"
    return stackctl


@pytest.mark.parametrize("name", ["rolling-out", "gitops"])
def test_a_guide_for_the_controller(cloud, start_controller, shell, name):
    start_controller("--aws-namespaces=*", *SHORT_WINDOW)
    follow(GUIDES / f"{name}.md", shell)


def test_the_guide_for_ack(cloud, shell, kube, cluster):
    queues = crd("sqs.services.k8s.aws", "Queue", "v1alpha1")
    url = cloud.client("sqs").create_queue(QueueName="orders")["QueueUrl"]
    known = {"ownerAccountID": "123456789012", "region": "us-west-2"}
    known["arn"] = "arn:aws:sqs:us-west-2:123456789012:orders"
    status = {"ackResourceMetadata": known, "queueURL": url}
    kind = "sqs.services.k8s.aws/v1alpha1/Queue"
    cluster.kubectl("apply", queues)
    try:
        cluster.kubectl("wait", "--for=condition=Established", queues)
        kube.put(manifest(kind, "orders", spec={"queueName": "orders"}, status=status))
        follow(GUIDES / "from-ack.md", shell)
        assert (kube.names(kind), cloud.census()) == ([], {"Queue": 1})
    finally:
        cluster.kubectl("delete", queues)


def test_the_guide_for_kro(start_controller, shell, kube, cluster):
    """Our own controller plays kro, and starts again once the guide has installed it."""
    page = GUIDES / "from-kro.md"
    (document,) = [yaml.safe_load(text) for language, text in blocks(page) if language == "yaml"]
    Namespace(cluster, "kro-system").put(deployment("kro"))
    controller = start_controller("--as-kro")
    serve(controller, kube, document)
    kube.put(manifest(SITE, "shop", spec={}))
    controller.wait_for_ready(kube, SITE, "shop")
    controller.stop()
    cluster.request("DELETE", cluster.path(SECRET, None, HOME))
    kube.patch(DEFINITION, "site", {"status": {"instances": None}}, "/status")
    before = kube.get(CONFIG_MAP, "shop")

    def start_if_installed(command):
        if command.startswith("stackctl install"):
            start_controller("--as-kro")

    follow(page, shell, after=start_if_installed)
    assert kube.get(CONFIG_MAP, "shop") == before
