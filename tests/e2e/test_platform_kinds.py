"""What is particular to the kinds that platforms are built of, beyond their contract."""

from contract import SUBNET_IDS, VPC_ID, cluster, network, role, vpc
from contract.awslambda import OLD_CODE
from contract.dynamodb import attributes, key
from contract.ec2_network import ADDRESS, ADDRESS_ID, GATEWAY, OTHER_VPC, route
from contract.elbv2 import INTERNAL, WEB, attribute, named
from contract.route53 import values
from contract.secretsmanager import VALUES
from support.checks import (
    SHORT_WINDOW,
    assert_in_order,
    assert_refused,
    assert_settled,
    calls_to,
    kill_after,
    only_call,
    operations_written,
)
from support.manifests import graph, node

ROLE_ARN = "arn:aws:iam::123456789012:role/admin"
PRIVATE_ZONE = node(
    "private", "route53/HostedZone", {"name": "corp.test", "vpc": {"vpcID": VPC_ID}}
)


def table(name="id", **more):
    spec = {"tableName": "orders", "billingMode": "PAY_PER_REQUEST", "keySchema": key(name)}
    return node(
        "orders",
        "dynamodb/Table",
        spec | {"attributeDefinitions": attributes(**{name: "S"})} | more,
    )


def record(identifier, name, **spec):
    plain = {"recordType": "A", "ttl": 60, "resourceRecords": values("192.0.2.1")}
    placed = {"hostedZoneID": "${zone.status.id}", "name": name}
    return node(identifier, "route53/RecordSet", placed | (spec or plain))


def zone(name, **annotations):
    return node("zone", "route53/HostedZone", {"name": name}, annotations=annotations)


def test_a_new_key_for_a_table_is_refused_until_the_loss_is_allowed(stackctl, cloud):
    stackctl.apply(graph("shop", table()))
    dynamodb = cloud.client("dynamodb")
    dynamodb.put_item(TableName="orders", Item={"id": {"S": "1"}})
    rekeyed = graph("shop", table("number"))
    assert_refused(
        stackctl.apply(rekeyed, status=1), "keySchema", "with its data", "--allow-replace orders"
    )
    assert dynamodb.scan(TableName="orders")["Count"] == 1

    allowed = stackctl.apply(rekeyed, "--allow-replace", "orders")
    assert_in_order(only_call(allowed, "DeleteTable"), only_call(allowed, "CreateTable"))
    schema = dynamodb.describe_table(TableName="orders")["Table"]["KeySchema"]
    assert schema == [{"AttributeName": "number", "KeyType": "HASH"}]


def test_a_table_is_left_alone_while_it_hides_its_tags(stackctl, cloud):
    cloud.slow("Table", ready=2)
    assert operations_written(stackctl.apply(graph("shop", table()))) == ["CreateTable"]


def test_a_table_that_someone_made_under_our_name_is_not_deleted(stackctl, cloud):
    made = stackctl.apply(graph("shop", table()))
    dynamodb = cloud.client("dynamodb")
    dynamodb.delete_table(TableName="orders")
    dynamodb.create_table(**only_call(made, "CreateTable").params | {"Tags": []})
    assert stackctl.delete("shop", *SHORT_WINDOW).writes == []


def test_deleting_a_table_touches_no_replica_that_the_manifest_lacks(stackctl, cloud):
    stream = {"streamEnabled": True, "streamViewType": "NEW_AND_OLD_IMAGES"}
    stackctl.apply(graph("shop", table(streamSpecification=stream)))
    elsewhere = [{"Create": {"RegionName": "eu-west-1"}}]
    cloud.client("dynamodb").update_table(TableName="orders", ReplicaUpdates=elsewhere)
    assert calls_to(stackctl.delete("shop", status=1), "UpdateTable") == []


def test_empty_values_from_a_definition_count_as_unset(stackctl, cloud):
    stack = graph(
        "shop",
        table(globalSecondaryIndexes=[], tableClass=""),
        node("logs", "cloudwatchlogs/LogGroup", {"kmsKeyID": ""}),
    )
    assert "kmsKeyId" not in only_call(stackctl.apply(stack), "CreateLogGroup").params
    assert_settled(stackctl, stack)


