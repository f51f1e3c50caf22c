from base64 import b64encode

from contract import VPC_ID, Case, Edit, group, subnet, vpc
from support.manifests import node


def where(name, value):
    return [{"Name": name, "Values": [value]}]


def read_vpc(cloud, it):
    ec2 = cloud.client("ec2")
    (found,) = ec2.describe_vpcs(VpcIds=[it.id])["Vpcs"]
    (default,) = ec2.describe_security_groups(Filters=where("vpc-id", it.id))["SecurityGroups"]
    hostnames = ec2.describe_vpc_attribute(VpcId=it.id, Attribute="enableDnsHostnames")
    return found | hostnames | {"default": default}


def read_subnet(cloud, it):
    ec2 = cloud.client("ec2")
    tables = ec2.describe_route_tables(Filters=where("association.subnet-id", it.id))["RouteTables"]
    (found,) = ec2.describe_subnets(SubnetIds=[it.id])["Subnets"]
    return found | {"tables": [table["RouteTableId"] for table in tables]}


def read_group(cloud, it):
    return cloud.client("ec2").describe_security_groups(GroupIds=[it.id])["SecurityGroups"][0]


def open_ssh(cloud, it):
    cloud.client("ec2").authorize_security_group_ingress(
        GroupId=it.id, IpProtocol="tcp", FromPort=22, ToPort=22, CidrIp="0.0.0.0/0"
    )


def read_instance(cloud, it):
    ec2 = cloud.client("ec2")
    found = ec2.describe_instances(InstanceIds=[it.id])["Reservations"][0]["Instances"][0]
    for attribute in ("userData", "disableApiTermination"):
        found |= ec2.describe_instance_attribute(InstanceId=it.id, Attribute=attribute)
    return found | ec2.describe_instance_credit_specifications(InstanceIds=[it.id])


def rule(port, **peers):
    return {"ipProtocol": "tcp", "fromPort": port, "toPort": port, **peers}


def blocks(*cidrs, **more):
    return [{"cidrIP": cidr, **more} for cidr in cidrs]


def profile(name):
    return node(name, "iam/InstanceProfile", {"name": name})


def script(text):
    return b64encode(f"#!/bin/sh\n{text}\n".encode()).decode()


LIVE_BLOCKS = "CidrBlockAssociationSet[?CidrBlockState.State=='associated'].CidrBlock"
LIVE_IPV6 = "length(Ipv6CidrBlockAssociationSet[?Ipv6CidrBlockState.State=='associated'] || `[]`)"

