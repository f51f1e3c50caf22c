"""`stackctl discover`."""

import json

from support import nodes
from support.account import create, discover, ids_of, make_network
from support.manifests import graph
from support.terminal import Terminal


def managers(found):
    return {name: (it["manager"], it.get("managedBy")) for name, it in found.items()}


def queue(cloud, name, region="us-west-2", **tags):
    cloud.client("sqs", region).create_queue(QueueName=name, **({"tags": tags} if tags else {}))


def test_each_object_has_its_manager(stackctl, cloud):
    iam = cloud.client("iam")
    stackctl.apply(
        graph("s", nodes.queue(), nodes.zone(), nodes.record("www", "192.0.2.1")), "-n=a"
    )
    role = {"RoleName": "made", "AssumeRolePolicyDocument": json.loads(nodes.TRUST)}
    template = {"Resources": {"Role": {"Type": "AWS::IAM::Role", "Properties": role}}}
    cloud.client("cloudformation").create_stack(StackName="old", TemplateBody=json.dumps(template))
    iam.create_service_linked_role(AWSServiceName="autoscaling.amazonaws.com")
    queue(cloud, "stray")
    ack = {"services.k8s.aws/controller-version": "sqs-1", "services.k8s.aws/namespace": "shop"}
    queue(cloud, "acked", **ack)
    queue(cloud, "balanced", **{"elbv2.k8s.aws/cluster": "main"})
    create(cloud, "AWS::Events::EventBus", Name="default")

    found = discover(stackctl, "-n", "other")
    seen = managers(found)
    assert seen["Queue/jobs"] == ("stack", "a/s")
    assert found["Queue/jobs"]["node"] == "queue"
    assert seen["Role/made"] == ("cloudformation", "old")
    assert seen["Queue/acked"] == ("ack", "shop")
    assert seen["Queue/balanced"][0] == "kubernetes"
    assert seen["AWS::Events::EventBus/default"] == ("aws", "default")
    assert ("aws", "service role") in seen.values()
    records = {name.rpartition("/")[2]: it[0] for name, it in seen.items() if "RecordSet" in name}
    assert records == {"A": "stack", "NS": "aws", "SOA": "aws"}
    assert {it[0] for name, it in seen.items() if name.startswith(("VPC/", "Subnet/"))} == {"aws"}
    assert list(discover(stackctl, "--unmanaged")) == ["Queue/stray"]
    assert "Queue  stray        us-west-2  nobody" in stackctl("discover", "--unmanaged").stdout


def test_filters_and_regions(stackctl, cloud):
    queue(cloud, "here", team="red")
    queue(cloud, "there", "eu-west-1", team="blue")
    queue(cloud, "bare")
    cloud.client("iam").create_role(RoleName="app", AssumeRolePolicyDocument=nodes.TRUST)
    create(cloud, "AWS::ECS::Cluster", ClusterName="main", Tags=[{"Key": "team", "Value": "red"}])
    both = ("--region", "us-west-2", "--region", "eu-west-1")

    assert set(discover(stackctl, "--tag", "team=red")) == {"Queue/here", "AWS::ECS::Cluster/main"}
    assert set(discover(stackctl, "--tag=team", "--kind=queue", *both)) == {
        "Queue/here",
        "Queue/there",
    }
    assert set(discover(stackctl, "--kind", "AWS::SQS::Queue")) == {"Queue/here", "Queue/bare"}
    roles = stackctl("discover", "--kind", "Role", "-o", "json", *both)
    assert [it["id"] for it in roles.json["objects"]] == ["app"]
    assert [it.operation for it in roles.calls].count("ListRoles") == 1
    assert "did you mean Bucket?" in stackctl("discover", "--kind", "Buckt", status=1).stderr


