"""Where AWS is slower, stricter or less regular than its API's shapes suggest."""

import time

import pytest

from cloud.transitions import FOREVER
from contract import ROLE_ARN, SUBNET_IDS, VPC_ID, cluster, group, network, role, vpc
from support.manifests import graph, node

BRIEF_WINDOW = ("--visibility-window", "200ms")
READER = "arn:aws:iam::123456789012:policy/reader"
RETENTION = {"mode": "GOVERNANCE", "days": 1}
ALLOW_READING = (
    '{"Version": "2012-10-17", "Statement": '
    '[{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}]}'
)


def operations(calls):
    return [call.operation for call in calls]


def eks_stack(cluster_changes=None, **node_changes):
    *needs, main = cluster()
    main["template"]["spec"] |= {"version": "1.32"} | (cluster_changes or {})
    spec = {"name": "w", "clusterName": "main", "nodeRole": ROLE_ARN, "subnets": SUBNET_IDS}
    return graph("eks", *needs, main, node("workers", "eks/Nodegroup", spec | node_changes))


def test_eks_updates_are_followed_to_their_end(stackctl, cloud):
    stackctl.apply(eks_stack())
    cloud.slow("Cluster", "Nodegroup", ready=4)
    cloud.eks_shows_updates = False
    two_changes = {"version": "1.33", "upgradePolicy": {"supportType": "STANDARD"}}

    cloud.eks_update_errors = ["The subnets have no free addresses"]
    failure = stackctl.apply(eks_stack(two_changes), *BRIEF_WINDOW, status=1)
    assert "The subnets have no free addresses" in failure.text
    assert operations(failure.writes) == ["UpdateClusterConfig"]

    success = stackctl.apply(eks_stack(two_changes), *BRIEF_WINDOW)
    assert operations(success.writes) == ["UpdateClusterConfig", "UpdateClusterVersion"]

    cloud.eks_update_errors = ["Pods could not be evicted"]
    upgrade = eks_stack(two_changes, version="1.33")
    assert "Pods could not be evicted" in stackctl.apply(upgrade, status=1).text

    cloud.eks_shows_updates = True
    cloud.faults.fail("DescribeUpdate", "AccessDeniedException", status=403)
    assert operations(stackctl.apply(upgrade).writes) == ["UpdateNodegroupVersion"]


def test_eks_is_given_time_and_has_two_ways_to_say_gone(stackctl, cloud):
    for message in (
        "Error in role params",
        "The provided role doesn't have the Amazon EKS Managed Policies associated with it",
        "IAM role's policy must include the `ec2:DescribeSubnets` action",
    ):
        cloud.faults.fail("CreateCluster", "InvalidParameterException", message, times=1)
    stackctl.apply(graph("eks", *cluster()))

    def is_about_deleted_cluster(call):
        is_deleted = any(it.operation == "DeleteCluster" and not it.error for it in cloud.calls)
        return call.operation == "DescribeCluster" and is_deleted

    busy = "Cannot delete because cluster main currently has an update in progress"
    cloud.faults.fail("DeleteCluster", "ResourceInUseException", busy, status=409, times=3)
    gone = cloud.faults.fail(
        is_about_deleted_cluster, "ClientException", "No cluster found for name: main."
    )
    stackctl.delete("eks", "--visibility-window", "1ms")
    assert gone.calls
    assert cloud.census() == {}


def test_a_node_group_needs_its_template_version_as_a_number(stackctl, cloud):
    stack = eks_stack(launchTemplate={"name": "nodes", "version": "$Latest"})
    refusal = stackctl.apply(stack, status=1)
    assert "status.latestVersion" in refusal.text
    assert refusal.writes == []


