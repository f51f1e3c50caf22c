"""`stackctl import` with the filters of `discover`, and with --related."""

import json
import re

import pytest
import yaml

from support import nodes
from support.account import (
    adopt,
    assert_builds_a_copy,
    discover,
    fill,
    ids_of,
    make_network,
    specs_in,
)
from support.manifests import MARK, graph


def kinds_in(text):
    return sorted(it["template"]["kind"] for it in yaml.safe_load(text)["spec"]["resources"])


def test_a_whole_account_moves_in_and_can_be_copied(stackctl, cloud):
    fill(cloud)
    unmanaged = discover(stackctl, "--unmanaged")
    before = cloud.inventory()
    imported = stackctl("import", "--unmanaged")
    assert (imported.writes, imported.stderr) == ([], "")
    specs = specs_in(yaml.safe_load(imported.stdout))
    assert len(specs) == len(unmanaged) > 40
    assert re.findall(r"\b(?!ami)[a-z]+-[0-9a-f]{8,}|123456789012", json.dumps(specs)) == []
    assert specs["placedRule"]["EventBusName"] == "${ordersEventBus.status.ref}"
    assert specs["placedRule"]["Targets"][0]["Arn"].startswith("${jobsQueue.")

    adopt(stackctl, imported)
    assert cloud.inventory() == before
    assert discover(stackctl, "--unmanaged") == {}
    assert "nothing to import" in stackctl("import", "--unmanaged", status=1).stderr
    assert_builds_a_copy(stackctl, cloud, imported.stdout)


def test_related_brings_what_lies_in_one_vpc(stackctl, cloud):
    shop, lab = fill(cloud)
    peer = {"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": ids_of(shop, "SecurityGroup")[0]}]}
    cloud.client("ec2").authorize_security_group_ingress(
        GroupId=ids_of(lab, "SecurityGroup")[0], IpPermissions=[peer]
    )
    vpc = f"VPC/{ids_of(shop, 'VPC')[0]}"
    imported = stackctl("import", vpc, "--related")
    network = [it.partition("/")[0] for it in shop]
    more = ["Subnet", "Instance", "DBSubnetGroup", "DBInstance", "MountTarget"]
    assert kinds_in(imported.stdout) == sorted(network + more)
    assert [it for it in lab if it.partition("/")[2] in imported.stdout] == []
    only = stackctl("import", vpc, "--related", "--kind", "Subnet")
    assert kinds_in(only.stdout) == ["Subnet"] * 3 + ["VPC"]
    assert "is not in the file" in only.stderr

    adopt(stackctl, imported)
    rest = stackctl("import", "--unmanaged", "--name", "rest")
    assert f"{ids_of(shop, 'SecurityGroup')[0]} is not in the file" in rest.stderr
    adopt(stackctl, rest)
    assert discover(stackctl, "--unmanaged") == {}


def test_routes_in_a_main_table_are_warned_of(stackctl, cloud):
    ec2 = cloud.client("ec2")
    shop = make_network(ec2)
    (vpc,) = ids_of(shop, "VPC")
    filters = [
        {"Name": "vpc-id", "Values": [vpc]},
        {"Name": "association.main", "Values": ["true"]},
    ]
    main = ec2.describe_route_tables(Filters=filters)["RouteTables"][0]["RouteTableId"]
    (gateway,) = ids_of(shop, "InternetGateway")
    ec2.create_route(RouteTableId=main, DestinationCidrBlock="0.0.0.0/0", GatewayId=gateway)
    cloud.settle()
    imported = stackctl("import", f"VPC/{vpc}", "--related")
    assert f"RouteTable {main} is AWS's own" in imported.stderr
    assert main not in imported.stdout


def test_one_object_that_cannot_be_read_does_not_spoil_the_rest(stackctl, cloud):
    for name in ("open", "closed"):
        cloud.client("s3", "us-east-1").create_bucket(Bucket=name)
    fault = cloud.faults.fail(
        lambda it: (it.operation, it.params.get("Bucket")) == ("GetBucketPolicy", "closed"),
        "AccessDenied",
        status=403,
    )
    stackctl.environment["AWS_REGION"] = "us-east-1"
    imported = stackctl("import", "--unmanaged")
    assert fault.calls
    assert "Bucket closed is left out" in imported.stderr
    assert list(specs_in(yaml.safe_load(imported.stdout))) == ["openBucket"]


def test_namesakes_in_two_regions_keep_to_their_own(stackctl, cloud):
    regions = ("us-west-2", "eu-west-1")
    for region in regions:
        ec2 = cloud.client("ec2", region)
        vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
        subnets = [
            ec2.create_subnet(
                VpcId=vpc, CidrBlock=f"10.0.{it}.0/24", AvailabilityZone=region + zone
            )
            for it, zone in enumerate("ab")
        ]
        rds = cloud.client("rds", region)
        rds.create_db_subnet_group(
            DBSubnetGroupName="data",
            DBSubnetGroupDescription="data",
            SubnetIds=[it["Subnet"]["SubnetId"] for it in subnets],
        )
        rds.create_db_instance(
            DBInstanceIdentifier="orders",
            Engine="postgres",
            DBInstanceClass="db.t3.micro",
            AllocatedStorage=20,
            MasterUsername="shop",
            ManageMasterUserPassword=True,
            DBSubnetGroupName="data",
        )
    cloud.settle()
    imported = stackctl("import", "--unmanaged", *(f"--region={it}" for it in regions))
    templates = {
        it["id"]: it["template"] for it in yaml.safe_load(imported.stdout)["spec"]["resources"]
    }
    region_of = {
        name: it["metadata"]["annotations"][MARK + "region"] for name, it in templates.items()
    }
    links = [
        (name, used)
        for name, it in templates.items()
        for used in re.findall(r"\$\{(\w+)\.", json.dumps(it["spec"]))
    ]
    assert len(links) == 10
    assert all(region_of[name] == region_of[used] for name, used in links)
    adopt(stackctl, imported)


def test_another_stacks_objects_come_only_without_unmanaged_and_with_a_warning(stackctl, cloud):
    stackctl.apply(graph("s", nodes.queue()))
    assert "stack default/s holds it" in stackctl("import", "--kind", "Queue").stderr
    stackctl("import", "--kind", "Queue", "--unmanaged", status=1)


def test_no_file_is_overwritten(stackctl, cloud):
    cloud.client("sqs").create_queue(QueueName="jobs")
    for _ in range(2):
        assert "Wrote 1 node" in stackctl("import", "--kind=Queue", "--out=stack.yaml").stdout
    stackctl.write("stack.yaml", "mine")
    assert (
        "overwrites nothing"
        in stackctl("import", "--kind=Queue", "--out=stack.yaml", status=1).stderr
    )
    assert (stackctl.folder / "stack.yaml").read_text().strip() == "mine"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "import needs KIND/ID"),
        (("--related",), "--related needs KIND/ID"),
        (("Role/app", "--from-ack"), "takes no KIND/ID"),
        (("--from-ack", "--unmanaged"), "--unmanaged does not go with"),
        (("--from-ack", "--from-terraform=x"), "--from-ack does not go with"),
        (("--unmanaged", "--release=x"), "--release needs"),
    ],
)
def test_flags_that_do_not_fit_are_refused(stackctl, cloud, words, message):
    refused = stackctl("import", *words, status=1)
    assert message in refused.stderr
    assert refused.calls == []
