"""The network interfaces of functions, by the developer guide's page on VPCs.

Lambda lets go of one some time after the last function that used it. It deletes the interface with
that function's role, so it cannot once the role is gone.
"""

from functools import partial

from cloud.registry import handles, kind, uses
from cloud.services.iam import role_exists
from cloud.wire import AwsError

KIND = "NetworkInterface"
DESCRIPTION = "AWS Lambda VPC ENI-"


@kind("ec2", KIND)
def interfaces(ec2):
    found = ec2.describe_network_interfaces()["NetworkInterfaces"]
    return [
        it["NetworkInterfaceId"]
        for it in found
        if it.get("Description", "").startswith(DESCRIPTION) and it["Status"] == "available"
    ]


def held_interfaces(request):
    """{id: {subnet, groups, role, status}}"""
    return request.table("lambda interfaces", "ec2")


@uses("ec2")
def used_by_interfaces(request):
    for interface in held_interfaces(request).values():
        yield from (interface["subnet"], *interface["groups"])


def let_go(request, identifier):
    interface = held_interfaces(request)[identifier]
    interface["status"] = "available"
    if role_exists(request, interface["role"]):
        request.ask("ec2:DeleteNetworkInterface", NetworkInterfaceId=identifier)


@handles("lambda", "CreateFunction", "UpdateFunctionConfiguration", "DeleteFunction")
def keep_interfaces(request):
    result = request.forward()
    wanted = {
        (subnet, tuple(sorted(it["VpcConfig"]["SecurityGroupIds"]))): it
        for it in request.table("configurations").values()
        for subnet in (it.get("VpcConfig") or {}).get("SubnetIds", [])
    }
    for identifier, interface in list(held_interfaces(request).items()):
        if interface["is_used"] and not wanted.pop(
            (interface["subnet"], interface["groups"]), None
        ):
            interface["is_used"] = False
            request.begin(
                KIND, identifier, "in-use", partial(let_go, request, identifier), deleting=True
            )
    for (subnet, groups), function in wanted.items():
        made = request.moto(
            "ec2:CreateNetworkInterface",
            SubnetId=subnet,
            Groups=list(groups),
            Description=DESCRIPTION + function["FunctionName"],
        )
        held_interfaces(request)[made["NetworkInterface"]["NetworkInterfaceId"]] = {
            "subnet": subnet,
            "groups": groups,
            "role": function["Role"],
            "status": "in-use",
            "is_used": True,
        }
    return result


@handles("ec2", "DescribeNetworkInterfaces")
def describe_interfaces(request):
    for identifier in list(held_interfaces(request)):
        request.poll(KIND, identifier)
    result = request.forward()
    for it in result["NetworkInterfaces"]:
        it["Status"] = (
            held_interfaces(request).get(it["NetworkInterfaceId"], {}).get("status", it["Status"])
        )
    return result


@handles("ec2", "DeleteNetworkInterface")
def refuse_while_attached(request):
    identifier = request.params["NetworkInterfaceId"]
    if held_interfaces(request).get(identifier, {}).get("status") == "in-use":
        raise AwsError("InvalidNetworkInterface.InUse", f"{identifier} is currently in use")
    held_interfaces(request).pop(identifier, None)
    return request.forward()