def test_an_access_entry_waits_for_the_cluster_that_a_plain_string_names(stackctl, cloud):
    cloud.slow("Cluster", ready=2)
    entry = node("entry", "eks/AccessEntry", {"clusterName": "main", "principalARN": ROLE_ARN})
    made = stackctl.apply(graph("platform", entry, role("ec2", "admin"), *cluster()))
    assert only_call(made, "CreateAccessEntry").error is None
    deleted = stackctl.delete("platform")
    assert_in_order(only_call(deleted, "DeleteAccessEntry"), only_call(deleted, "DeleteCluster"))


def test_dots_case_and_escapes_in_names_make_no_difference(stackctl, cloud):
    def stack(zone_name, relative, whole, wildcard, target):
        alias = {"dnsName": target, "hostedZoneID": "Z2FDTNDATAQYW2"}
        return graph(
            "dns",
            zone(zone_name),
            record("apex", None),
            record("relative", relative),
            record("whole", whole),
            record("wildcard", wildcard),
            record("alias", "cdn", recordType="A", aliasTarget=alias),
        )

    first = stack("Example.com", "WWW", "api.example.com", "*.apps", "D1.cloudfront.net")
    stackctl.apply(first)
    assert cloud.inventory()["RecordSet"] == [
        f"{name}example.com. A" for name in ("\\052.apps.", "api.", "cdn.", "", "www.")
    ]
    # One reads the zone, and one gives all the records its name.
    assert len(calls_to(assert_settled(stackctl, first), "GetHostedZone")) == 2
    respelt = ("example.com.", "www.example.com.", "API", "\\052.apps", "d1.cloudfront.net.")
    assert_settled(stackctl, stack(*respelt))


def test_routed_records_of_one_name_are_objects_of_their_own(stackctl, cloud):
    plain = {"recordType": "A", "ttl": 60, "resourceRecords": values("192.0.2.1"), "weight": 1}
    blue, green = (record(it, "www", setIdentifier=it, **plain) for it in ("blue", "green"))
    both = graph("dns", zone("example.com"), blue, green)
    assert stackctl.apply(both).change("blue")["id"].endswith("/www.example.com./A/blue")
    assert_settled(stackctl, both)
    stackctl.apply(graph("dns", zone("example.com"), green))
    assert cloud.inventory()["RecordSet"] == ["www.example.com. A green"]


def test_a_change_to_a_record_is_followed_until_it_is_in_sync(stackctl, cloud):
    def stack(ttl):
        www = record("www", "www", recordType="A", ttl=ttl, resourceRecords=values("192.0.2.1"))
        return graph("dns", zone("example.com"), www, outputs={"status": "${www.status.status}"})

    cloud.slow("RecordSet", ready=2)
    for ttl in (60, 300):
        result = stackctl.apply(stack(ttl))
        assert [it.error for it in calls_to(result, "GetChange")] == [None] * 3
        assert result.outputs == {"status": "INSYNC"}
    assert calls_to(assert_settled(stackctl, stack(300)), "GetChange") == []


def test_a_zone_with_the_records_of_others_is_emptied_only_on_request(stackctl, cloud):
    identifier = stackctl.apply(graph("dns", zone("example.com"))).change("zone")["id"]
    stray = {
        "Name": "a.example.com",
        "Type": "A",
        "TTL": 1,
        "ResourceRecords": [{"Value": "192.0.2.9"}],
    }
    batch = {"Changes": [{"Action": "CREATE", "ResourceRecordSet": stray}]}
    cloud.client("route53").change_resource_record_sets(HostedZoneId=identifier, ChangeBatch=batch)
    assert_refused(stackctl.apply(graph("other", zone("example.com.")), status=1), "default/dns")
    assert_refused(
        stackctl.apply(graph("dns", zone("example.com"), record("a", "a")), status=1), "--adopt"
    )
    assert "empty-on-delete" in stackctl.delete("dns", status=1).text
    assert cloud.census() == {"HostedZone": 1, "RecordSet": 1}

    stackctl.apply(graph("dns", zone("example.com", **{"empty-on-delete": "true"})))
    stackctl.delete("dns")
    assert cloud.inventory() == {}


def test_a_zone_that_was_never_tagged_is_deleted_with_its_stack(stackctl, cloud):
    stack = graph("dns", vpc(), PRIVATE_ZONE)
    kill_after(stackctl, cloud, "CreateHostedZone", "apply", "--yes", stack)
    assert cloud.census()["HostedZone"] == 1
    stackctl.delete("dns", *SHORT_WINDOW)
    assert cloud.inventory() == {}