def test_a_role_in_a_profile_keeps_its_policies(stackctl, cloud):
    iam, worker = cloud.client("iam"), role("ec2")
    iam.create_policy(PolicyName="reader", PolicyDocument=ALLOW_READING)
    worker["template"]["spec"] |= {"policies": [READER], "inlinePolicies": {"own": ALLOW_READING}}
    stackctl.apply(graph("roles", worker))
    iam.create_instance_profile(InstanceProfileName="theirs")
    iam.add_role_to_instance_profile(InstanceProfileName="theirs", RoleName="role")

    refusal = stackctl.delete("roles", "--visibility-window", "20ms", status=1)
    assert "instance profile theirs" in refusal.text
    assert refusal.writes == []

    iam.remove_role_from_instance_profile(InstanceProfileName="theirs", RoleName="role")
    stackctl.delete("roles")
    assert "Role" not in cloud.census()


def test_tags_can_all_be_renamed_even_in_case_alone(stackctl, cloud):
    def apply(keys):
        worker = role("ec2")
        worker["template"]["spec"]["tags"] = [{"key": it, "value": "v"} for it in keys]
        stackctl.apply(graph("roles", worker), *BRIEF_WINDOW)
        tags = cloud.client("iam").list_role_tags(RoleName="role")["Tags"]
        assert {it["Key"] for it in tags if it["Value"] == "v"} == set(keys)

    apply(["Team", *(f"old{index}" for index in range(43))])
    apply(["team", *(f"new{index}" for index in range(43))])


def test_a_queue_is_given_several_windows_to_show_a_change(stackctl, cloud):
    def stack(delay):
        return graph("sqs", node("queue", "sqs/Queue", {"delaySeconds": delay}))

    stackctl.apply(stack("1"))
    cloud.slow("Queue attributes", ready=FOREVER)
    failure = stackctl.apply(stack("2"), *BRIEF_WINDOW, status=1)
    assert 'reads back as "1"' in failure.stderr
    (write,) = failure.writes
    assert time.monotonic() - write.start >= 6 * 0.2


def test_bucket_configurations_are_read_past_the_first_page(stackctl, cloud):
    metrics = [{"id": f"m{index}"} for index in range(101)]
    stack = graph("s3", node("bucket", "s3/Bucket", {"metrics": metrics}))
    stackctl.apply(stack, *BRIEF_WINDOW)
    assert stackctl.apply(stack).writes == []


def test_the_order_of_cors_rules_counts(stackctl, cloud):
    def stack(*origins):
        rules = [{"allowedMethods": ["GET"], "allowedOrigins": [it]} for it in origins]
        return graph("s3", node("bucket", "s3/Bucket", {"cors": {"corsRules": rules}}))

    stackctl.apply(stack("*", "https://example.com"))
    assert operations(stackctl.apply(stack("https://example.com", "*")).writes) == ["PutBucketCors"]


def test_a_bucket_can_be_read_where_nothing_is_accelerated(stackctl, cloud):
    cloud.client("s3", "eu-north-1").create_bucket(
        Bucket="north", CreateBucketConfiguration={"LocationConstraint": "eu-north-1"}
    )
    reference = {"apiVersion": "s3.services.k8s.aws/v1alpha1", "kind": "Bucket"}
    external = {"id": "bucket", "externalRef": reference | {"metadata": {"name": "north"}}}
    stack = graph("s3", external, outputs={"name": "${bucket.spec.name}"})
    result = stackctl.apply(stack, "--region", "eu-north-1")
    assert result.outputs == {"name": "north"}
    assert "MethodNotAllowed" in [call.error for call in result.calls]


def test_status_that_takes_a_request_is_read_when_it_is_needed(stackctl, cloud):
    nodes = vpc(), group("web")
    assert "DescribeSecurityGroupRules" not in operations(
        stackctl.apply(graph("net", *nodes)).calls
    )
    outputs = {
        "protocol": "${web.status.rules[0].ipProtocol}",
        "isOpen": "${vpc.status.securityGroupDefaultRulesExist}",
    }
    result = stackctl.apply(graph("net", *nodes, outputs=outputs))
    assert result.outputs == {"protocol": "-1", "isOpen": True}


