import json

from contract import SUBNET_IDS, VPC_ID, Case, Edit, group, network, vpc
from contract.iam import allowing
from support.manifests import node

GATEWAY_ID = "${gateway.status.internetGatewayID}"
ADDRESS_ID = "${address.status.allocationID}"
NAT_ID = "${nat.status.natGatewayID}"
TABLE_IDS = ["${tableA.status.routeTableID}", "${tableB.status.routeTableID}"]
OTHER_VPC = node("other", "ec2/VPC", {"cidrBlocks": ["10.1.0.0/16"]})
GATEWAY = node("gateway", "ec2/InternetGateway", {"vpcRef": {"from": {"name": "vpc"}}})
ADDRESS = node("address", "ec2/ElasticIPAddress", {})
TABLES = [node(name, "ec2/RouteTable", {"vpcID": VPC_ID}) for name in ("tableA", "tableB")]


def describe(operation, parameter, member):
    def read(cloud, it):
        (found,) = getattr(cloud.client("ec2"), operation)(**{parameter: [it.id]})[member]
        return found

    return read


read_endpoint = describe("describe_vpc_endpoints", "VpcEndpointIds", "VpcEndpoints")


def change_tag(cloud, it):
    cloud.client("ec2").create_tags(Resources=[it.id], Tags=[{"Key": "team", "Value": "other"}])


def read_gateway(cloud, it):
    ec2 = cloud.client("ec2")
    (gateway,) = ec2.describe_internet_gateways(InternetGatewayIds=[it.id])["InternetGateways"]
    tables = ec2.describe_route_tables()["RouteTables"]
    edges = [
        table["RouteTableId"]
        for table in tables
        if any(association.get("GatewayId") == it.id for association in table["Associations"])
    ]
    return gateway | {"edges": edges}


def detach_gateway(cloud, it):
    vpc_id = it.status["attachments"][0]["vpcID"]
    cloud.client("ec2").detach_internet_gateway(InternetGatewayId=it.id, VpcId=vpc_id)


def route(block, **target):
    return {"destinationCIDRBlock": block, **target}


def delete_route(cloud, it):
    cloud.client("ec2").delete_route(RouteTableId=it.id, DestinationCidrBlock="0.0.0.0/0")


def read_template(cloud, it):
    ec2 = cloud.client("ec2")
    (template,) = ec2.describe_launch_templates(LaunchTemplateIds=[it.id])["LaunchTemplates"]
    latest = [str(template["LatestVersionNumber"])]
    versions = ec2.describe_launch_template_versions(LaunchTemplateId=it.id, Versions=latest)
    return versions["LaunchTemplateVersions"][0] | template


def add_version(cloud, it):
    data = {"InstanceType": "m5.large"}
    cloud.client("ec2").create_launch_template_version(
        LaunchTemplateId=it.id, LaunchTemplateData=data
    )


def endpoint_policy(action):
    policy = json.loads(allowing(action))
    policy["Statement"][0]["Principal"] = "*"
    return json.dumps(policy, indent=2)


