"""Route tables, and the VPC endpoints that put routes of their own in them."""

import json

from cloud.policies import reformatted
from cloud.registry import handles, kind, uses
from cloud.services.ec2 import where
from cloud.services.ec2_gateways import gateways_of, has_tags
from cloud.wire import AwsError

DESTINATIONS = ("DestinationCidrBlock", "DestinationIpv6CidrBlock", "DestinationPrefixListId")
SERVICE_PREFIX_LIST = "pl-68a54001"
FULL_ACCESS = json.dumps(
    {
        "Version": "2008-10-17",
        "Statement": [{"Effect": "Allow", "Principal": "*", "Action": "*", "Resource": "*"}],
    }
)


@kind(
    "ec2",
    "RouteTable",
    create="CreateRouteTable",
    created_id="result.RouteTable.RouteTableId",
    absent="InvalidRouteTableID.NotFound",
)
def route_tables(ec2):
    return [
        table["RouteTableId"]
        for table in ec2.describe_route_tables()["RouteTables"]
        if not any(it["Main"] for it in table["Associations"])
    ]


@kind(
    "ec2",
    "VPCEndpoint",
    create="CreateVpcEndpoint",
    created_id="result.VpcEndpoint.VpcEndpointId",
    absent="InvalidVpcEndpointId.NotFound",
)
def endpoints(ec2):
    listed = ec2.describe_vpc_endpoints()["VpcEndpoints"]
    return [it["VpcEndpointId"] for it in listed if it["State"] != "deleted"]


def live_endpoints(request):
    listed = request.ask("DescribeVpcEndpoints")["VpcEndpoints"]
    return [it for it in listed if it["State"] != "deleted"]


@uses("ec2")
def used_by_endpoints(request):
    for endpoint in live_endpoints(request):
        yield endpoint["VpcId"]
        yield from endpoint.get("SubnetIds", [])
        yield from (group["GroupId"] for group in endpoint.get("Groups", []))


@handles("ec2", "CreateRoute", "ReplaceRoute")
def check_route(request):
    params = request.params
    targets = params.keys() - {"RouteTableId", *DESTINATIONS}
    if len(targets) != 1 or len(params) != 3:
        raise AwsError("InvalidParameterCombination", "A route has one destination and one target")
    identifiers = [params["RouteTableId"]]
    (table,) = request.moto("DescribeRouteTables", RouteTableIds=identifiers)["RouteTables"]
    if "NatGatewayId" in params:
        listed = request.moto("DescribeNatGateways", NatGatewayIds=[params["NatGatewayId"]])
        if not any(it["State"] == "available" for it in listed["NatGateways"]):
            raise AwsError("InvalidNatGatewayID.NotFound", "The NAT gateway does not exist")
    gateway = params.get("GatewayId", "")
    if gateway.startswith("igw-") and gateway not in gateways_of(request, table["VpcId"]):
        raise AwsError(
            "InvalidParameterValue",
            f"route table {identifiers[0]} and network gateway {gateway} belong to different "
            "networks",
        )
    return request.forward()


@handles("ec2", "DeleteRoute")
def delete_route(request):
    if request.params.keys() - {"RouteTableId", *DESTINATIONS}:
        raise AwsError("UnknownParameter", "A route is deleted by its destination")
    if request.params.get("DestinationPrefixListId") == SERVICE_PREFIX_LIST:
        raise AwsError("InvalidParameterValue", "cannot remove VPC endpoint route")
    return request.forward()


@handles("ec2", "DescribeRouteTables")
def show_endpoint_routes(request):
    result = request.forward()
    gateways = live_endpoints(request)
    for table in result["RouteTables"]:
        table["Routes"] = table["Routes"][::-1] + [
            {
                "DestinationPrefixListId": SERVICE_PREFIX_LIST,
                "GatewayId": endpoint["VpcEndpointId"],
                "Origin": "CreateRoute",
                "State": "active",
            }
            for endpoint in gateways
            if table["RouteTableId"] in endpoint.get("RouteTableIds", [])
        ]
        table["Routes"] += request.cloud.service_routes
    return result


@handles("ec2", "DescribeRouteTables")
def filter_by_gateway(request):
    match request.params.get("Filters"):
        case [{"Name": "association.gateway-id", "Values": gateways}]:
            tables = request.forward({})["RouteTables"]
            return {
                "RouteTables": [
                    table
                    for table in tables
                    if any(it.get("GatewayId") in gateways for it in table["Associations"])
                ]
            }
    return request.forward()


@handles("ec2", "DeleteSubnet")
def end_association_with_subnet(request):
    subnet = request.params["SubnetId"]
    tables = request.moto("DescribeRouteTables", Filters=where("association.subnet-id", subnet))
    result = request.forward()
    for table in tables["RouteTables"]:
        for it in table["Associations"]:
            if it.get("SubnetId") == subnet:
                request.moto("DisassociateRouteTable", AssociationId=it["RouteTableAssociationId"])
    return result


