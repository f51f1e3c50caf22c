"""One stack of sixteen objects and fifteen kinds, in two versions."""

from support import nodes
from support.manifests import graph

NAME = "platform"
CENSUS = {
    "VPC": 1,
    "Subnet": 2,
    "SecurityGroup": 1,
    "Instance": 1,
    "Bucket": 1,
    "Queue": 1,
    "Policy": 1,
    "Role": 1,
    "Certificate": 1,
    "OriginAccessControl": 1,
    "Distribution": 1,
    "DBSubnetGroup": 1,
    "DBInstance": 1,
    "Cluster": 1,
    "Nodegroup": 1,
}
KINDS = tuple(CENSUS)
REPLACED_KINDS = {"SecurityGroup", "Instance", "Queue", "Policy", "Certificate", "Nodegroup"}


def platform(version=1):
    """Each version replaces the objects of REPLACED_KINDS, and updates what depends on them."""
    groups = ["${group.status.id}"]
    return graph(
        NAME,
        *nodes.network(),
        nodes.security_group(name=f"app-{version}", ingressRules=[nodes.rule(443)]),
        nodes.instance(imageID=f"ami-0000000{version}", securityGroupIDs=groups),
        nodes.bucket(versioning={"status": "Enabled"}),
        nodes.queue(queueName=f"jobs-{version}", annotations={"replace-policy": "allow"}),
        nodes.policy(name=f"reader-{version}"),
        nodes.role(policies=[nodes.arn_of("policy")]),
        nodes.certificate(domainName=f"v{version}.example.com"),
        nodes.access_control(),
        nodes.distribution(),
        nodes.subnet_group(),
        nodes.database(dbSubnetGroupName="${subnetGroup.spec.name}", vpcSecurityGroupIDs=groups),
        nodes.cluster(),
        nodes.nodegroup(name=f"workers-{version}"),
        outputs={
            "VPC": nodes.VPC_ID,
            "SecurityGroup": groups[0],
            "Instance": "${server.status.instanceID}",
            "Certificate": nodes.arn_of("certificate"),
            "OriginAccessControl": "${oac.status.id}",
            "Distribution": "${cdn.status.id}",
        },
    )


def assert_whole(cloud, result):
    """One object for each node and no other, and the outputs name those very objects."""
    inventory = cloud.inventory()
    assert {kind: len(found) for kind, found in inventory.items()} == CENSUS, inventory
    assert len(result.outputs) == 6
    assert {kind: inventory[kind][0] for kind in result.outputs} == result.outputs
    return inventory
