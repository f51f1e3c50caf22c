"""`stackctl import`, on objects that boto3 made. test_import_kinds.py covers every kind."""

import base64
import io
import json
import zipfile

import pytest
import yaml

from support import nodes
from support.account import adopt, make_network, specs_in
from support.manifests import MARK


def test_a_network_is_imported_and_adopted(stackctl, cloud):
    subjects = make_network(cloud.client("ec2"))
    cloud.settle()
    before = cloud.inventory()
    imported = stackctl("import", *subjects, subjects[0], "--name", "shop")
    assert (imported.writes, imported.stderr) == ([], "")

    stack = yaml.safe_load(imported.stdout)
    specs = specs_in(stack)
    assert [it for it in subjects if it.partition("/")[2] in json.dumps(specs)] == []
    assert specs["shopVpc"] == {
        "cidrBlocks": ["10.0.0.0/16"],
        "enableDNSHostnames": True,
        "tags": [{"key": "Name", "value": "shop"}],
    }
    assert specs["privateASubnet"] == {
        "vpcID": "${shopVpc.status.vpcID}",
        "cidrBlock": "10.0.1.0/24",
        "availabilityZone": "us-west-2a",
        "routeTables": ["${privateARouteTable.status.routeTableID}"],
        "tags": [{"key": "Name", "value": "Private A"}],
    }

    adopted = adopt(stackctl, imported)
    assert len(adopted.changes) == len(subjects)
    assert all(tag["Key"].startswith(MARK) for it in adopted.writes for tag in it.params["Tags"])
    assert cloud.inventory() == before
    stackctl("plan", "-f", "imported.yaml", "--detailed-exitcode")
    assert "stack default/shop holds it" in stackctl("import", subjects[0]).stderr

    # With the objects gone the file makes nothing, until it is told that it may.
    census = cloud.census()
    stackctl.delete("shop")
    assert cloud.inventory() == {}
    assert stackctl.apply(stack, status=1).writes == []
    for resource in stack["spec"]["resources"]:
        del resource["template"]["metadata"]["annotations"]
    stackctl.apply(stack)
    assert cloud.census() == census


def test_text_is_kept_exactly_and_mentions_become_references(stackctl, cloud):
    iam, s3 = cloud.client("iam"), cloud.client("s3", "us-east-1")
    role = iam.create_role(RoleName="app", Path="/team/", AssumeRolePolicyDocument=nodes.TRUST)
    arn = role["Role"]["Arn"]
    resources = ["arn:aws:s3:::files/${aws:username}/*", "arn:aws:s3:::files-old", "${${*}} $${"]
    document = nodes.policy_text(Action="s3:*", Resource=resources[:2], Sid="S")
    iam.put_role_policy(RoleName="app", PolicyName="own", PolicyDocument=document)
    iam.update_role(RoleName="app", Description=resources[2])
    s3.create_bucket(Bucket="files")
    grant = nodes.policy_text(Action="s3:*", Principal={"AWS": arn}, Resource="arn:aws:s3:::files")
    s3.put_bucket_policy(Bucket="files", Policy=grant)

    stackctl.environment["AWS_REGION"] = "us-east-1"
    imported = stackctl("import", f"iam/role/{arn}", "Bucket/arn:aws:s3:::files")
    specs = specs_in(yaml.safe_load(imported.stdout))
    own = specs["appRole"]["inlinePolicies"]["own"]
    assert '"${filesBucket.status.ackResourceMetadata.arn}/${"${"}aws:username}/*"' in own
    assert '"arn:aws:s3:::files-old"' in own
    # A reference to the role would close a cycle.
    assert "arn:aws:iam::${aws.accountID}:role/team/app" in specs["filesBucket"]["policy"]
    adopt(stackctl, imported)
    assert stackctl.delete("imported").actions["filesBucket"] == "retain"


