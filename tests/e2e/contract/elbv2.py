from contract import SUBNET_IDS, VPC_ID, Case, Edit, group, network, subnet, vpc
from contract.ec2_network import GATEWAY
from support.manifests import node

IDLE = "Attributes[?Key == 'idle_timeout.timeout_seconds'].Value"
DRAIN = "Attributes[?Key == 'deregistration_delay.timeout_seconds'].Value"
WEIGHTS = "DefaultActions[].ForwardConfig.TargetGroups[].Weight"
WEB = {"port": 80, "protocol": "HTTP", "targetType": "ip", "vpcID": VPC_ID}
INTERNAL = {"scheme": "internal", "subnets": SUBNET_IDS}
CERTIFICATE_ARN = "${certificate.status.ackResourceMetadata.arn}"


def read_balancer(cloud, it):
    elbv2 = cloud.client("elbv2")
    (balancer,) = elbv2.describe_load_balancers(LoadBalancerArns=[it.arn])["LoadBalancers"]
    attributes = elbv2.describe_load_balancer_attributes(LoadBalancerArn=it.arn)
    return balancer | attributes | elbv2.describe_tags(ResourceArns=[it.arn])


def read_group(cloud, it):
    elbv2 = cloud.client("elbv2")
    return (
        elbv2.describe_target_groups(TargetGroupArns=[it.arn])["TargetGroups"][0]
        | elbv2.describe_target_group_attributes(TargetGroupArn=it.arn)
        | elbv2.describe_target_health(TargetGroupArn=it.arn)
        | elbv2.describe_tags(ResourceArns=[it.arn])
    )


def read_listener(cloud, it):
    elbv2 = cloud.client("elbv2")
    (listener,) = elbv2.describe_listeners(ListenerArns=[it.arn])["Listeners"]
    return listener | elbv2.describe_tags(ResourceArns=[it.arn])


def attribute(key, value):
    return [{"key": key, "value": value}]


def named(name):
    return {"from": {"name": name}}


def split(**weights):
    groups = [{"targetGroupRef": named(name), "weight": it} for name, it in weights.items()]
    return [{"type": "forward", "forwardConfig": {"targetGroups": groups}}]


CASES = [
    Case(
        "elbv2/LoadBalancer",
        read_balancer,
        needs=[*network(), subnet("c"), GATEWAY, group("first"), group("second")],
        create=Edit(
            {"name": "web", "subnets": SUBNET_IDS, "securityGroupRefs": [named("first")]},
            {"State.Code": "active", "SecurityGroups": ["${first.status.id}"]},
        ),
        updates=[
            Edit(
                {
                    "subnets": [SUBNET_IDS[0], "${subnetC.status.subnetID}"],
                    "securityGroupRefs": [named("second")],
                    "ipAddressType": "dualstack",
                    "attributes": attribute("idle_timeout.timeout_seconds", "120"),
                },
                {
                    "AvailabilityZones[].ZoneName": ["us-west-2a", "us-west-2c"],
                    "SecurityGroups": ["${second.status.id}"],
                    "IpAddressType": "dualstack",
                    IDLE: ["120"],
                },
            )
        ],
        drift=lambda cloud, it: cloud.client("elbv2").modify_load_balancer_attributes(
            LoadBalancerArn=it.arn,
            Attributes=[{"Key": "idle_timeout.timeout_seconds", "Value": "5"}],
        ),
        fixed=Edit({"scheme": "internal"}, {"Scheme": "internal"}),
    ),
    Case(
        "elbv2/TargetGroup",
        read_group,
        needs=[vpc()],
        create=Edit(
            WEB | {"name": "web", "targets": [{"id": "10.0.0.5"}, {"id": "10.0.0.6", "port": 81}]},
            {"TargetHealthDescriptions[].Target.Id": ["10.0.0.5", "10.0.0.6"]},
        ),
        updates=[
            Edit(
                {
                    "healthCheckPath": "/health",
                    "matcher.httpCode": "200-299",
                    "attributes": attribute("deregistration_delay.timeout_seconds", "30"),
                    "targets": [{"id": "10.0.0.5"}, {"id": "10.0.0.7"}],
                },
                {
                    "HealthCheckPath": "/health",
                    "Matcher.HttpCode": "200-299",
                    DRAIN: ["30"],
                    "TargetHealthDescriptions[].Target.Id": ["10.0.0.5", "10.0.0.7"],
                },
            )
        ],
        drift=lambda cloud, it: cloud.client("elbv2").deregister_targets(
            TargetGroupArn=it.arn, Targets=[{"Id": "10.0.0.7"}]
        ),
        fixed=Edit({"port": 8080}, {"Port": 8080}),
    ),
    Case(
        "elbv2/Listener",
        read_listener,
        needs=[
            *network(),
            node("balancer", "elbv2/LoadBalancer", INTERNAL),
            node("next", "elbv2/LoadBalancer", INTERNAL),
            node("blue", "elbv2/TargetGroup", WEB),
            node("green", "elbv2/TargetGroup", WEB),
            node("certificate", "acm/Certificate", {"domainName": "example.com"}),
        ],
        create=Edit(
            {
                "loadBalancerRef": named("balancer"),
                "port": 80,
                "protocol": "HTTP",
                "defaultActions": [{"type": "forward", "targetGroupRef": named("blue")}],
            },
            {WEIGHTS: [1]},
        ),
        updates=[
            Edit({"defaultActions": split(blue=70, green=30)}, {WEIGHTS: [70, 30]}),
            Edit(
                {
                    "port": 443,
                    "protocol": "HTTPS",
                    "certificates": [{"certificateARN": CERTIFICATE_ARN, "isDefault": True}],
                },
                {
                    "Port": 443,
                    "Protocol": "HTTPS",
                    "Certificates[].CertificateArn": [CERTIFICATE_ARN],
                },
            ),
        ],
        drift=lambda cloud, it: cloud.client("elbv2").modify_listener(
            ListenerArn=it.arn, Protocol="HTTP"
        ),
        fixed=Edit(
            {"loadBalancerRef": named("next")},
            {"LoadBalancerArn": "${next.status.ackResourceMetadata.arn}"},
        ),
    ),
]
