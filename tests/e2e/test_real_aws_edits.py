"""Edits that AWS takes only in a certain form or order, or not at all."""

from support import nodes
from support.checks import SHORT_WINDOW, assert_in_order, assert_refused, assert_settled, only_call
from support.manifests import graph, node


def apply_each(stackctl, *stacks):
    """Gives the last result."""
    *_, last = [stackctl.apply(it, *SHORT_WINDOW) for it in stacks]
    assert_settled(stackctl, stacks[-1])
    return last


def test_a_table_with_ceilings_becomes_provisioned(stackctl, cloud):
    capacity = {"readCapacityUnits": 1, "writeCapacityUnits": 1}
    apply_each(
        stackctl,
        graph("s", nodes.table(onDemandThroughput={"maxReadRequestUnits": 10})),
        graph("s", nodes.table(billingMode="PROVISIONED", provisionedThroughput=capacity)),
    )
    table = cloud.client("dynamodb").describe_table(TableName="orders")["Table"]
    assert table["BillingModeSummary"]["BillingMode"] == "PROVISIONED"


def test_a_dual_stack_function_leaves_its_vpc(stackctl, cloud):
    others = (nodes.vpc(), nodes.subnet(), nodes.security_group(), nodes.role())
    network = {
        "subnetIDs": nodes.SUBNET_IDS[:1],
        "securityGroupIDs": ["${group.status.id}"],
        "ipv6AllowedForDualStack": True,
    }
    apply_each(
        stackctl,
        graph("s", *others, nodes.function(vpcConfig=network)),
        graph("s", *others, nodes.function()),
    )
    assert (
        cloud.client("lambda").get_function_configuration(FunctionName="app")["VpcConfig"][
            "SubnetIds"
        ]
        == []
    )


def test_a_function_gets_its_new_role_before_its_destination(stackctl, cloud):
    others = (nodes.role(), nodes.role("sender", name="sender"), nodes.queue())
    failures = {"destinationConfig": {"onFailure": {"destination": nodes.arn_of("queue")}}}
    after = nodes.function(role=nodes.arn_of("sender"), functionEventInvokeConfig=failures)
    result = apply_each(stackctl, graph("s", *others, nodes.function()), graph("s", *others, after))
    assert_in_order(
        only_call(result, "UpdateFunctionConfiguration"),
        only_call(result, "PutFunctionEventInvokeConfig"),
    )


def test_the_group_of_a_gateway_balancer_is_marked_afterwards(stackctl, cloud):
    spec = {"name": "wall", "protocol": "GENEVE", "port": 6081, "vpcID": nodes.VPC_ID}
    arn = apply_each(
        stackctl, graph("s", nodes.vpc(), node("wall", "elbv2/TargetGroup", spec))
    ).change("wall")["id"]
    (found,) = cloud.client("elbv2").describe_tags(ResourceArns=[arn])["TagDescriptions"]
    assert {"Key": "stackctl.dev/node", "Value": "wall"} in found["Tags"]


def test_a_listener_follows_its_replaced_target_group(stackctl, cloud):
    def stack(name):
        group = node(
            "group",
            "elbv2/TargetGroup",
            {"name": name, "protocol": "HTTP", "port": 80, "vpcID": nodes.VPC_ID},
        )
        forward = [{"type": "forward", "targetGroupARN": nodes.arn_of("group")}]
        return graph(
            "s", *nodes.balancer(), group, nodes.listener("web", 80, defaultActions=forward)
        )

    apply_each(stackctl, stack("old"), stack("new"))
    assert [
        it["TargetGroupName"]
        for it in cloud.client("elbv2").describe_target_groups()["TargetGroups"]
    ] == ["new"]


def test_a_network_balancer_is_refused_its_first_groups(stackctl, cloud):
    def stack(**groups):
        spec = {"name": "lb", "type": "network", "scheme": "internal", "subnets": nodes.SUBNET_IDS}
        return graph(
            "s",
            *nodes.network(),
            nodes.security_group(),
            node("lb", "elbv2/LoadBalancer", spec | groups),
        )

    stackctl.apply(stack())
    assert_refused(
        stackctl.apply(stack(securityGroups=["${group.status.id}"]), status=1), "another name"
    )


def subscribed(**changes):
    spec = {"topicARN": nodes.arn_of("topic"), "protocol": "sqs", "endpoint": nodes.arn_of("queue")}
    topic = node("topic", "sns/Topic", {"name": "news"})
    return graph("s", topic, nodes.queue(), node("feed", "sns/Subscription", spec | changes))


def test_a_subscription_loses_its_filter_and_keeps_its_scope(stackctl, cloud):
    scope = {"filterPolicyScope": "MessageBody"}
    result = apply_each(
        stackctl, subscribed(filterPolicy='{"a": ["b"]}', **scope), subscribed(**scope)
    )
    found = cloud.client("sns").get_subscription_attributes(
        SubscriptionArn=result.change("feed")["id"]
    )
    assert "FilterPolicy" not in found["Attributes"]


def test_a_subscription_that_went_with_its_topic_is_made_again(stackctl, cloud):
    topic = stackctl.apply(subscribed()).change("topic")["id"]
    cloud.client("sns").delete_topic(TopicArn=topic)
    assert stackctl.plan(subscribed(), *SHORT_WINDOW).change("feed")["reason"] == "vanished"
    stackctl.apply(subscribed(), *SHORT_WINDOW)
    assert (
        len(cloud.client("sns").list_subscriptions_by_topic(TopicArn=topic)["Subscriptions"]) == 1
    )