def test_secrets_stay_out_and_a_stopped_instance_stays_stopped(stackctl, cloud):
    ec2, iam = cloud.client("ec2"), cloud.client("iam")
    script = base64.b64encode(b"hunter2").decode()
    cloud.client("secretsmanager").create_secret(Name="prod/token", SecretString="hunter2")
    data = {"InstanceType": "t3.micro", "UserData": script}
    ec2.create_launch_template(LaunchTemplateName="web", LaunchTemplateData=data)
    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    subnet = ec2.create_subnet(VpcId=vpc, CidrBlock="10.0.0.0/24")["Subnet"]["SubnetId"]
    server = ec2.run_instances(
        ImageId="ami-11111111", MinCount=1, MaxCount=1, SubnetId=subnet, UserData="hunter2"
    )["Instances"][0]["InstanceId"]
    cloud.settle()
    ec2.stop_instances(InstanceIds=[server])
    code = io.BytesIO()
    with zipfile.ZipFile(code, "w") as archive:
        archive.writestr("main.py", "")
    trust = nodes.TRUST.replace("eks", "lambda")
    cloud.client("lambda").create_function(
        FunctionName="function",
        Role=iam.create_role(RoleName="app", AssumeRolePolicyDocument=trust)["Role"]["Arn"],
        Runtime="python3.12",
        Handler="main.run",
        Code={"ZipFile": code.getvalue()},
        Environment={"Variables": {"TOKEN": "hunter2"}},
    )
    cloud.settle()

    subjects = (
        "Secret/prod/token",
        "LaunchTemplate/web",
        f"Instance/{server}",
        "Function/function",
    )
    imported = stackctl("import", *subjects)
    assert "hunter2" not in imported.text
    assert script not in imported.text
    assert "GetSecretValue" not in {call.operation for call in imported.calls}
    for path in ("spec.environment.variables", "spec.userData", "spec.data"):
        assert f"{path} may hold a secret" in imported.stderr
    assert "code is required" in imported.stderr
    adopt(stackctl, imported)
    assert b"hunter2" not in (stackctl.folder / ".stackctl/state.db").read_bytes()


@pytest.mark.parametrize(
    ("subject", "message"),
    [
        ("Bucket", "not of the form KIND/ID"),
        ("Buckt/files", "did you mean Bucket?"),
        ("Role/nobody", 'there is no Role "nobody" in account 123456789012'),
        ("Role/arn:aws:iam::999999999999:role/app", "there is no Role"),
        ("Certificate/example.com", "give its arn"),
        ("Nodegroup/workers", "write Nodegroup/clusterName/name"),
    ],
)
def test_a_wrong_subject_prints_no_stack(stackctl, cloud, subject, message):
    cloud.client("iam").create_role(RoleName="app", AssumeRolePolicyDocument=nodes.TRUST)
    result = stackctl("import", "Role/app", subject, status=1)
    assert message in result.stderr
    assert result.stdout == ""


def test_an_arn_says_the_region(stackctl, cloud):
    arns = [
        cloud.client("sns", region).create_topic(Name="events")["TopicArn"]
        for region in ("us-west-2", "eu-west-1")
    ]
    imported = stackctl("import", *(f"Topic/{arn}" for arn in arns))
    assert imported.stdout.count(MARK + "region") == 1
    assert {it.region for it in adopt(stackctl, imported).writes} == {"us-west-2", "eu-west-1"}


def test_a_routed_record_is_named_by_its_fields_or_parts(stackctl, cloud):
    route53 = cloud.client("route53")
    zone = route53.create_hosted_zone(Name="example.com", CallerReference="a")["HostedZone"]["Id"]
    zone = zone.rpartition("/")[2]
    for colour, weight in (("blue", 90), ("green", 10)):
        record = {"Name": "example.com", "Type": "A", "SetIdentifier": colour, "Weight": weight}
        record |= {"TTL": 60, "ResourceRecords": [{"Value": "192.0.2.1"}]}
        batch = {"Changes": [{"Action": "CREATE", "ResourceRecordSet": record}]}
        route53.change_resource_record_sets(HostedZoneId=zone, ChangeBatch=batch)

    fields = f"RecordSet/hostedZoneID={zone},name=example.com,recordType=A,setIdentifier="
    imported = stackctl("import", fields + "blue", f"RecordSet/{zone}/example.com/A/green")
    assert sorted(it["weight"] for it in specs_in(yaml.safe_load(imported.stdout)).values()) == [
        10,
        90,
    ]
    adopt(stackctl, imported)


def test_a_result_that_would_not_compile_says_so(stackctl, cloud):
    cloud.client("sqs").create_queue(QueueName="jobs")
    imported = stackctl("import", "Queue/jobs", "--name", "Not A Name")
    assert "fix this" in imported.stderr
    assert specs_in(yaml.safe_load(imported.stdout)) == {"jobsQueue": {"queueName": "jobs"}}


def test_a_setting_that_cannot_be_read_is_not_taken_for_unset(stackctl, cloud):
    cloud.client("s3", "us-east-1").create_bucket(Bucket="files")
    cloud.faults.fail("GetBucketPolicy", "AccessDenied", status=403)
    result = stackctl("import", "Bucket/files", "--region", "us-east-1", "-o", "json", status=1)
    assert "GetBucketPolicy" in result.json["errors"][0]["message"]
    assert "graph" not in result.json
