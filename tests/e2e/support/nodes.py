"""Small valid nodes of the common kinds. Keywords add to the spec, or replace part of it."""

import json

from support.manifests import node

NODE_OPTIONS = ("annotations", "includeWhen", "readyWhen", "forEach")
VPC_ID = "${vpc.status.vpcID}"
SUBNET_IDS = ["${subnetA.status.subnetID}", "${subnetB.status.subnetID}"]


def policy_text(**statement):
    return json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow"} | statement]})


TRUST = policy_text(Action=["sts:AssumeRole"], Principal={"Service": ["eks.amazonaws.com"]})


def arn_of(identifier):
    return f"${{{identifier}.status.ackResourceMetadata.arn}}"


def build(identifier, kind, spec, changes):
    """A keyword set to None leaves that field out."""
    options = {name: changes.pop(name) for name in NODE_OPTIONS if name in changes}
    spec = {name: value for name, value in (spec | changes).items() if value is not None}
    return node(identifier, kind, spec, **options)


def bucket(identifier="bucket", **changes):
    return build(identifier, "s3/Bucket", {"name": "files"}, changes)


def queue(identifier="queue", **changes):
    return build(identifier, "sqs/Queue", {"queueName": "jobs"}, changes)


def role(identifier="role", **changes):
    return build(
        identifier, "iam/Role", {"name": "app", "assumeRolePolicyDocument": TRUST}, changes
    )


def policy(identifier="policy", **changes):
    document = policy_text(Action="s3:GetObject", Resource="*")
    return build(identifier, "iam/Policy", {"name": "reader", "policyDocument": document}, changes)


def vpc(identifier="vpc", **changes):
    return build(identifier, "ec2/VPC", {"cidrBlocks": ["10.0.0.0/16"]}, changes)


def subnet(identifier="subnetA", **changes):
    spec = {"vpcID": VPC_ID, "cidrBlock": "10.0.1.0/24", "availabilityZone": "us-west-2a"}
    return build(identifier, "ec2/Subnet", spec, changes)


def network():
    """The nodes vpc, subnetA and subnetB."""
    return [
        vpc(),
        subnet(),
        subnet("subnetB", cidrBlock="10.0.2.0/24", availabilityZone="us-west-2b"),
    ]


def rule(port, **source):
    source = source or {"ipRanges": [{"cidrIP": "10.0.0.0/16"}]}
    return {"ipProtocol": "tcp", "fromPort": port, "toPort": port} | source


def security_group(identifier="group", **changes):
    spec = {"name": identifier, "description": "A test", "vpcID": VPC_ID}
    return build(identifier, "ec2/SecurityGroup", spec, changes)


def instance(identifier="server", **changes):
    spec = {"imageID": "ami-11111111", "instanceType": "t3.micro", "subnetID": SUBNET_IDS[0]}
    return build(identifier, "ec2/Instance", spec, changes)


def database(identifier="database", **changes):
    spec = {
        "dbInstanceIdentifier": "main",
        "engine": "postgres",
        "dbInstanceClass": "db.t4g.micro",
        "allocatedStorage": 20,
        "masterUsername": "owner",
        "manageMasterUserPassword": True,
    }
    return build(identifier, "rds/DBInstance", spec, changes)


def subnet_group(identifier="subnetGroup", **changes):
    spec = {"name": "data", "description": "A test", "subnetIDs": SUBNET_IDS}
    return build(identifier, "rds/DBSubnetGroup", spec, changes)


def cluster(identifier="cluster", **changes):
    spec = {
        "name": "main",
        "roleARN": arn_of("role"),
        "resourcesVPCConfig": {"subnetIDs": SUBNET_IDS},
    }
    return build(identifier, "eks/Cluster", spec, changes)


def nodegroup(identifier="workers", **changes):
    spec = {
        "name": "first",
        "clusterName": "${cluster.spec.name}",
        "nodeRole": arn_of("role"),
        "subnets": SUBNET_IDS,
        "instanceTypes": ["t3.medium"],
    }
    return build(identifier, "eks/Nodegroup", spec, changes)


def certificate(identifier="certificate", **changes):
    defaults = {"annotations": {"region": "us-east-1"}}
    return build(identifier, "acm/Certificate", {"domainName": "a.example.com"}, defaults | changes)


def access_control(identifier="oac", **changes):
    config = {
        "name": "site",
        "originAccessControlOriginType": "s3",
        "signingBehavior": "always",
        "signingProtocol": "sigv4",
    }
    spec = {"originAccessControlConfig": config}
    return build(identifier, "cloudfront/OriginAccessControl", spec, changes)


def distribution(identifier="cdn", **changes):
    """It has no alias, and so no natural key. It uses the nodes bucket, oac and certificate."""
    origin = {
        "id": "files",
        "domainName": "${bucket.spec.name}.s3.amazonaws.com",
        "originAccessControlID": "${oac.status.id}",
        "s3OriginConfig": {"originAccessIdentity": ""},
    }
    config = {
        "enabled": True,
        "comment": "A test",
        "origins": {"items": [origin]},
        "defaultCacheBehavior": {"targetOriginID": "files", "viewerProtocolPolicy": "allow-all"},
        "viewerCertificate": {
            "acmCertificateARN": arn_of("certificate"),
            "sslSupportMethod": "sni-only",
        },
    }
    return build(identifier, "cloudfront/Distribution", {"distributionConfig": config}, changes)


def table(identifier="table", **changes):
    spec = {
        "tableName": "orders",
        "billingMode": "PAY_PER_REQUEST",
        "keySchema": [{"attributeName": "id", "keyType": "HASH"}],
        "attributeDefinitions": [{"attributeName": "id", "attributeType": "S"}],
    }
    return build(identifier, "dynamodb/Table", spec, changes)


def zone(identifier="zone", **changes):
    return build(identifier, "route53/HostedZone", {"name": "shop.test"}, changes)


def record(identifier, address, **changes):
    spec = {
        "hostedZoneID": "${zone.status.id}",
        "name": "www",
        "recordType": "A",
        "ttl": 60,
        "resourceRecords": [{"value": address}],
    }
    return build(identifier, "route53/RecordSet", spec, changes)


def balancer():
    """The node lb, and its network."""
    spec = {"name": "lb", "scheme": "internal", "subnets": SUBNET_IDS}
    return [*network(), node("lb", "elbv2/LoadBalancer", spec)]


def listener(identifier, port, **changes):
    """It answers with its own id."""
    answer = {"statusCode": "200", "contentType": "text/plain", "messageBody": identifier}
    spec = {
        "loadBalancerARN": arn_of("lb"),
        "port": port,
        "protocol": "HTTP",
        "defaultActions": [{"type": "fixed-response", "fixedResponseConfig": answer}],
    }
    return build(identifier, "elbv2/Listener", spec, changes)


def function(identifier="handler", **changes):
    code = {"imageURI": "123456789012.dkr.ecr.us-west-2.amazonaws.com/app:1"}
    spec = {"name": "app", "role": arn_of("role"), "packageType": "Image", "code": code}
    return build(identifier, "lambda/Function", spec, changes)