def test_a_listener_waits_for_its_certificate(stackctl, cloud):
    cloud.slow("Certificate", ready=6)
    listener = {
        "loadBalancerRef": {"from": {"name": "balancer"}},
        "port": 443,
        "protocol": "HTTPS",
        "certificates": [{"certificateARN": "${certificate.status.ackResourceMetadata.arn}"}],
        "defaultActions": [
            {
                "type": "fixed-response",
                "fixedResponseConfig": {"statusCode": "200", "contentType": "text/plain"},
            }
        ],
    }
    stack = graph(
        "tls",
        *network(),
        node("certificate", "acm/Certificate", {"domainName": "example.com"}),
        node("balancer", "elbv2/LoadBalancer", {"scheme": "internal", "subnets": SUBNET_IDS}),
        node("listener", "elbv2/Listener", listener),
    )
    errors = [it.error for it in stackctl.apply(stack).writes if it.operation == "CreateListener"]
    assert (errors[0], errors[-1]) == ("UnsupportedCertificate", None)


def test_a_write_that_is_refused_for_having_been_done_is_not_an_error(stackctl, cloud):
    lost = ("AttachInternetGateway", "CreateRoute", "AddRoleToInstanceProfile")
    for operation in (*lost, "ScheduleKeyDeletion"):
        cloud.faults.drop_reply(operation)
    gateway = "${gateway.status.internetGatewayID}"
    routes = [{"destinationCIDRBlock": f"192.0.{it}.0/24", "gatewayID": gateway} for it in (2, 3)]
    stack = graph(
        "lost",
        vpc(),
        role("ec2"),
        node("gateway", "ec2/InternetGateway", {"vpc": VPC_ID}),
        node("table", "ec2/RouteTable", {"vpcID": VPC_ID, "routes": routes}),
        node("profile", "iam/InstanceProfile", {"role": "role"}),
        node("key", "kms/Key", {}),
    )
    assert {it.operation for it in stackctl.apply(stack).writes if it.error} == set(lost)
    assert "KMSInvalidStateException" in [it.error for it in stackctl.delete("lost").writes]
    assert cloud.inventory() == {}


def test_a_database_in_a_broken_network_is_not_waited_for(stackctl, cloud):
    spec = {"dbInstanceIdentifier": "orders", "dbInstanceClass": "db.t3.micro", "engine": "mysql"}
    spec |= {"allocatedStorage": 20, "masterUsername": "app", "manageMasterUserPassword": True}
    stack = graph("db", node("db", "rds/DBInstance", spec))
    stackctl.apply(stack)
    cloud.slow("DBInstance", ready=FOREVER)

    cloud.transitions.begin("DBInstance", "orders", "storage-initialization", None, deleting=False)
    assert stackctl.apply(stack, "--timeout", "60s").writes == []

    cloud.transitions.begin("DBInstance", "orders", "incompatible-network", None, deleting=False)
    refusal = stackctl.delete("db", "--timeout", "60s", status=1)
    assert "skip-final-snapshot" in refusal.text
    assert refusal.writes == []


@pytest.mark.parametrize(
    ("kind", "spec", "operation", "code", "message"),
    [
        (
            "ec2/Instance",
            {"imageID": "ami-12c6146b", "instanceType": "t3.micro"},
            "RunInstances",
            "InvalidParameterValue",
            "Instance profile web has no associated IAM Roles",
        ),
        (
            "s3/Bucket",
            {"versioning": {"status": "Enabled"}, "objectLockEnabledForBucket": True}
            | {"objectLockConfiguration": {"rule": {"defaultRetention": RETENTION}}},
            "PutObjectLockConfiguration",
            "InvalidBucketState",
            "Versioning must be 'Enabled' on the bucket to apply a Object Lock configuration",
        ),
        (
            "acm/Certificate",
            {"domainName": "example.com"},
            "RequestCertificate",
            "ConflictException",
            "It is already being created or updated",
        ),
    ],
)
def test_a_refusal_that_passes_is_tried_again(
    stackctl, cloud, kind, spec, operation, code, message
):
    refusal = cloud.faults.fail(operation, code, message, times=1)
    stackctl.apply(graph("late", node("it", kind, spec)))
    assert refusal.calls
