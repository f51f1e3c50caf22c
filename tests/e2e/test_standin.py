"""The stand-in must be as strict as it claims, or the tests that rest on it prove nothing."""

import json
import threading

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError, ConnectionClosedError

from cloud.faults import at_random
from cloud.standin import ACCESS_KEY, REGION, SECRET_KEY
from support import nodes

TRUST = json.dumps({"Statement": [{"Effect": "Allow", "Action": ["sts:AssumeRole"]}]})
SESSION = boto3.Session(region_name=REGION)


def product(cloud, service, secret_key=SECRET_KEY):
    """A client that the stand-in takes for the product."""
    return SESSION.client(
        service,
        endpoint_url=cloud.url,
        aws_access_key_id=ACCESS_KEY,
        aws_secret_access_key=secret_key,
        config=Config(retries={"total_max_attempts": 1}, parameter_validation=False, proxies={}),
    )


def refusal(function, **params):
    with pytest.raises(ClientError) as raised:
        function(**params)
    return raised.value.response["Error"]["Code"]


def make_subnets(ec2):
    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    made = [
        ec2.create_subnet(VpcId=vpc, CidrBlock=f"10.0.{index}.0/24", AvailabilityZone=REGION + zone)
        for index, zone in enumerate("ab")
    ]
    return vpc, [it["Subnet"]["SubnetId"] for it in made]


def test_requests_are_logged_and_checked(cloud):
    sqs = product(cloud, "sqs")
    sqs.create_queue(QueueName="jobs", tags={"team": "a"})
    sqs.list_queues()
    assert [(it.operation, it.params, it.writes) for it in cloud.calls] == [
        ("CreateQueue", {"QueueName": "jobs", "tags": {"team": "a"}}, True),
        ("ListQueues", {}, False),
    ]
    assert cloud.inventory() == {"Queue": ["jobs"]}
    assert refusal(sqs.create_queue) == "ValidationException"
    assert not cloud.defects

    assert refusal(sqs.create_queue, QueueName=7) == "MalformedRequest"
    assert refusal(product(cloud, "sqs", "wrong").list_queues) == "MalformedRequest"
    assert len(cloud.defects) == 2
    cloud.defects.clear()


def test_faults_strike_the_product_only(cloud):
    sqs = product(cloud, "sqs")
    cloud.faults.drop_reply("CreateQueue")
    with pytest.raises(ConnectionClosedError):
        sqs.create_queue(QueueName="dropped")

    hold = cloud.faults.hold_reply("CreateQueue")
    thread = threading.Thread(target=lambda: sqs.create_queue(QueueName="held"))
    thread.start()
    assert hold.struck.wait(60)
    assert cloud.inventory() == {"Queue": ["dropped", "held"]}
    assert cloud.calls[-1].end is None
    hold.release()
    thread.join()

    cloud.faults.throttle(at_random(1.0, seed=1))
    assert refusal(sqs.list_queues) == "RequestThrottled"
    assert cloud.census() == {"Queue": 2}


def test_new_objects_show_late(cloud):
    ec2 = product(cloud, "ec2")
    cloud.show_late("VPC", misses=2, seconds=600)
    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    assert refusal(ec2.describe_vpcs, VpcIds=[vpc]) == "InvalidVpcID.NotFound"
    assert vpc not in [it["VpcId"] for it in ec2.describe_vpcs()["Vpcs"]]
    assert ec2.describe_vpcs(VpcIds=[vpc])["Vpcs"]


def test_an_instance_honours_its_token_and_holds_its_network_until_gone(cloud):
    ec2 = product(cloud, "ec2")
    vpc, (subnet, _) = make_subnets(ec2)
    group = ec2.create_security_group(GroupName="app", Description="app", VpcId=vpc)["GroupId"]
    launch = {"ImageId": "ami-1", "MinCount": 1, "MaxCount": 1, "ClientToken": "once"}
    for _ in range(2):
        ec2.run_instances(**launch, SubnetId=subnet, SecurityGroupIds=[group])
    assert refusal(ec2.run_instances, **launch) == "IdempotentParameterMismatch"
    (instance,) = cloud.inventory()["Instance"]
    resize = {"InstanceId": instance, "InstanceType": {"Value": "m5.large"}}
    assert refusal(ec2.modify_instance_attribute, **resize) == "IncorrectInstanceState"

    cloud.slow("Instance", gone=1)
    ec2.terminate_instances(InstanceIds=[instance])
    for state in ("shutting-down", "terminated"):
        assert refusal(ec2.delete_subnet, SubnetId=subnet) == "DependencyViolation"
        assert refusal(ec2.delete_security_group, GroupId=group) == "DependencyViolation"
        found = ec2.describe_instances(Filters=[{"Name": "client-token", "Values": ["once"]}])
        assert found["Reservations"][0]["Instances"][0]["State"]["Name"] == state
    ec2.delete_subnet(SubnetId=subnet)
    ec2.delete_security_group(GroupId=group)
    assert cloud.census() == {"VPC": 1, "Subnet": 1}


