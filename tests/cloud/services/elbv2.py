"""Load balancers, target groups and listeners."""

from copy import deepcopy

from cloud.registry import handles, kind, uses
from cloud.services.acm import is_issued
from cloud.services.ec2_gateways import gateways_of
from cloud.wire import AwsError

SECURE = ("HTTPS", "TLS")


@kind(
    "elbv2",
    "LoadBalancer",
    create="CreateLoadBalancer",
    created_id="result.LoadBalancers[0].LoadBalancerArn",
    absent="LoadBalancerNotFound",
)
def balancers(elbv2):
    return [it["LoadBalancerArn"] for it in elbv2.describe_load_balancers()["LoadBalancers"]]


@kind(
    "elbv2",
    "TargetGroup",
    create="CreateTargetGroup",
    created_id="result.TargetGroups[0].TargetGroupArn",
    absent="TargetGroupNotFound",
)
def target_groups(elbv2):
    return [it["TargetGroupArn"] for it in elbv2.describe_target_groups()["TargetGroups"]]


@kind(
    "elbv2",
    "Listener",
    create="CreateListener",
    created_id="result.Listeners[0].ListenerArn",
    absent="ListenerNotFound",
)
def listeners(elbv2):
    return [
        listener["ListenerArn"]
        for balancer in balancers(elbv2)
        for listener in elbv2.describe_listeners(LoadBalancerArn=balancer)["Listeners"]
    ]


def groups_in(actions):
    for action in actions:
        yield from (
            it["TargetGroupArn"] for it in action.get("ForwardConfig", {}).get("TargetGroups", [])
        )


@uses("elbv2")
def used_by_balancers(request):
    for balancer in request.moto("DescribeLoadBalancers")["LoadBalancers"]:
        yield from (zone["SubnetId"] for zone in balancer["AvailabilityZones"])
        yield from balancer.get("SecurityGroups", [])
        arn = balancer["LoadBalancerArn"]
        for listener in request.ask("DescribeListeners", LoadBalancerArn=arn)["Listeners"]:
            yield from (it["CertificateArn"] for it in listener.get("Certificates", []))
            yield from groups_in(listener["DefaultActions"])


def invalid(message):
    return AwsError("ValidationError", message)


def checked_subnets(request, balancer_type):
    params = request.params
    if ("Subnets" in params) == ("SubnetMappings" in params):
        raise invalid("Either subnets or subnet mappings must be specified, not both")
    identifiers = params.get("Subnets") or [it["SubnetId"] for it in params["SubnetMappings"]]
    subnets = request.moto("ec2:DescribeSubnets", SubnetIds=identifiers)["Subnets"]
    if balancer_type == "application" and len({it["AvailabilityZone"] for it in subnets}) < 2:
        raise invalid("At least two subnets in two different Availability Zones must be specified")
    return subnets


@handles("elbv2", "CreateLoadBalancer")
def create_balancer(request):
    params = {"Type": "application", "Scheme": "internet-facing"} | request.params
    vpc = checked_subnets(request, params["Type"])[0]["VpcId"]
    if params["Scheme"] == "internet-facing" and not gateways_of(request, vpc):
        raise AwsError("InvalidSubnet", f"VPC {vpc} has no internet gateway")
    for balancer in request.moto("DescribeLoadBalancers")["LoadBalancers"]:
        if balancer["LoadBalancerName"] != params["Name"]:
            continue
        if request.table("created with")[balancer["LoadBalancerArn"]] != params:
            raise AwsError("DuplicateLoadBalancerName", "It exists with different settings")
        return {"LoadBalancers": [balancer]}
    result = request.forward(params)
    arn = result["LoadBalancers"][0]["LoadBalancerArn"]
    request.table("created with")[arn] = params
    request.table("address types")[arn] = params.get("IpAddressType", "ipv4")
    request.begin("LoadBalancer", arn, "provisioning")
    return result


@handles("elbv2", "DescribeLoadBalancers")
def describe_balancers(request):
    result = request.forward()
    for balancer in result["LoadBalancers"]:
        arn = balancer["LoadBalancerArn"]
        balancer["State"] = {"Code": request.poll("LoadBalancer", arn) or "active"}
        balancer["IpAddressType"] = request.table("address types")[arn]
    return result


@handles("elbv2", "SetIpAddressType")
def set_address_type(request):
    request.table("address types")[request.params["LoadBalancerArn"]] = request.params[
        "IpAddressType"
    ]
    return {"IpAddressType": request.params["IpAddressType"]}


@handles("elbv2", "SetSubnets")
def set_subnets(request):
    arns = [request.params["LoadBalancerArn"]]
    (balancer,) = request.moto("DescribeLoadBalancers", LoadBalancerArns=arns)["LoadBalancers"]
    checked_subnets(request, balancer["Type"])
    return request.forward()