def test_marks_with_no_record_and_retained_objects_are_told_apart(stackctl, cloud):
    stackctl.apply(graph("lost", nodes.queue()), "--state", "elsewhere")
    stackctl.apply(graph("gone", nodes.bucket()))
    stackctl.delete("gone", "--retain-all")
    stackctl.apply(graph("s", nodes.vpc()))
    ec2 = cloud.client("ec2")
    (vpc,) = ec2.describe_vpcs(Filters=[{"Name": "is-default", "Values": ["false"]}])["Vpcs"]
    tags = [{"ResourceType": "vpc", "Tags": vpc["Tags"]}]
    twin = ec2.create_vpc(CidrBlock="10.0.0.0/16", TagSpecifications=tags)["Vpc"]["VpcId"]

    found = discover(stackctl)
    assert {name for name, it in found.items() if it.get("unrecorded")} == {
        "Queue/jobs",
        f"VPC/{twin}",
    }
    (kept,) = discover(stackctl, "--unmanaged").values()
    assert (kept["kind"], kept["retainedBy"]) == ("Bucket", "default/gone")
    shown = stackctl("discover")
    assert "no record in .stackctl holds 2 objects" in shown.stderr
    assert "stackctl: default/lost (no record)" in shown.stdout


def test_what_is_denied_is_named_and_never_called_unmanaged(stackctl, cloud):
    queue(cloud, "open")
    queue(cloud, "closed")
    cloud.faults.fail("ListRoles", "AccessDenied", status=403)
    cloud.faults.fail("ListStackResources", "AccessDenied", status=403)
    cloud.faults.fail(
        lambda it: "closed" in it.params.get("QueueUrl", ""), "AccessDenied", status=403
    )

    result = stackctl("discover", "--unmanaged", "-o", "json")
    assert [it["id"] for it in result.json["objects"]] == ["open"]
    assert {(it["type"], it["cause"]) for it in result.json["problems"]} == {
        ("Role", "denied"),
        ("Queue", "denied"),
    }
    assert "not allowed to list Role" in stackctl("discover").stderr
    imported = stackctl("import", "--kind", "Queue", "-o", "json")
    assert ["closed" in it["object"] for it in imported.json["leftOut"]] == [True]
    assert len(imported.json["graph"]["spec"]["resources"]) == 1


def test_bad_credentials_fail_at_once(stackctl, cloud):
    cloud.faults.fail(None, "InvalidClientTokenId", status=403)
    failed = stackctl("discover", status=1)
    assert len(failed.calls) <= 1


def test_every_page_is_read(stackctl, cloud):
    ec2 = cloud.client("ec2")
    for number in range(105):
        create(cloud, "AWS::ECS::Cluster", ClusterName=f"c{number}")
    for number in range(55):
        cloud.client("logs").create_log_group(logGroupName=f"g{number}")
    vpc = ids_of(make_network(ec2), "VPC")[0]
    assert len(discover(stackctl, "--kind", "AWS::ECS::Cluster")) == 105
    assert len(discover(stackctl, "--kind", "LogGroup")) == 55
    listed = stackctl("discover", "--kind", "VPC", "--kind", "Subnet")
    assert vpc in listed.stdout
    assert sorted(it.operation for it in listed.calls if it.service == "ec2") == [
        "DescribeSubnets",
        "DescribeVpcs",
    ]


def test_all_kinds_adds_the_rest_and_lists_no_object_twice(stackctl, cloud):
    queue(cloud, "jobs")
    api = create(cloud, "AWS::ApiGateway::RestApi", Name="shop")
    deployment = create(cloud, "AWS::ApiGateway::Deployment", RestApiId=api)
    usual = {"Queue/jobs", f"AWS::ApiGateway::RestApi/{api}"}
    assert set(discover(stackctl, "--unmanaged")) == usual
    result = stackctl("discover", "--unmanaged", "--all-kinds", "-o", "json")
    assert {f"{it['type']}/{it['id']}" for it in result.json["objects"]} == {
        *usual,
        f"AWS::ApiGateway::Deployment/{deployment}",
    }
    assert {it["cause"] for it in result.json["problems"]} == {"unsupported"}
    assert len(result.json["warnings"]) == 1


def test_every_built_in_kind_can_be_listed(stackctl, cloud):
    kinds = [
        f"--kind={it['kind']}"
        for it in stackctl("kinds", "-o", "json").json["kinds"]
        if "k8s.aws" in it["apiVersion"]
    ]
    assert len(kinds) > 30
    assert stackctl("discover", "-o", "json", *kinds).json["problems"] == []


def test_a_terminal_shows_progress(stackctl, cloud):
    queue(cloud, "jobs")
    terminal = Terminal(stackctl, "discover", "--kind", "Queue")
    terminal.wait(0)
    assert "Found 1 object" in terminal.screen