def test_a_distribution_must_be_disabled_and_deployed_before_it_goes(cloud):
    cloudfront, acm = product(cloud, "cloudfront"), cloud.client("acm", "us-east-1")
    certificate = acm.request_certificate(DomainName="www.example.com")["CertificateArn"]
    config = {
        "CallerReference": "once",
        "Comment": "a & b",
        "Enabled": True,
        "Origins": {"Quantity": 1, "Items": [{"Id": "a", "DomainName": "example.com"}]},
        "DefaultCacheBehavior": {"TargetOriginId": "a", "ViewerProtocolPolicy": "allow-all"},
        "ViewerCertificate": {"ACMCertificateArn": certificate},
    }
    made = cloudfront.create_distribution(DistributionConfig=config)
    first = {"Id": made["Distribution"]["Id"], "IfMatch": made["ETag"]}
    assert cloud.census() == {"Certificate": 1, "Distribution": 1}
    assert refusal(acm.delete_certificate, CertificateArn=certificate) == "ResourceInUseException"
    assert refusal(cloudfront.delete_distribution, **first) == "DistributionNotDisabled"
    assert (
        refusal(cloudfront.update_distribution, DistributionConfig=config, **first)
        == "IllegalUpdate"
    )

    cloud.slow("Distribution", ready=1)
    disabled = made["Distribution"]["DistributionConfig"] | {"Enabled": False}
    updated = cloudfront.update_distribution(DistributionConfig=disabled, **first)
    second = first | {"IfMatch": updated["ETag"]}
    assert refusal(cloudfront.delete_distribution, **first) == "PreconditionFailed"
    assert refusal(cloudfront.delete_distribution, **second) == "DistributionNotDisabled"
    cloud.settle()
    cloudfront.delete_distribution(**second)
    acm.delete_certificate(CertificateArn=certificate)
    assert cloud.inventory() == {}


def test_a_cluster_takes_one_update_at_a_time(cloud):
    eks, (_, subnets) = product(cloud, "eks"), make_subnets(cloud.client("ec2"))
    role = cloud.client("iam").create_role(RoleName="eks", AssumeRolePolicyDocument=TRUST)["Role"]
    eks.create_cluster(name="main", roleArn=role["Arn"], resourcesVpcConfig={"subnetIds": subnets})
    eks.create_nodegroup(
        clusterName="main", nodegroupName="a", subnets=subnets, nodeRole=role["Arn"]
    )
    assert refusal(eks.delete_cluster, name="main") == "ResourceInUseException"

    cloud.slow("Cluster", ready=1)
    update = eks.update_cluster_version(name="main", version="1.34")["update"]["id"]
    assert (
        refusal(eks.update_cluster_version, name="main", version="1.34") == "ResourceInUseException"
    )
    assert eks.describe_cluster(name="main")["cluster"]["version"] == "1.33"
    assert eks.describe_update(name="main", updateId=update)["update"]["status"] == "Successful"
    assert eks.describe_cluster(name="main")["cluster"]["version"] == "1.34"

    eks.delete_nodegroup(clusterName="main", nodegroupName="a")
    eks.delete_cluster(name="main")
    assert cloud.census() == {"VPC": 1, "Subnet": 2, "Role": 1}