def test_a_private_zone_loses_no_network_by_an_omission(stackctl, cloud):
    both = [{"vpcID": VPC_ID}, {"vpcID": "${other.status.vpcID}"}]
    listing = node("private", "route53/HostedZone", {"name": "corp.test", "vpcs": both})
    stackctl.apply(graph("dns", vpc(), OTHER_VPC, listing))
    refused = stackctl.apply(graph("dns", vpc(), OTHER_VPC, PRIVATE_ZONE), status=1)
    assert_refused(refused, "list the networks that stay")


def test_a_deleted_secret_comes_back_only_for_its_own_stack(stackctl, cloud):
    def stack(name, value):
        spec = {"name": "token", "secretString": {"name": "values", "key": value}}
        return graph(name, node("token", "secretsmanager/Secret", spec))

    stackctl.apply(stack("app", "old"), VALUES)
    stackctl.delete("app")
    assert "still has the name" in stackctl.apply(stack("other", "new"), VALUES, status=1).text
    stackctl.apply(stack("app", "new"), VALUES)
    restored = cloud.client("secretsmanager").get_secret_value(SecretId="token")
    assert restored["SecretString"] == "correct horse"
    assert_settled(stackctl, stack("app", "new"), VALUES)


def test_an_unconfirmed_subscription_holds_up_neither_apply_nor_delete(stackctl, cloud):
    spec = {"topicRef": named("alarms"), "protocol": "email", "endpoint": "ops@example.com"}
    stack = graph(
        "alarms",
        node("alarms", "sns/Topic", {}),
        node("mail", "sns/Subscription", spec),
        outputs={"pending": "${mail.status.pendingConfirmation}"},
    )
    assert stackctl.apply(stack).outputs == {"pending": "true"}
    assert_settled(stackctl, stack)
    stackctl.delete("alarms")
    assert cloud.inventory() == {}


def test_a_nat_gateway_is_not_asked_for_while_it_could_only_fail(stackctl, cloud):
    nat = node("nat", "ec2/NATGateway", {"subnetID": SUBNET_IDS[0], "allocationID": ADDRESS_ID})
    lacking = stackctl.apply(graph("net", *network(), ADDRESS, nat), *SHORT_WINDOW, status=1)
    assert "has no internet gateway" in lacking.text
    assert calls_to(lacking, "CreateNatGateway") == []

    cloud.faults.latency(0.3, "AttachInternetGateway")
    made = stackctl.apply(graph("net", *network(), ADDRESS, nat, GATEWAY))
    assert_in_order(only_call(made, "AttachInternetGateway"), only_call(made, "CreateNatGateway"))
    stackctl.delete("net")
    assert cloud.inventory() == {}


def test_protection_in_aws_refuses_the_delete_and_says_how_to_lift_it(stackctl, cloud):
    guarded = INTERNAL | {"attributes": attribute("deletion_protection.enabled", "true")}
    balancer = node("balancer", "elbv2/LoadBalancer", guarded)
    stackctl.apply(graph("web", *network(), balancer, table(deletionProtectionEnabled=True)))
    refused = stackctl.delete("web", status=1)
    assert "deletion_protection.enabled to false" in refused.text
    assert "deletionProtectionEnabled to false" in refused.text
    assert cloud.census().items() >= {"LoadBalancer": 1, "Table": 1}.items()


