"""What the suite makes. `prefix` is in every name, so that it meets nothing that was there."""

import base64
import io
import json
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field

from support.manifests import graph, node

VPC = "${vpc.status.vpcID}"


@dataclass
class Scenario:
    name: str
    nodes: Callable  # (prefix, zones, is_changed)
    # {a rule of the stand-in: (service, operation, function of the prefix and ids that gives the
    # parameters)}. Each call is expected to be refused, and leaves nothing new if it is not.
    rules: dict = field(default_factory=dict)
    cost: str | None = None

    def stack(self, prefix, zones, *, is_changed=False):
        nodes = self.nodes(prefix, zones, is_changed)
        outputs = {it["id"]: f"${{{it['id']}.status}}" for it in nodes}
        return graph(f"{prefix}-{self.name}", *nodes, outputs=outputs)


def arn_of(identifier):
    return f"${{{identifier}.status.ackResourceMetadata.arn}}"


def policy(**statement):
    return json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement}]})


def network(prefix, zones, is_changed):
    port = 8443 if is_changed else 443
    rule = {
        "ipProtocol": "tcp",
        "fromPort": port,
        "toPort": port,
        "ipRanges": [{"cidrIP": "10.99.0.0/16"}],
    }
    route = {
        "destinationCIDRBlock": "0.0.0.0/0",
        "gatewayID": "${gateway.status.internetGatewayID}",
    }
    subnet = {
        "vpcID": VPC,
        "cidrBlock": "10.99.2.0/24" if is_changed else "10.99.1.0/24",
        "availabilityZone": zones[0],
        "routeTables": ["${routes.status.routeTableID}"],
    }
    return [
        node("vpc", "ec2/VPC", {"cidrBlocks": ["10.99.0.0/16"], "enableDNSHostnames": is_changed}),
        node("gateway", "ec2/InternetGateway", {"vpc": VPC}),
        node("routes", "ec2/RouteTable", {"vpcID": VPC, "routes": [] if is_changed else [route]}),
        node("subnet", "ec2/Subnet", subnet),
        node(
            "firewall",
            "ec2/SecurityGroup",
            {"name": prefix, "description": "A test", "vpcID": VPC, "ingressRules": [rule]},
        ),
        node(
            "targets",
            "elbv2/TargetGroup",
            {
                "name": prefix,
                "protocol": "HTTP",
                "port": 80,
                "vpcID": VPC,
                "healthCheckPath": f"/{port}",
            },
        ),
        node(
            "launch",
            "ec2/LaunchTemplate",
            {"name": prefix, "data": {"instanceType": "t3.small" if is_changed else "t3.micro"}},
        ),
    ]


def archive():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as files:
        files.writestr(zipfile.ZipInfo("main.py"), "def run(event, context): pass")
    return base64.b64encode(packed.getvalue()).decode()


def compute(prefix, zones, is_changed):
    """Each is used the moment that its role exists, which shows how long IAM takes."""
    reading = policy(
        Action="logs:DescribeLogStreams" if is_changed else "logs:DescribeLogGroups",
        Resource=arn_of("logs"),
    )
    role = {
        "name": prefix,
        "assumeRolePolicyDocument": policy(
            Action="sts:AssumeRole", Principal={"Service": "lambda.amazonaws.com"}
        ),
        "policies": [arn_of("rights")],
    }
    function = {
        "name": prefix,
        "role": arn_of("role"),
        "runtime": "python3.13",
        "handler": "main.run",
        "code": {"zipFile": archive()},
        "timeout": 9 if is_changed else 5,
    }
    return [
        node(
            "logs",
            "cloudwatchlogs/LogGroup",
            {"name": prefix, "retentionDays": 3 if is_changed else 1},
        ),
        node("rights", "iam/Policy", {"name": prefix, "policyDocument": reading}),
        node("role", "iam/Role", role),
        node("profile", "iam/InstanceProfile", {"name": prefix, "role": "${role.spec.name}"}),
        node("handler", "lambda/Function", function),
    ]