def test_a_database_defers_changes_and_wants_a_snapshot_choice(cloud):
    rds, (_, subnets) = product(cloud, "rds"), make_subnets(cloud.client("ec2"))
    group, database = {"DBSubnetGroupName": "data"}, {"DBInstanceIdentifier": "main"}
    rds.create_db_subnet_group(**group, DBSubnetGroupDescription="a", SubnetIds=subnets)
    rds.modify_db_subnet_group(**group, DBSubnetGroupDescription="b", SubnetIds=subnets)
    rds.create_db_instance(
        **database, **group, Engine="postgres", EngineVersion="16", DBInstanceClass="db.t4g.micro"
    )
    assert refusal(rds.delete_db_subnet_group, **group) == "InvalidDBSubnetGroupStateFault"
    for immediately, storage in ((False, 20), (True, 50)):
        rds.modify_db_instance(**database, AllocatedStorage=50, ApplyImmediately=immediately)
        (found,) = rds.describe_db_instances()["DBInstances"]
        assert (found["AllocatedStorage"], found["EngineVersion"]) == (storage, "16.10")
    assert refusal(rds.delete_db_instance, **database) == "InvalidParameterCombination"
    rds.delete_db_instance(**database, FinalDBSnapshotIdentifier="last")
    assert cloud.census() == {"VPC": 1, "Subnet": 2, "DBSubnetGroup": 1}


def test_a_bucket_keeps_its_tags_and_outlives_its_configurations(cloud):
    s3, tags = product(cloud, "s3"), [{"Key": "team", "Value": "a"}]
    placement = {"LocationConstraint": REGION, "Tags": tags}
    s3.create_bucket(Bucket="assets", CreateBucketConfiguration=placement)
    s3.put_bucket_metrics_configuration(Bucket="assets", Id="a", MetricsConfiguration={"Id": "a"})
    listed = s3.list_bucket_metrics_configurations(Bucket="assets")
    assert listed["MetricsConfigurationList"] == [{"Id": "a"}]
    s3.delete_bucket_metrics_configuration(Bucket="assets", Id="a")
    assert s3.get_bucket_tagging(Bucket="assets")["TagSet"] == tags


def test_a_policy_attached_twice_is_free_after_one_detach(cloud):
    iam, document = product(cloud, "iam"), nodes.policy_text(Action="s3:GetObject", Resource="*")
    iam.create_role(RoleName="app", AssumeRolePolicyDocument=TRUST)
    arn = iam.create_policy(PolicyName="reader", PolicyDocument=document)["Policy"]["Arn"]
    for _ in range(2):
        iam.attach_role_policy(RoleName="app", PolicyArn=arn)
    assert refusal(iam.delete_policy, PolicyArn=arn) == "DeleteConflict"
    iam.detach_role_policy(RoleName="app", PolicyArn=arn)
    iam.delete_policy(PolicyArn=arn)


def test_iam_reformats_trust_policies_and_has_the_managed_ones(cloud):
    iam = product(cloud, "iam")
    iam.create_role(RoleName="app", AssumeRolePolicyDocument=TRUST)
    iam.attach_role_policy(RoleName="app", PolicyArn="arn:aws:iam::aws:policy/ReadOnlyAccess")
    (statement,) = iam.get_role(RoleName="app")["Role"]["AssumeRolePolicyDocument"]["Statement"]
    assert statement["Action"] == "sts:AssumeRole"
    again = refusal(iam.create_role, RoleName="APP", AssumeRolePolicyDocument=TRUST)
    assert again == "EntityAlreadyExists"
    assert cloud.inventory() == {"Role": ["app"]}


def test_it_mends_what_moto_would_hide(cloud):
    ec2, secrets, logs, s3 = map(cloud.client, ("ec2", "secretsmanager", "logs", "s3"))
    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    elsewhere = {"VpcId": vpc, "CidrBlock": "10.0.0.0/24", "AvailabilityZone": "us-east-1a"}
    assert refusal(ec2.create_subnet, **elsewhere) == "InvalidParameterValue"

    secrets.create_secret(Name="it", Description="old")
    secrets.update_secret(SecretId="it", Description="")
    assert "Description" not in secrets.describe_secret(SecretId="it")

    logs.create_log_group(logGroupName="it", tags={"of": "the first"})
    logs.delete_log_group(logGroupName="it")
    logs.create_log_group(logGroupName="it")
    arn = logs.describe_log_groups()["logGroups"][0]["logGroupArn"]
    assert not logs.list_tags_for_resource(resourceArn=arn).get("tags")

    s3.create_bucket(Bucket="files", CreateBucketConfiguration={"LocationConstraint": REGION})
    rule = {
        "Status": "Enabled",
        "Filter": {"Prefix": "a", "ObjectSizeLessThan": 9},
        "Expiration": {"Days": 1},
    }
    assert (
        refusal(
            s3.put_bucket_lifecycle_configuration,
            Bucket="files",
            LifecycleConfiguration={"Rules": [rule]},
        )
        == "MalformedXML"
    )