CASES = [
    Case(
        "ec2/InternetGateway",
        read_gateway,
        needs=[vpc(), OTHER_VPC, *TABLES],
        create=Edit({"vpc": VPC_ID}, {"Attachments[].VpcId": [VPC_ID]}),
        updates=[
            Edit({"routeTables": TABLE_IDS[:1]}, {"edges": TABLE_IDS[:1]}),
            Edit({"routeTables": None}, {"edges": []}),
        ],
        drift=detach_gateway,
        fixed=Edit(
            {"vpc": "${other.status.vpcID}"}, {"Attachments[].VpcId": ["${other.status.vpcID}"]}
        ),
    ),
    Case(
        "ec2/ElasticIPAddress",
        describe("describe_addresses", "AllocationIds", "Addresses"),
        create=Edit({}, {"Domain": "vpc"}),
        updates=[],
        drift=change_tag,
        fixed=Edit({"address": "192.0.2.7"}, {"PublicIp": "192.0.2.7"}),
    ),
    Case(
        "ec2/NATGateway",
        describe("describe_nat_gateways", "NatGatewayIds", "NatGateways"),
        needs=[*network(), GATEWAY, ADDRESS],
        annotations={"depends-on": "gateway"},
        create=Edit(
            {"subnetID": SUBNET_IDS[0], "allocationRef": {"from": {"name": "address"}}},
            {"State": "available", "NatGatewayAddresses[].AllocationId": [ADDRESS_ID]},
        ),
        updates=[],
        drift=change_tag,
        fixed=Edit({"subnetID": SUBNET_IDS[1]}, {"SubnetId": SUBNET_IDS[1]}),
    ),
    Case(
        "ec2/RouteTable",
        describe("describe_route_tables", "RouteTableIds", "RouteTables"),
        needs=[
            *network(),
            OTHER_VPC,
            GATEWAY,
            node(
                "nat", "ec2/NATGateway", {"subnetID": SUBNET_IDS[0], "connectivityType": "private"}
            ),
        ],
        create=Edit(
            {
                "vpcID": VPC_ID,
                "routes": [
                    route("10.0.0.0/16", gatewayID="local"),
                    route("0.0.0.0/0", gatewayRef={"from": {"name": "gateway"}}),
                    route("192.0.2.0/24", natGatewayID=NAT_ID),
                ],
            },
            {"Routes[].GatewayId": ["local", GATEWAY_ID], "Routes[].NatGatewayId": [NAT_ID]},
        ),
        updates=[
            Edit(
                {"routes": [route("0.0.0.0/0", natGatewayID=NAT_ID)]},
                {"Routes[].GatewayId": ["local"], "Routes[].NatGatewayId": [NAT_ID]},
            )
        ],
        drift=delete_route,
        fixed=Edit(
            {"vpcID": "${other.status.vpcID}", "routes": None},
            {"VpcId": "${other.status.vpcID}", "Routes[].NatGatewayId": []},
        ),
    ),
    Case(
        "ec2/LaunchTemplate",
        read_template,
        create=Edit(
            {
                "name": "workers",
                "data": {
                    "instanceType": "t3.small",
                    "keyName": "old",
                    "userData": "IyEvYmluL3NoCg==",
                    "metadataOptions": {"httpTokens": "required"},
                    "blockDeviceMappings": [{"deviceName": "/dev/xvda", "ebs": {"volumeSize": 30}}],
                },
            },
            {"LaunchTemplateData.UserData": "IyEvYmluL3NoCg==", "DefaultVersionNumber": 1},
        ),
        updates=[
            Edit({"data.keyName": None}, {"LaunchTemplateData.KeyName": None}),
            Edit(
                {
                    "data.instanceType": "t3.large",
                    "versionDescription": "larger",
                    "defaultVersion": 3,
                },
                {
                    "LaunchTemplateData.InstanceType": "t3.large",
                    "VersionDescription": "larger",
                    "DefaultVersionNumber": 3,
                },
            ),
        ],
        drift=add_version,
        fixed=Edit(
            {"name": "renamed", "defaultVersion": None},
            {"LaunchTemplateName": "renamed", "DefaultVersionNumber": 1},
        ),
    ),
    Case(
        "ec2/VPCEndpoint",
        read_endpoint,
        needs=[*network(), *TABLES, group("clients")],
        create=Edit(
            {
                "vpcID": VPC_ID,
                "serviceName": "com.amazonaws.us-west-2.s3",
                "routeTableIDs": TABLE_IDS[:1],
            },
            {"State": "available", "RouteTableIds": TABLE_IDS[:1]},
        ),
        updates=[
            Edit(
                {"routeTableIDs": TABLE_IDS[1:], "policyDocument": endpoint_policy("s3:GetObject")},
                {"RouteTableIds": TABLE_IDS[1:], "contains(PolicyDocument, 'GetObject')": True},
            ),
            Edit({"policyDocument": None}, {"contains(PolicyDocument, 'GetObject')": False}),
        ],
        drift=lambda cloud, it: cloud.client("ec2").modify_vpc_endpoint(
            VpcEndpointId=it.id, RemoveRouteTableIds=read_endpoint(cloud, it)["RouteTableIds"]
        ),
        fixed=Edit(
            {
                "vpcEndpointType": "Interface",
                "routeTableIDs": None,
                "subnetIDs": SUBNET_IDS,
                "securityGroupRefs": [{"from": {"name": "clients"}}],
            },
            {"RouteTableIds": [], "SubnetIds": SUBNET_IDS, "Groups[].GroupName": ["clients"]},
        ),
    ),
]
