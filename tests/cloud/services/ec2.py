"""VPCs, subnets and security groups."""

import ipaddress

from cloud.registry import handles, kind, uses
from cloud.wire import AwsError

CLUSTER_GROUP_PREFIX = "eks-cluster-sg-"
LAUNCH_OPTIONS = {
    "PrivateDnsHostnameTypeOnLaunch": "HostnameType",
    "EnableResourceNameDnsARecordOnLaunch": "EnableResourceNameDnsARecord",
    "EnableResourceNameDnsAAAARecordOnLaunch": "EnableResourceNameDnsAAAARecord",
}


def where(name, *values):
    return [{"Name": name, "Values": list(values)}]


@kind(
    "ec2", "VPC", create="CreateVpc", created_id="result.Vpc.VpcId", absent="InvalidVpcID.NotFound"
)
def vpcs(ec2):
    return [vpc["VpcId"] for vpc in ec2.describe_vpcs()["Vpcs"] if not vpc["IsDefault"]]


@kind(
    "ec2",
    "Subnet",
    create="CreateSubnet",
    created_id="result.Subnet.SubnetId",
    absent="InvalidSubnetID.NotFound",
)
def subnets(ec2):
    return [it["SubnetId"] for it in ec2.describe_subnets()["Subnets"] if not it["DefaultForAz"]]


@kind(
    "ec2",
    "SecurityGroup",
    create="CreateSecurityGroup",
    created_id="result.GroupId",
    absent="InvalidGroup.NotFound",
)
def security_groups(ec2):
    return [
        group["GroupId"]
        for group in ec2.describe_security_groups()["SecurityGroups"]
        if group["GroupName"] != "default"
        and not group["GroupName"].startswith(CLUSTER_GROUP_PREFIX)
    ]


@uses("ec2")
def used_by_security_groups(request):
    for group in request.moto("DescribeSecurityGroups")["SecurityGroups"]:
        if group["GroupName"] != "default":
            yield group.get("VpcId")
        for rule in group["IpPermissions"] + group["IpPermissionsEgress"]:
            named = {pair.get("GroupId") for pair in rule.get("UserIdGroupPairs", [])}
            yield from named - {group["GroupId"]}


@handles("ec2", "DeleteVpc", "DeleteSubnet", "DeleteSecurityGroup")
def refuse_while_in_use(request):
    identifier = next(request.params.get(key) for key in request.params if key.endswith("Id"))
    if request.is_in_use(identifier):
        raise AwsError(
            "DependencyViolation", f"{identifier} has dependencies and cannot be deleted."
        )
    return request.forward()


@handles("ec2", "DeleteVpc")
def refuse_while_gateway_is_attached(request):
    vpc = request.params["VpcId"]
    attached = where("attachment.vpc-id", vpc)
    if request.moto("DescribeInternetGateways", Filters=attached)["InternetGateways"]:
        raise AwsError("DependencyViolation", f"{vpc} has dependencies and cannot be deleted.")
    return request.forward()


@handles("ec2", "CreateVpc")
def create_vpc(request):
    result = request.forward()
    request.begin("VPC", result["Vpc"]["VpcId"], "pending")
    return result


@handles("ec2", "DescribeVpcs")
def describe_vpcs(request):
    result = request.forward()
    for vpc in result["Vpcs"]:
        vpc["State"] = request.poll("VPC", vpc["VpcId"]) or vpc["State"]
    return result


@handles("ec2", "CreateSubnet")
def create_subnet(request):
    if not (zone := request.params.get("AvailabilityZone", request.region)).startswith(
        request.region
    ):
        raise AwsError(
            "InvalidParameterValue", f"Value ({zone}) for parameter availabilityZone is invalid"
        )
    result = request.forward()
    request.begin("Subnet", result["Subnet"]["SubnetId"], "pending")
    return result


@handles("ec2", "ModifyVpcAttribute", "ModifySubnetAttribute")
def one_attribute_at_a_time(request):
    attributes = request.params.keys() - {"VpcId", "SubnetId", "CustomerOwnedIpv4Pool"}
    if len(attributes) != 1:
        raise AwsError("InvalidParameterCombination", "Exactly one attribute can be modified")
    return request.forward()


