"""AWS's slow spots in the controller, where a wait spans many passes."""

import math

from cloud.faults import for_a_while
from support import nodes
from support.manifests import graph, node
from support.objects import GRAPH

FLAGS = ("--aws-namespaces=*", "--visibility-window=1s")


def first_call(cloud, operation):
    return next(it for it in cloud.calls if it.operation == operation)


def test_late_objects_roles_and_pod_identities_are_awaited(cloud, start_controller, kube):
    cloud.show_late("VPC", misses=math.inf, seconds=2.5)
    unknown_role = ("InvalidParameterException", "The role could not be assumed")
    cloud.faults.fail(for_a_while(cloud, "CreateCluster", 2.5), *unknown_role)
    spec = {"clusterName": "${cluster.spec.name}", "namespace": "a", "serviceAccount": "b"}
    identity = node(
        "identity", "eks/PodIdentityAssociation", spec | {"roleARN": nodes.arn_of("role")}
    )
    user = nodes.queue(annotations={"depends-on": "identity"})
    controller = start_controller(*FLAGS)
    kube.put(graph("s", *nodes.network(), nodes.role(), nodes.cluster(), identity, user))
    controller.wait_for_ready(kube, GRAPH, "s")

    assert cloud.census()["VPC"] == 1
    assert (
        first_call(cloud, "CreateQueue").start
        - first_call(cloud, "CreatePodIdentityAssociation").start
        >= 0.99
    )
    assert "Warning" not in {
        it["type"]
        for it in kube.cluster.request("GET", kube.cluster.path("v1/Event", None, kube.name))[
            "items"
        ]
    }


def test_the_status_names_what_blocks_a_delete_and_what_is_denied(cloud, start_controller, kube):
    controller = start_controller(*FLAGS)
    kube.put(graph("s", nodes.vpc(), nodes.queue()))
    controller.wait_for_ready(kube, GRAPH, "s")
    ec2, (vpc,) = cloud.client("ec2"), cloud.inventory()["VPC"]
    group = ec2.create_security_group(VpcId=vpc, GroupName="theirs", Description="theirs")[
        "GroupId"
    ]
    kube.put(graph("s", nodes.queue()))
    controller.wait_for_ready(kube, GRAPH, "s", "False", f"in the way: {group}")
    ec2.delete_security_group(GroupId=group)
    controller.wait_for_ready(kube, GRAPH, "s")

    cloud.faults.fail("CreateBucket", "AccessDenied", "Access Denied", status=403)
    kube.put(graph("s", nodes.queue(), nodes.bucket()))
    controller.wait_for_ready(kube, GRAPH, "s", "False", "allowed s3:CreateBucket")