@handles("ec2", "AssociateRouteTable")
def associate_one_table(request):
    subnet = request.params.get("SubnetId")
    associated = where("association.subnet-id", subnet)
    if subnet and request.moto("DescribeRouteTables", Filters=associated)["RouteTables"]:
        raise AwsError("Resource.AlreadyAssociated", f"{subnet} already has a route table")
    return request.forward()


def without_route_tables(params):
    """moto loses track of the routes that it makes for them."""
    return {name: it for name, it in params.items() if not name.endswith("RouteTableIds")}


def keep_endpoint_settings(request, identifier):
    settings = request.table("endpoint settings").setdefault(identifier, {})
    for name in ("IpAddressType", "DnsOptions", "PrivateDnsEnabled"):
        if name in request.params:
            settings[name] = request.params[name]
    tables = (
        settings.get("RouteTableIds", [])
        + request.params.get("RouteTableIds", [])
        + request.params.get("AddRouteTableIds", [])
    )
    removed = request.params.get("RemoveRouteTableIds", [])
    settings["RouteTableIds"] = [it for it in dict.fromkeys(tables) if it not in removed]
    if "PolicyDocument" in request.params:
        policy = request.params["PolicyDocument"]
        settings["PolicyDocument"] = reformatted(policy, "InvalidPolicyDocument")
    if request.params.get("ResetPolicy"):
        settings["PolicyDocument"] = FULL_ACCESS


@handles("ec2", "CreateVpcEndpoint")
def create_endpoint(request):
    params = {"VpcEndpointType": "Gateway"} | request.params
    is_gateway = params["VpcEndpointType"] == "Gateway"
    foreign = {"SubnetIds", "SecurityGroupIds"} if is_gateway else {"RouteTableIds"}
    if foreign & params.keys():
        raise AwsError("InvalidParameter", f"This type of endpoint takes none of {foreign}")
    result = request.forward({"PrivateDnsEnabled": not is_gateway} | without_route_tables(params))
    identifier = result["VpcEndpoint"]["VpcEndpointId"]
    request.table("endpoint settings")[identifier] = {
        "PolicyDocument": FULL_ACCESS,
        "IpAddressType": "ipv4",
    }
    keep_endpoint_settings(request, identifier)
    request.begin("VPCEndpoint", identifier, "pending")
    return result


@handles("ec2", "ModifyVpcEndpoint")
def modify_endpoint(request):
    identifier = request.params["VpcEndpointId"]
    if state := request.passing_state("VPCEndpoint", identifier):
        raise AwsError("InvalidState", f"Endpoint must be in the available state, not {state}")
    result = request.forward(without_route_tables(request.params))
    keep_endpoint_settings(request, identifier)
    request.begin("VPCEndpoint", identifier, "pending")
    return result


@handles("ec2", "DescribeVpcEndpoints")
def describe_endpoints(request):
    filters = request.params.get("Filters", [])
    by_id = [it["Values"] for it in filters if it["Name"] == "vpc-endpoint-id"]
    listed = [
        it
        for it in request.forward(request.params | {"Filters": []})["VpcEndpoints"]
        if has_tags(it, filters) and all(it["VpcEndpointId"] in values for values in by_id)
    ]
    for endpoint in listed:
        identifier = endpoint["VpcEndpointId"]
        endpoint |= request.table("endpoint settings").get(identifier, {})
        endpoint["State"] = request.poll("VPCEndpoint", identifier) or endpoint["State"]
    return {"VpcEndpoints": listed}


@handles("ec2", "DeleteVpcEndpoints")
def delete_endpoints(request):
    """This call reports its failures inside a successful reply."""
    live = {it["VpcEndpointId"] for it in live_endpoints(request)}
    failures = []
    for identifier in request.params["VpcEndpointIds"]:
        if identifier not in live:
            code = "InvalidVpcEndpoint.NotFound"
        elif request.passing_state("VPCEndpoint", identifier) == "pending":
            code = "InvalidState"
        else:
            request.moto("DeleteVpcEndpoints", VpcEndpointIds=[identifier])
            continue
        error = {"Code": code, "Message": f"{identifier} cannot be deleted"}
        failures.append({"ResourceId": identifier, "Error": error})
    return {"Unsuccessful": failures}


@handles("ec2", "AssociateRouteTable")
def give_a_gateway_one_table(request):
    gateway = request.params.get("GatewayId")
    tables = request.moto("DescribeRouteTables")["RouteTables"] if gateway else []
    if any(it.get("GatewayId") == gateway for table in tables for it in table["Associations"]):
        raise AwsError("Resource.AlreadyAssociated", f"{gateway} already has a route table")
    return request.forward()