def storage(prefix, zones, is_changed):
    table = {
        "tableName": prefix,
        "billingMode": "PAY_PER_REQUEST",
        "keySchema": [{"attributeName": "id", "keyType": "HASH"}],
        "attributeDefinitions": [{"attributeName": "id", "attributeType": "S"}],
        "tags": [{"key": "changed", "value": str(is_changed)}],
    }
    feed = {
        "topicARN": arn_of("topic"),
        "protocol": "sqs",
        "endpoint": arn_of("queue"),
        "rawMessageDelivery": json.dumps(is_changed),
    }
    return [
        node(
            "bucket",
            "s3/Bucket",
            {"name": prefix, "versioning": {"status": "Suspended" if is_changed else "Enabled"}},
        ),
        node(
            "queue",
            "sqs/Queue",
            {"queueName": prefix, "visibilityTimeout": "90" if is_changed else "60"},
        ),
        node(
            "topic",
            "sns/Topic",
            {"name": prefix, "displayName": "After" if is_changed else "Before"},
        ),
        node("feed", "sns/Subscription", feed),
        node("table", "dynamodb/Table", table),
        node(
            "images",
            "ecr/Repository",
            {"name": prefix, "imageTagMutability": "IMMUTABLE" if is_changed else "MUTABLE"},
        ),
    ]


def platform(prefix, zones, is_changed):
    def instance(identifier, kind, spec):
        template = {"apiVersion": "kro.run/v1alpha1", "kind": kind, "metadata": {"name": prefix}}
        return {"id": identifier, "template": template | {"spec": spec}}

    private = "${network.status.privateSubnetIDs}"
    pool = {
        "name": "one",
        "instanceTypes": ["t3.medium"],
        "minSize": 1,
        "desiredSize": 1,
        "maxSize": 3 if is_changed else 2,
    }
    cluster = {"version": "1.34", "subnetIDs": private, "nodeGroups": [pool]}
    database = {
        "dbInstanceIdentifier": prefix,
        "engine": "postgres",
        "dbInstanceClass": "db.t4g.micro",
        "allocatedStorage": 20,
        "masterUsername": "owner",
        "manageMasterUserPassword": True,
        "publiclyAccessible": False,
        "dbSubnetGroupName": "${subnets.spec.name}",
        "backupRetentionPeriod": 2 if is_changed else 1,
    }
    leaves_nothing = {"rds.services.k8s.aws/skip-final-snapshot": "true"}
    return [
        instance("network", "Network", {"zones": zones, "nat": "single"}),
        instance(
            "eks",
            "EKSCluster",
            cluster | {"publicAccessCIDRs": [] if is_changed else ["203.0.113.0/24"]},
        ),
        node(
            "subnets",
            "rds/DBSubnetGroup",
            {"name": prefix, "description": "A test", "subnetIDs": private},
        ),
        node("database", "rds/DBInstance", database, annotations=leaves_nothing),
    ]


SCENARIOS = [
    Scenario(
        "network",
        network,
        {
            "a VPC that is in use is not deleted": (
                "ec2",
                "delete_vpc",
                lambda _, ids: {"VpcId": ids["vpc"]},
            )
        },
    ),
    Scenario(
        "compute",
        compute,
        {
            "a role with a policy is not deleted": (
                "iam",
                "delete_role",
                lambda name, _: {"RoleName": name},
            ),
            "a log group is not made twice": (
                "logs",
                "create_log_group",
                lambda name, _: {"logGroupName": name},
            ),
            "a retention must be one of a list": (
                "logs",
                "put_retention_policy",
                lambda name, _: {"logGroupName": name, "retentionInDays": 2},
            ),
        },
    ),
    Scenario(
        "storage",
        storage,
        {
            "a queue is not made again with other settings": (
                "sqs",
                "create_queue",
                lambda name, _: {"QueueName": name, "Attributes": {"VisibilityTimeout": "1"}},
            ),
            "nor is a topic": (
                "sns",
                "create_topic",
                lambda name, _: {"Name": name, "Attributes": {"DisplayName": "Other"}},
            ),
            "a new bucket takes no ACL": (
                "s3",
                "put_bucket_acl",
                lambda name, _: {
                    "Bucket": name,
                    "GrantRead": "uri=http://acs.amazonaws.com/groups/s3/LogDelivery",
                },
            ),
        },
    ),
    Scenario(
        "platform",
        platform,
        cost="an EKS cluster, a node, a NAT gateway and a database, billed for an hour or so",
    ),
]