def test_a_filter_of_logs_loses_its_pattern(stackctl, cloud):
    def stack(**pattern):
        sink = {
            "filterName": "all",
            "destinationARN": "arn:aws:lambda:us-west-2:123456789012:function:f",
        }
        return graph(
            "s",
            node(
                "logs",
                "cloudwatchlogs/LogGroup",
                {"name": "app", "subscriptionFilters": [sink | pattern]},
            ),
        )

    apply_each(stackctl, stack(filterPattern="ERROR"), stack())
    (found,) = cloud.client("logs").describe_subscription_filters(logGroupName="app")[
        "subscriptionFilters"
    ]
    assert not found.get("filterPattern")


def test_routes_of_other_services_are_left_alone(stackctl, cloud):
    stack = graph(
        "s", nodes.vpc(), node("table", "ec2/RouteTable", {"vpcID": nodes.VPC_ID, "routes": []})
    )
    stackctl.apply(stack)
    cloud.service_routes = [
        {
            "DestinationCidrBlock": "169.254.171.0/24",
            "GatewayId": "VpcLattice",
            "Origin": "CreateRoute",
        },
        {
            "DestinationCidrBlock": "198.19.0.1/32",
            "NetworkInterfaceId": "eni-1",
            "InstanceOwnerId": "999999999999",
            "Origin": "CreateRoute",
        },
    ]
    assert_settled(stackctl, stack)


def test_a_stopped_instance_gets_another_profile(stackctl, cloud):
    def stack(name):
        profiles = [node(it, "iam/InstanceProfile", {"name": it}) for it in ("old", "new")]
        server = nodes.instance(
            iamInstanceProfile={"name": name}, annotations={"power-state": "stopped"}
        )
        return graph("s", nodes.vpc(), nodes.subnet(), *profiles, server)

    stackctl.apply(stack("old"))
    stackctl.apply(stack("new"), "--timeout=1m")
    (found,) = cloud.client("ec2").describe_iam_instance_profile_associations()[
        "IamInstanceProfileAssociations"
    ]
    assert found["IamInstanceProfile"]["Arn"].endswith("/new")


def test_an_instance_with_two_interfaces_gets_other_groups(stackctl, cloud):
    def stack(used):
        groups = [nodes.security_group(it, name=it) for it in ("old", "new")]
        return graph(
            "s",
            nodes.vpc(),
            nodes.subnet(),
            *groups,
            nodes.instance(securityGroupIDs=[f"${{{used}.status.id}}"]),
        )

    made, ec2 = stackctl.apply(stack("old")), cloud.client("ec2")
    second = ec2.create_network_interface(SubnetId=made.change("subnetA")["id"])["NetworkInterface"]
    ec2.attach_network_interface(
        NetworkInterfaceId=second["NetworkInterfaceId"],
        InstanceId=made.change("server")["id"],
        DeviceIndex=1,
    )
    apply_each(stackctl, stack("new"))
    (instance,) = ec2.describe_instances()["Reservations"][0]["Instances"]
    assert [it["GroupName"] for it in instance["SecurityGroups"]] == ["new"]


def test_monitoring_is_turned_off_with_its_role_still_named(stackctl, cloud):
    apply_each(
        stackctl,
        *(
            graph(
                "s",
                nodes.role(),
                nodes.database(monitoringInterval=it, monitoringRoleARN=nodes.arn_of("role")),
            )
            for it in (60, 0)
        ),
    )
    assert cloud.client("rds").describe_db_instances()["DBInstances"][0]["MonitoringInterval"] == 0


def eks_stack(*others, **changes):
    return graph("s", *nodes.network(), nodes.role(), nodes.cluster(**changes), *others)


def test_a_size_that_is_left_to_an_autoscaler_follows_new_bounds(stackctl, cloud):
    def stack(least):
        sizes = {"minSize": least, "desiredSize": 3, "maxSize": 5}
        return eks_stack(
            nodes.nodegroup(
                scalingConfig=sizes, annotations={"ignore-drift": "spec.scalingConfig.desiredSize"}
            )
        )

    stackctl.apply(stack(1))
    eks, name = cloud.client("eks"), {"clusterName": "main", "nodegroupName": "first"}
    eks.update_nodegroup_config(**name, scalingConfig={"desiredSize": 1})
    apply_each(stackctl, stack(2))
    assert eks.describe_nodegroup(**name)["nodegroup"]["scalingConfig"] == {
        "minSize": 2,
        "desiredSize": 2,
        "maxSize": 5,
    }


def test_a_custom_image_is_sent_no_version(stackctl, cloud):
    def stack(image):
        template = node(
            "template", "ec2/LaunchTemplate", {"name": "nodes", "data": {"imageID": image}}
        )
        used = {
            "id": "${template.status.id}",
            "version": "${string(template.status.latestVersion)}",
        }
        return eks_stack(
            template, nodes.nodegroup(amiType="CUSTOM", version="1.33", launchTemplate=used)
        )

    apply_each(stackctl, stack("ami-11111111"), stack("ami-22222222"))
    found = cloud.client("eks").describe_nodegroup(clusterName="main", nodegroupName="first")
    assert found["nodegroup"]["launchTemplate"]["version"] == "2"


def test_a_cluster_is_refused_edits_that_eks_never_takes(stackctl, cloud):
    def stack(mode="CONFIG_MAP", key="a"):
        provider = {"keyARN": f"arn:aws:kms:us-west-2:123456789012:key/{key}"}
        return eks_stack(
            accessConfig={"authenticationMode": mode},
            encryptionConfig=[{"resources": ["secrets"], "provider": provider}],
        )

    stackctl.apply(stack())
    assert_refused(stackctl.apply(stack(mode="API"), status=1), "API_AND_CONFIG_MAP")
    assert_refused(stackctl.apply(stack(key="b"), status=1), "encryption")
    apply_each(stackctl, stack("API_AND_CONFIG_MAP"), stack("API"))