@handles("elbv2", "SetSecurityGroups")
def refuse_the_first_groups_of_a_network_balancer(request):
    made_with = request.table("created with")[request.params["LoadBalancerArn"]]
    if made_with["Type"] == "network" and not made_with.get("SecurityGroups"):
        raise AwsError("InvalidConfigurationRequest", "It was created without security groups")
    return request.forward()


@handles("elbv2", "DeleteLoadBalancer")
def refuse_while_protected(request):
    attributes = request.moto("DescribeLoadBalancerAttributes", **request.params)["Attributes"]
    if {"Key": "deletion_protection.enabled", "Value": "true"} in attributes:
        raise AwsError(
            "OperationNotPermitted", "It cannot be deleted because deletion protection is enabled"
        )
    return request.forward()


@handles("elbv2", "CreateTargetGroup")
def create_target_group(request):
    # terraform-provider-aws issue 20144.
    if request.params.get("Protocol") == "GENEVE" and "Tags" in request.params:
        raise invalid("You cannot specify tags on creation of a GENEVE target group")
    for group in request.moto("DescribeTargetGroups")["TargetGroups"]:
        if request.table("created with")[group["TargetGroupArn"]] == request.params:
            return {"TargetGroups": [group]}
    result = request.forward()
    request.table("created with")[result["TargetGroups"][0]["TargetGroupArn"]] = request.params
    return result


@handles("elbv2", "DeleteTargetGroup")
def refuse_while_forwarded_to(request):
    if request.is_in_use(arn := request.params["TargetGroupArn"]):
        raise AwsError("ResourceInUse", f"Target group '{arn}' is in use by a listener or a rule")
    return request.forward()


def shown_action(request, given):
    """A forward is shown in both of its forms, and a client's secret never."""
    action = deepcopy(given)
    action.get("AuthenticateOidcConfig", {}).pop("ClientSecret", None)
    if action["Type"] == "forward":
        single = [{"TargetGroupArn": action.get("TargetGroupArn")}]
        forward = action.setdefault("ForwardConfig", {"TargetGroups": single})
        forward.setdefault("TargetGroupStickinessConfig", {"Enabled": False})
        forward["TargetGroups"] = [{"Weight": 1} | it for it in reversed(forward["TargetGroups"])]
        arns = list(groups_in([action]))
        request.moto("DescribeTargetGroups", TargetGroupArns=arns)
        if len(arns) == 1:
            action["TargetGroupArn"] = arns[0]
    return action


def listener_after(request, before):
    listener = before | request.conform("Listener", request.params)
    listener["DefaultActions"] = [shown_action(request, it) for it in listener["DefaultActions"]]
    if listener.get("Protocol") in SECURE:
        if len(listener.get("Certificates", [])) != 1:
            raise invalid("Exactly one certificate must be specified for a secure listener")
        arn = listener["Certificates"][0]["CertificateArn"]
        if ":acm:" in arn and not is_issued(request, arn):
            raise AwsError("UnsupportedCertificate", f"The certificate '{arn}' cannot be used")
        listener["Certificates"] = [{"CertificateArn": arn}]
        listener.setdefault("SslPolicy", "ELBSecurityPolicy-2016-08")
    elif request.params.keys() & {"Certificates", "SslPolicy"}:
        raise invalid("A certificate or security policy cannot be specified for this protocol")
    else:
        listener = {
            name: it for name, it in listener.items() if name not in ("Certificates", "SslPolicy")
        }
    return listener


def listener_on_port(request, listener):
    listed = request.ask("DescribeListeners", LoadBalancerArn=listener["LoadBalancerArn"])
    return next((it for it in listed["Listeners"] if it.get("Port") == listener.get("Port")), None)


@handles("elbv2", "CreateListener")
def create_listener(request):
    listener = listener_after(request, {})
    if existing := listener_on_port(request, listener):
        if existing | listener != existing:
            raise AwsError("DuplicateListener", "A listener already exists on this port")
        return {"Listeners": [existing]}
    arn = request.forward()["Listeners"][0]["ListenerArn"]
    request.table("listeners")[arn] = listener | {"ListenerArn": arn}
    return {"Listeners": [request.table("listeners")[arn]]}


@handles("elbv2", "ModifyListener")
def modify_listener(request):
    arn = request.params["ListenerArn"]
    (before,) = request.ask("DescribeListeners", ListenerArns=[arn])["Listeners"]
    listener = listener_after(request, before)
    if listener_on_port(request, listener) not in (None, before):
        raise AwsError("DuplicateListener", "A listener already exists on this port")
    # moto refuses to delete a target group that its own copy of the listener forwards to.
    if "DefaultActions" in request.params:
        request.moto(
            "ModifyListener", ListenerArn=arn, DefaultActions=request.params["DefaultActions"]
        )
    request.table("listeners")[arn] = listener
    return {"Listeners": [listener]}


@handles("elbv2", "DescribeListeners")
def describe_listeners(request):
    arns = [it["ListenerArn"] for it in request.forward()["Listeners"]]
    return {"Listeners": [deepcopy(request.table("listeners")[arn]) for arn in arns]}