@handles("ec2", "ModifySubnetAttribute")
def keep_subnet_attributes(request):
    subnet = request.params["SubnetId"]
    request.moto("DescribeSubnets", SubnetIds=[subnet])
    result = request.forward()
    values = {
        name: value["Value"] if isinstance(value, dict) else value
        for name, value in request.params.items()
    }
    request.table("subnet attributes").setdefault(subnet, {}).update(values)
    return result


@handles("ec2", "DescribeSubnets")
def describe_subnets(request):
    result = request.forward()
    for subnet in result["Subnets"]:
        attributes = request.table("subnet attributes").get(subnet["SubnetId"], {})
        subnet |= {"EnableDns64": False} | request.conform("Subnet", attributes)
        subnet["PrivateDnsNameOptionsOnLaunch"] = {
            "HostnameType": "ip-name",
            "EnableResourceNameDnsARecord": False,
            "EnableResourceNameDnsAAAARecord": False,
        } | {
            shown: attributes[name] for name, shown in LAUNCH_OPTIONS.items() if name in attributes
        }
        subnet["State"] = request.poll("Subnet", subnet["SubnetId"]) or subnet["State"]
    return result


@handles("ec2", "AuthorizeSecurityGroupIngress", "AuthorizeSecurityGroupEgress")
def check_ports(request):
    for rule in request.params.get("IpPermissions", []):
        ports = rule.get("FromPort", -1), rule.get("ToPort", -1)
        if rule.get("IpProtocol") in ("tcp", "udp") and not 0 <= ports[0] <= ports[1] <= 65535:
            raise AwsError("InvalidParameterValue", f"Invalid TCP/UDP port range {ports}")
    return request.forward()


@handles("ec2", "DescribeSecurityGroups")
def reorder_rules(request):
    """AWS keeps no order among rules."""
    result = request.forward()
    for group in result["SecurityGroups"]:
        group["IpPermissions"].reverse()
        group["IpPermissionsEgress"].reverse()
    return result


@handles("ec2", "AssociateVpcCidrBlock")
def refuse_a_block_that_the_vpc_has(request):
    block = request.params.get("CidrBlock")
    (vpc,) = request.moto("DescribeVpcs", VpcIds=[request.params["VpcId"]])["Vpcs"]
    for it in vpc["CidrBlockAssociationSet"]:
        if it["CidrBlock"] == block and it["CidrBlockState"]["State"] != "disassociated":
            raise AwsError("CidrConflict", f"{block} conflicts with a block of the VPC")
    return request.forward()


@handles("ec2", "DisassociateVpcCidrBlock")
def refuse_a_block_that_has_subnets(request):
    """The API reference: whatever is associated with the block must be deleted first."""
    blocks = [
        (vpc["VpcId"], ipaddress.ip_network(it.get("CidrBlock") or it["Ipv6CidrBlock"]))
        for vpc in request.moto("DescribeVpcs")["Vpcs"]
        for it in vpc["CidrBlockAssociationSet"] + vpc.get("Ipv6CidrBlockAssociationSet", [])
        if it["AssociationId"] == request.params["AssociationId"]
    ]
    for vpc, block in blocks:
        for subnet in request.moto("DescribeSubnets")["Subnets"]:
            ipv6 = [it["Ipv6CidrBlock"] for it in subnet.get("Ipv6CidrBlockAssociationSet", [])]
            ranges = map(ipaddress.ip_network, [subnet["CidrBlock"], *ipv6])
            if subnet["VpcId"] == vpc and any(block.overlaps(it) for it in ranges):
                raise AwsError(
                    "InvalidCidrBlock.InUse", f"The vpc {vpc} currently has a subnet within {block}"
                )
    return request.forward()


@handles("ec2", "CreateNetworkInterface")
def note_interface(request):
    result = request.forward()
    request.table("interfaces")[result["NetworkInterface"]["NetworkInterfaceId"]] = request.params
    return result


@handles("ec2", "DeleteNetworkInterface")
def forget_interface(request):
    request.table("interfaces").pop(request.params["NetworkInterfaceId"], None)
    return request.forward()


@uses("ec2")
def used_by_interfaces(request):
    for interface in request.table("interfaces").values():
        yield from (interface["SubnetId"], *interface.get("Groups", []))
