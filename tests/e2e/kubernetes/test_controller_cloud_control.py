"""Cloud Control's types in the controller."""

from support import cloud_nodes as cc
from support.checks import SHORT_WINDOW
from support.manifests import graph
from support.objects import GRAPH

FLAGS = ("--aws-namespaces=*", "--resync=500ms", *SHORT_WINDOW)
STACK = graph("shop", cc.api(), cc.deployment(), cc.function(Handler="a.main"))


def test_it_is_off_until_an_administrator_turns_it_on(stackctl, cloud, start_controller, kube):
    controller = start_controller(*FLAGS)
    kube.kubectl("apply", STACK)
    controller.wait_for_ready(kube, GRAPH, "shop", "False", "--cloud-control")
    assert [it for it in cloud.calls if it.service == "cloudcontrol"] == []
    assert "--cloud-control=true" in stackctl("install", "--cloud-control").stdout


def test_a_namespace_with_no_access_to_aws_has_none_to_these(cloud, start_controller, kube):
    controller = start_controller("--cloud-control")
    kube.kubectl("apply", STACK)
    controller.wait_for_ready(kube, GRAPH, "shop", "False", "no access to AWS")
    assert cloud.calls == []


def test_a_stack_converges_over_a_restart_and_goes_when_it_is_off(cloud, start_controller, kube):
    function = "AWS::Lambda::Function"
    cloud.cloud_control.rewrites[function] = lambda it: it | {"Handler": f"normal:{it['Handler']}"}
    cloud.slow(function, ready=float("inf"))
    first = start_controller(*FLAGS, "--cloud-control")
    kube.kubectl("apply", STACK)
    first.wait_for(lambda: len(cloud.census()) == 2, "the API")
    first.stop()
    cloud.slow(function, ready=2)
    cloud.settle()

    second = start_controller(*FLAGS, "--cloud-control=true")
    second.wait_for_ready(kube, GRAPH, "shop")
    assert [it.operation for it in cloud.calls if it.writes] == ["CreateResource"] * 3
    cc.model_of(cloud, function)["Handler"] = "evil.main"
    second.wait_for(lambda: cc.model_of(cloud, function)["Handler"] == "a.main", "the repair")
    second.stop()

    start_controller(*FLAGS)
    kube.kubectl("delete", STACK)
    assert cloud.inventory() == {}