CASES = [
    Case(
        "ec2/VPC",
        read_vpc,
        create=Edit(
            {"cidrBlocks": ["10.0.0.0/16", "10.1.0.0/16"], "enableDNSHostnames": True},
            {LIVE_BLOCKS: ["10.0.0.0/16", "10.1.0.0/16"], "EnableDnsHostnames.Value": True},
        ),
        updates=[
            Edit(
                {
                    "cidrBlocks": ["10.0.0.0/16", "10.2.0.0/16"],
                    "amazonProvidedIPv6CIDRBlock": True,
                    "disallowSecurityGroupDefaultRules": True,
                },
                {
                    LIVE_BLOCKS: ["10.0.0.0/16", "10.2.0.0/16"],
                    LIVE_IPV6: 1,
                    "default.IpPermissionsEgress": [],
                },
            ),
            Edit({"amazonProvidedIPv6CIDRBlock": None}, {LIVE_IPV6: 0}),
        ],
        drift=lambda cloud, it: cloud.client("ec2").modify_vpc_attribute(
            VpcId=it.id, EnableDnsHostnames={"Value": False}
        ),
        fixed=Edit({"cidrBlocks": ["10.9.0.0/16"]}, {LIVE_BLOCKS: ["10.9.0.0/16"]}),
    ),
    Case(
        "ec2/Subnet",
        read_subnet,
        needs=[
            vpc(),
            *(node(name, "ec2/RouteTable", {"vpcID": VPC_ID}) for name in ("one", "two")),
        ],
        create=Edit(
            {"vpcRef": {"from": {"name": "vpc"}}, "cidrBlock": "10.0.0.0/24"}, {"VpcId": VPC_ID}
        ),
        updates=[
            Edit(
                {"mapPublicIPOnLaunch": True, "hostnameType": "resource-name"},
                {
                    "MapPublicIpOnLaunch": True,
                    "PrivateDnsNameOptionsOnLaunch.HostnameType": "resource-name",
                },
            ),
            Edit(
                {"routeTableRefs": [{"from": {"name": "one"}}]},
                {"tables": ["${one.status.routeTableID}"]},
            ),
            Edit(
                {"routeTableRefs": [{"from": {"name": "two"}}]},
                {"tables": ["${two.status.routeTableID}"]},
            ),
            Edit({"routeTableRefs": None}, {"tables": []}),
        ],
        drift=lambda cloud, it: cloud.client("ec2").modify_subnet_attribute(
            SubnetId=it.id, MapPublicIpOnLaunch={"Value": False}
        ),
        fixed=Edit({"cidrBlock": "10.0.0.0/23"}, {"CidrBlock": "10.0.0.0/23"}),
    ),
    Case(
        "ec2/SecurityGroup",
        read_group,
        needs=[vpc(), group("peer")],
        create=Edit(
            {
                "name": "web",
                "description": "web",
                "vpcID": VPC_ID,
                "ingressRules": [
                    rule(443, ipRanges=blocks("10.0.0.0/8")),
                    rule(443, ipRanges=blocks("172.16.0.9/12")) | {"ipProtocol": "6"},
                ],
            },
            {
                "IpPermissions[].IpRanges[].CidrIp": ["10.0.0.0/8", "172.16.0.0/12"],
                "IpPermissionsEgress[].IpProtocol": ["-1"],
            },
        ),
        updates=[
            Edit(
                {
                    "ingressRules": [
                        rule(443, ipRanges=blocks("10.0.0.0/8", description="office")),
                        rule(80, userIDGroupPairs=[{"groupName": "peer"}, {"description": "self"}]),
                    ],
                    "egressRules": [rule(53, ipRanges=blocks("10.0.0.2/32"))],
                },
                {
                    "IpPermissions[].IpRanges[].CidrIp": ["10.0.0.0/8"],
                    "IpPermissions[].IpRanges[].Description": ["office"],
                    "IpPermissions[].UserIdGroupPairs[].GroupId": [
                        "${peer.status.id}",
                        "${it.status.id}",
                    ],
                    "IpPermissionsEgress[].IpProtocol": ["tcp"],
                },
            ),
            Edit({"egressRules": None}, {"IpPermissionsEgress[].IpProtocol": ["-1"]}),
        ],
        drift=open_ssh,
        fixed=Edit({"description": "other"}, {"Description": "other"}),
    ),
    Case(
        "ec2/Instance",
        read_instance,
        needs=[vpc(), subnet("a"), group("one"), group("two"), *map(profile, ("first", "second"))],
        create=Edit(
            {
                "imageID": "ami-12c6146b",
                "instanceType": "t3.micro",
                "subnetID": "${subnetA.status.subnetID}",
                "securityGroupIDs": ["${one.status.id}"],
                "userData": script("echo one"),
                "iamInstanceProfile.name": "first",
            },
            {"State.Name": "running", "UserData.Value": script("echo one")},
        ),
        updates=[
            Edit(
                {
                    "securityGroupIDs": ["${two.status.id}"],
                    "sourceDestCheckEnabled": False,
                    "metadataOptions": {"httpTokens": "required"},
                    "instanceType": "t3.small",
                    "iamInstanceProfile.name": "second",
                    "monitoring.enabled": True,
                    "disableAPITermination": True,
                    "creditSpecification.cpuCredits": "unlimited",
                    "maintenanceOptions.autoRecovery": "disabled",
                },
                {
                    "SecurityGroups[].GroupId": ["${two.status.id}"],
                    "SourceDestCheck": False,
                    "MetadataOptions.HttpTokens": "required",
                    "InstanceType": "t3.small",
                    "IamInstanceProfile.Arn": "${second.status.ackResourceMetadata.arn}",
                    "Monitoring.State": "enabled",
                    "DisableApiTermination.Value": True,
                    "InstanceCreditSpecifications[0].CpuCredits": "unlimited",
                    "MaintenanceOptions.AutoRecovery": "disabled",
                },
            ),
            Edit(
                {"iamInstanceProfile": None, "disableAPITermination": None},
                {"IamInstanceProfile.Arn": None, "DisableApiTermination.Value": False},
            ),
        ],
        drift=lambda cloud, it: cloud.client("ec2").stop_instances(InstanceIds=[it.id]),
        fixed=Edit({"userData": script("echo two")}, {"UserData.Value": script("echo two")}),
    ),
]
