"""The controller converges through the loss of its leader, its API server and a namespace."""

import signal

import pytest

from support import nodes
from support.cluster import Namespace, kubeconfig_for
from support.controller import HOME, install
from support.manifests import graph
from support.objects import CONFIG_MAP, GRAPH, config_map, grant, item
from support.relay import Relay

FLAGS = ("--aws-namespaces=*", "--leader-elect")
WHOLE = {"VPC": 1, "Subnet": 1}


def platform(namespace, note="first"):
    namespace.put(*grant("all", {"kind": "ServiceAccount", "name": "default"}, ["*"]))
    notes = config_map("notes", {"subnet": "${subnetA.status.subnetID}", "note": note})
    return graph("platform", nodes.vpc(), nodes.subnet(), item("notes", notes))


@pytest.mark.slow
def test_the_leader_is_killed_in_the_middle_of_an_apply(cloud, start_controller, kube):
    leader = start_controller(*FLAGS)
    leader.wait_for_log("serving")
    successor = start_controller(*FLAGS)
    successor.wait_for_log("standing by")
    assert (leader.metric("stackctl_leader"), successor.metric("stackctl_leader")) == (1, 0)

    hold = cloud.faults.hold_reply("CreateVpc")
    kube.put(platform(kube))
    leader.wait_for(hold.struck.is_set, "the VPC to be made")
    leader.process.kill()
    cloud.faults.clear()
    successor.wait_for_ready(kube, GRAPH, "platform")
    assert (cloud.census(), kube.names(CONFIG_MAP)) == (WHOLE, ["notes"])

    lease = {"spec": {"holderIdentity": "another"}}
    successor.process.signal(signal.SIGSTOP)
    kube.cluster.home.patch("coordination.k8s.io/v1/Lease", "stackctl", lease)
    successor.process.signal(signal.SIGCONT)
    assert "lost the Lease" in successor.process.wait(status=1).stderr


def test_the_api_server_restarts(cloud, start_controller, second_cluster):
    namespace = Namespace(second_cluster, "restarted")
    controller = start_controller("--aws-namespaces=*", on=second_cluster)
    hold = cloud.faults.hold_reply("CreateSubnet")
    namespace.put(platform(namespace))
    controller.wait_for(hold.struck.is_set, "the subnet to be made")
    second_cluster.kill("kube-apiserver")
    cloud.faults.clear()
    second_cluster.start_api_server()
    controller.wait_for_ready(namespace, GRAPH, "platform")
    assert cloud.census() == WHOLE

    # The watches, which cannot go on from before the restart, have come back.
    namespace.put(platform(namespace, "second"))
    controller.wait_for_ready(namespace, GRAPH, "platform")
    namespace.delete(CONFIG_MAP, "notes")
    notes = controller.wait_for(lambda: namespace.get(CONFIG_MAP, "notes"), "the repair")
    assert notes["data"]["note"] == "second"


@pytest.mark.slow
def test_a_namespace_is_deleted_with_a_stack_in_it(
    cloud, start_controller, kube, new_namespace, namespace_controller
):
    controller, elsewhere = start_controller(*FLAGS), new_namespace()
    account = {"kind": "ServiceAccount", "name": "default", "namespace": kube.name}
    elsewhere.put(*grant("guest", account, ["configmaps"]))
    stack = platform(kube)
    outpost = config_map("outpost", metadata={"namespace": elsewhere.name})
    stack["spec"]["resources"].append(item("outpost", outpost))
    kube.put(stack)
    controller.wait_for_ready(kube, GRAPH, "platform")
    assert (cloud.census(), elsewhere.names(CONFIG_MAP)) == (WHOLE, ["outpost"])

    elsewhere.delete("rbac.authorization.k8s.io/v1/RoleBinding", "guest")
    kube.kubectl("delete", "namespace", kube.name)
    assert (cloud.census(), elsewhere.names(CONFIG_MAP)) == ({}, [])


def test_expired_watches_a_rotated_token_and_throttling(stackctl, start_controller, kube, cluster):
    def repair_after_deleting():
        kube.delete(CONFIG_MAP, "notes")
        relay.watchable.set()
        controller.wait_for(lambda: kube.get(CONFIG_MAP, "notes"), "the repair")
        controller.wait_for_ready(kube, GRAPH, "site")

    def throttle_first_write(method, path):
        is_struck = method != "GET" and "/configmaps" in path and not throttled
        throttled.extend([path] * is_struck)
        return is_struck

    install(cluster, stackctl)
    with Relay(cluster, cluster.token_of(HOME, "stackctl")) as relay:
        token = stackctl.folder / stackctl.write("token", relay.accepted_token)
        settings = kubeconfig_for({"server": relay.url}, {"tokenFile": str(token)})
        controller = start_controller(kubeconfig=stackctl.write("config", settings))
        throttled, relay.throttles = [], throttle_first_write
        kube.put(*grant("all", {"kind": "ServiceAccount", "name": "default"}, ["*"]))
        kube.put(graph("site", item("notes", config_map("notes"))))
        controller.wait_for_ready(kube, GRAPH, "site")
        assert throttled

        # The delete falls between two watches, so only a new list can show it.
        relay.watchable.clear()
        controller.wait_for(
            lambda: any(path.endswith("/configmaps") for path, _ in list(relay.expired)),
            "the watch to come back",
        )
        repair_after_deleting()

        token.write_text("second")
        relay.accepted_token = "second"
        repair_after_deleting()
        controller.stop()
