"""Internet gateways, elastic addresses and NAT gateways."""

from cloud.registry import handles, kind, uses
from cloud.services.ec2 import where
from cloud.wire import AwsError


@kind(
    "ec2",
    "InternetGateway",
    create="CreateInternetGateway",
    created_id="result.InternetGateway.InternetGatewayId",
    absent="InvalidInternetGatewayID.NotFound",
)
def internet_gateways(ec2):
    return [it["InternetGatewayId"] for it in ec2.describe_internet_gateways()["InternetGateways"]]


@kind(
    "ec2",
    "ElasticIPAddress",
    create="AllocateAddress",
    created_id="result.AllocationId",
    absent="InvalidAllocationID.NotFound",
)
def addresses(ec2):
    return [it["AllocationId"] for it in ec2.describe_addresses()["Addresses"]]


@kind(
    "ec2",
    "NATGateway",
    create="CreateNatGateway",
    created_id="result.NatGateway.NatGatewayId",
    absent="NatGatewayNotFound",
)
def nat_gateways(ec2):
    listed = ec2.describe_nat_gateways()["NatGateways"]
    return [it["NatGatewayId"] for it in listed if it["State"] != "deleted"]


def live_nat_gateways(request):
    listed = request.moto("DescribeNatGateways")["NatGateways"]
    return [it for it in listed if it["State"] != "deleted"]


def allocations_of(gateway):
    return {it["AllocationId"] for it in gateway["NatGatewayAddresses"] if "AllocationId" in it}


@uses("ec2")
def used_by_nat_gateways(request):
    for gateway in live_nat_gateways(request):
        yield gateway["SubnetId"]
        yield from allocations_of(gateway)


def gateways_of(request, vpc):
    attached = where("attachment.vpc-id", vpc)
    listed = request.moto("ec2:DescribeInternetGateways", Filters=attached)["InternetGateways"]
    return [it["InternetGatewayId"] for it in listed]


def has_tags(item, filters):
    tags = {tag["Key"]: tag["Value"] for tag in item.get("Tags", [])}
    return all(
        tags.get(it["Name"].removeprefix("tag:")) in it["Values"]
        for it in filters
        if it["Name"].startswith("tag:")
    )


@handles("ec2", "AttachInternetGateway")
def attach_one_gateway(request):
    vpc = request.params["VpcId"]
    attached = set(gateways_of(request, vpc))
    if request.params["InternetGatewayId"] in attached:
        raise AwsError("Resource.AlreadyAssociated", f"It is already attached to network {vpc}")
    if attached:
        raise AwsError(
            "InvalidParameterValue", f"Network {vpc} already has an internet gateway attached"
        )
    return request.forward()


@handles("ec2", "DetachInternetGateway")
def refuse_while_addresses_are_mapped(request):
    vpc = request.params["VpcId"]
    if any(it["VpcId"] == vpc and allocations_of(it) for it in live_nat_gateways(request)):
        raise AwsError("DependencyViolation", f"Network {vpc} has some mapped public address(es).")
    return request.forward()


@handles("ec2", "AllocateAddress")
def allocate_in_a_vpc(request):
    return request.forward({"Domain": "vpc"} | request.params)


@handles("ec2", "DescribeAddresses")
def describe_addresses(request):
    defaults = {"PublicIpv4Pool": "amazon", "NetworkBorderGroup": request.region}
    return {"Addresses": [defaults | it for it in request.forward()["Addresses"]]}


@handles("ec2", "ReleaseAddress")
def refuse_while_address_is_held(request):
    allocation = request.params.get("AllocationId")
    if request.is_in_use(allocation):
        raise AwsError("InvalidIPAddress.InUse", f"Address {allocation} is in use.")
    return request.forward()


def failure_of(request, vpc):
    """AWS accepts such a request, and the gateway fails later."""
    allocation = request.params.get("AllocationId")
    if allocation and request.is_in_use(allocation):
        return "Resource.AlreadyAssociated", f"Elastic IP address [{allocation}] is in use"
    if allocation and not gateways_of(request, vpc):
        return "Gateway.NotAttached", f"Network {vpc} has no Internet gateway attached"
    return None


@handles("ec2", "CreateNatGateway")
def create_nat_gateway(request):
    params = {"ConnectivityType": "public"} | request.params
    if (params["ConnectivityType"] == "public") != ("AllocationId" in params):
        raise AwsError("MissingParameter", "Public gateways, and only those, take an AllocationId")
    (subnet,) = request.moto("DescribeSubnets", SubnetIds=[params["SubnetId"]])["Subnets"]
    failure = failure_of(request, subnet["VpcId"])
    result = request.forward(params)
    identifier = result["NatGateway"]["NatGatewayId"]
    request.table("gateway failures")[identifier] = failure
    request.begin("NATGateway", identifier, "pending")
    result["NatGateway"]["State"] = "pending"
    return result


@handles("ec2", "DescribeNatGateways")
def describe_nat_gateways(request):
    filters = request.params.get("Filter", [])
    by_id = [it["Values"] for it in filters if it["Name"] == "nat-gateway-id"]

    def matches():
        listed = [it for it in request.forward()["NatGateways"] if has_tags(it, filters)]
        return [it for it in listed if all(it["NatGatewayId"] in values for values in by_id)]

    # A read may end a slow delete, so it is counted before moto is asked.
    states = {
        it["NatGatewayId"]: request.poll("NATGateway", it["NatGatewayId"]) for it in matches()
    }
    if missing := set(request.params.get("NatGatewayIds", [])) - states.keys():
        raise AwsError("NatGatewayNotFound", f"NAT gateway {missing.pop()} was not found")
    gateways = matches()
    for gateway in gateways:
        identifier = gateway["NatGatewayId"]
        failure = request.table("gateway failures").get(identifier)
        if failure and gateway["State"] == "available":
            gateway |= {"State": "failed", "FailureCode": failure[0], "FailureMessage": failure[1]}
        gateway |= {"State": states[identifier] or gateway["State"], "AvailabilityMode": "zonal"}
    return {"NatGateways": gateways}


@handles("ec2", "DeleteNatGateway")
def delete_nat_gateway(request):
    identifier = request.params["NatGatewayId"]
    (gateway,) = request.ask("DescribeNatGateways", NatGatewayIds=[identifier])["NatGateways"]

    def finish():
        request.forward()
        for address in request.moto("DescribeAddresses")["Addresses"]:
            if address["AllocationId"] in allocations_of(gateway) and address.get("AssociationId"):
                request.moto("DisassociateAddress", AssociationId=address["AssociationId"])

    if request.passing_state("NATGateway", identifier) != "deleting":
        request.begin("NATGateway", identifier, "deleting", finish, deleting=True)
    return {"NatGatewayId": identifier}