def one_of_each():
    code = {"runtime": "python3.13", "handler": "main.run", "code": {"zipFile": OLD_CODE}}
    forward = [{"type": "forward", "targetGroupRef": named("targets")}]
    in_cluster = {"clusterName": "main"}
    pod = {"namespace": "a", "serviceAccount": "b", "roleRef": named("role")}
    specs = {
        "ec2/NATGateway": {"subnetID": SUBNET_IDS[0], "connectivityType": "private"},
        "ec2/RouteTable": {"vpcID": VPC_ID},
        "ec2/LaunchTemplate": {"data": {"instanceType": "t3.small"}},
        "ec2/VPCEndpoint": {"vpcID": VPC_ID, "serviceName": "com.amazonaws.us-west-2.s3"},
        "iam/InstanceProfile": {},
        "iam/OpenIDConnectProvider": {"url": "https://issuer.example.com"},
        "eks/AccessEntry": in_cluster | {"principalARN": "${role.status.ackResourceMetadata.arn}"},
        "eks/Addon": in_cluster | {"name": "coredns"},
        "eks/PodIdentityAssociation": in_cluster | pod,
        "sns/Topic": {},
        "sns/Subscription": {
            "topicRef": named("topic"),
            "protocol": "sms",
            "endpoint": "+15555550100",
        },
        "kms/Key": {},
        "ecr/Repository": {},
        "secretsmanager/Secret": {},
        "lambda/Function": code | {"roleRef": named("role")},
        "cloudwatchlogs/LogGroup": {},
        "elbv2/LoadBalancer": INTERNAL,
        "elbv2/Listener": {
            "loadBalancerRef": named("loadbalancer"),
            "port": 80,
            "protocol": "HTTP",
            "defaultActions": forward,
        },
    }
    return [
        *(
            node(f"the{kind.partition('/')[2]}", kind, spec, name=kind.partition("/")[2].lower())
            for kind, spec in specs.items()
        ),
        *(GATEWAY, ADDRESS, PRIVATE_ZONE, table(), node("targets", "elbv2/TargetGroup", WEB)),
        record("www", "www"),
        zone("example.com"),
    ]


def test_no_kind_is_made_twice_when_the_reply_to_its_create_is_lost(stackctl, cloud):
    stackctl.apply(graph("all", *cluster()))
    expected = cloud.census()
    nodes = one_of_each()
    for it in nodes:
        kind = it["template"]["kind"]
        expected[kind] = expected.get(kind, 0) + 1
    lost = []

    def is_a_create(call):
        creates = call.operation.startswith(("Create", "Allocate", "Subscribe", "ChangeResource"))
        if not creates or call.operation == "CreateTags" or call.params in lost:
            return False
        lost.append(call.params)
        return True

    cloud.faults.drop_reply(is_a_create, times=len(nodes))
    stackctl.apply(graph("all", *cluster(), *nodes), *SHORT_WINDOW)
    assert (len(lost), cloud.census()) == (len(nodes), expected)
    stackctl.delete("all")
    assert cloud.inventory() == {}


MISTAKES = [
    ("ec2/NATGateway", {"subnetID": "subnet-1"}, "needs allocationID"),
    ("ec2/RouteTable", {"vpcID": "vpc-1", "routes": [route("0.0.0.0/0")]}, "one target"),
    (
        "ec2/RouteTable",
        {"vpcID": "vpc-1", "routes": [route("0.0.0.0/0", gatewayID=it) for it in "ab"]},
        "another route has this destination",
    ),
    ("iam/OpenIDConnectProvider", {"url": "http://issuer.test"}, "must begin with https://"),
    ("eks/Addon", {"clusterName": "a", "name": "b", "clientRequestToken": "c"}, "not supported"),
    ("dynamodb/Table", table(keySchema=key("other"))["template"]["spec"], 'key "other" has no'),
    ("dynamodb/Table", table(billingMode="PROVISIONED")["template"]["spec"], "give provisioned"),
    ("sns/Topic", {"name": "events", "fifoTopic": "true"}, "ending in .fifo"),
    ("kms/Key", {"keySpec": "RSA_2048", "enableKeyRotation": True}, "can rotate"),
    ("route53/HostedZone", {"name": "a", "hostedZoneConfig": {"privateZone": True}}, "has vpc"),
    ("route53/RecordSet", {"hostedZoneID": "Z1", "recordType": "A", "ttl": 1}, "either ttl and"),
    ("lambda/Function", {"role": ROLE_ARN, "code": {"imageURI": "a"}}, "packageType: Image"),
    ("cloudwatchlogs/LogGroup", {"retentionDays": 10}, "must be one of 0 1 3 5 7 14"),
    ("elbv2/LoadBalancer", {"name": "a" * 33, "subnets": ["a"]}, "may have 32 characters"),
    ("elbv2/TargetGroup", {"port": 80}, "needs port, protocol and vpcID"),
]


def test_what_aws_would_reject_is_found_offline(stackctl):
    nodes = [node(f"n{index}", kind, spec) for index, (kind, spec, _) in enumerate(MISTAKES)]
    errors = stackctl("validate", "-o", "json", graph("bad", *nodes), status=1).json["errors"]
    for index, (_, _, words) in enumerate(MISTAKES):
        assert any(it["node"] == f"n{index}" and words in it["message"] for it in errors), errors
