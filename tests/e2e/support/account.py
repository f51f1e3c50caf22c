"""An account that boto3 has filled, and what an import of it must do."""

import json

import yaml

from support import nodes
from support.checks import assert_settled
from support.manifests import MARK


def named(kind, name):
    return {"TagSpecifications": [{"ResourceType": kind, "Tags": [{"Key": "Name", "Value": name}]}]}


def make_network(ec2, name="shop", prefix="10.0"):
    """Returns KIND/ID for each part, users before what they use."""
    vpc = ec2.create_vpc(CidrBlock=f"{prefix}.0.0/16", **named("vpc", name))["Vpc"]["VpcId"]
    ec2.modify_vpc_attribute(VpcId=vpc, EnableDnsHostnames={"Value": True})
    gateway = ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
    ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc)
    subjects = [f"VPC/{vpc}", f"InternetGateway/{gateway}"]

    def make_tier(name, block, **target):
        subnet = ec2.create_subnet(
            VpcId=vpc, CidrBlock=block, AvailabilityZone="us-west-2a", **named("subnet", name)
        )["Subnet"]["SubnetId"]
        made = ec2.create_route_table(VpcId=vpc, **named("route-table", name))
        table = made["RouteTable"]["RouteTableId"]
        ec2.create_route(RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", **target)
        ec2.associate_route_table(RouteTableId=table, SubnetId=subnet)
        subjects.extend([f"Subnet/{subnet}", f"RouteTable/{table}"])
        return subnet

    public = make_tier("public-a", f"{prefix}.0.0/24", GatewayId=gateway)
    address = ec2.allocate_address(Domain="vpc")["AllocationId"]
    made = ec2.create_nat_gateway(SubnetId=public, AllocationId=address)
    nat = made["NatGateway"]["NatGatewayId"]
    make_tier("Private A", f"{prefix}.1.0/24", NatGatewayId=nat)

    web, data = (
        ec2.create_security_group(GroupName=name, Description=name, VpcId=vpc)["GroupId"]
        for name in ("web", "data")
    )
    for group, peer in ((web, data), (data, web), (data, data)):
        rule = {"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": peer}]}
        ec2.authorize_security_group_ingress(GroupId=group, IpPermissions=[rule])
    subjects += [f"ElasticIPAddress/{address}", f"NATGateway/{nat}"]
    return [*subjects, f"SecurityGroup/{web}", f"SecurityGroup/{data}"][::-1]


def specs_in(stack):
    return {it["id"]: it["template"]["spec"] for it in stack["spec"]["resources"]}


def only_marks(call):
    if call.operation != "UpdateResource":
        return "Tag" in call.operation
    return all("Tags" in it["path"] for it in json.loads(call.params["PatchDocument"]))


def adopt(stackctl, imported):
    """Applies what was printed, which must change only marks and leave nothing to do."""
    file = stackctl.write("imported.yaml", imported.stdout)
    adopted = stackctl.apply("-f", file)
    assert {(it["action"], len(it.get("fields", []))) for it in adopted.changes} == {("adopt", 0)}
    assert [it for it in adopted.writes if not only_marks(it)] == []
    assert_settled(stackctl, "-f", file)
    return adopted


def ids_of(subjects, kind):
    return [it.partition("/")[2] for it in subjects if it.startswith(f"{kind}/")]


def create(cloud, type_name, **state):
    """Through Cloud Control. Gives the identifier."""
    before = set(cloud.models(type_name))
    cloud.client("cloudcontrol").create_resource(TypeName=type_name, DesiredState=json.dumps(state))
    (identifier,) = set(cloud.models(type_name)) - before
    return identifier


def make_servers(cloud, shop, lab):
    ec2, iam = cloud.client("ec2"), cloud.client("iam")
    iam.create_role(RoleName="server", AssumeRolePolicyDocument=nodes.TRUST.replace("eks", "ec2"))
    iam.create_instance_profile(InstanceProfileName="server")
    iam.add_role_to_instance_profile(InstanceProfileName="server", RoleName="server")
    launch = {"ImageId": "ami-11111111", "InstanceType": "t3.micro", "MinCount": 1, "MaxCount": 1}
    ec2.run_instances(
        SubnetId=ids_of(shop, "Subnet")[0],
        SecurityGroupIds=ids_of(shop, "SecurityGroup")[:1],
        IamInstanceProfile={"Name": "server"},
        **launch,
        **named("instance", "web"),
    )
    ec2.run_instances(SubnetId=ids_of(lab, "Subnet")[0], **launch, **named("instance", "probe"))


def make_database(cloud, shop):
    other = cloud.client("ec2").create_subnet(
        VpcId=ids_of(shop, "VPC")[0], CidrBlock="10.0.2.0/24", AvailabilityZone="us-west-2b"
    )
    rds = cloud.client("rds")
    rds.create_db_subnet_group(
        DBSubnetGroupName="data",
        DBSubnetGroupDescription="data",
        SubnetIds=[ids_of(shop, "Subnet")[0], other["Subnet"]["SubnetId"]],
    )
    rds.create_db_instance(
        DBInstanceIdentifier="orders",
        Engine="postgres",
        DBInstanceClass="db.t3.micro",
        AllocatedStorage=20,
        MasterUsername="shop",
        ManageMasterUserPassword=True,
        DBSubnetGroupName="data",
        VpcSecurityGroupIds=ids_of(shop, "SecurityGroup")[:1],
    )


def make_storage(cloud):
    """Gives the ARN of a queue."""
    s3, sqs, iam = cloud.client("s3"), cloud.client("sqs"), cloud.client("iam")
    for name in ("shop-files", "shop-logs"):
        s3.create_bucket(Bucket=name, CreateBucketConfiguration={"LocationConstraint": "us-west-2"})
    s3.put_bucket_versioning(Bucket="shop-files", VersioningConfiguration={"Status": "Enabled"})

    def queue(name, **attributes):
        url = sqs.create_queue(QueueName=name, Attributes=attributes, tags={"team": "shop"})
        shown = sqs.get_queue_attributes(QueueUrl=url["QueueUrl"], AttributeNames=["QueueArn"])
        return shown["Attributes"]["QueueArn"]

    redrive = {"deadLetterTargetArn": queue("failed"), "maxReceiveCount": 3}
    jobs = queue("jobs", RedrivePolicy=json.dumps(redrive))
    document = nodes.policy_text(Action="s3:GetObject", Resource="arn:aws:s3:::shop-files/*")
    policy = iam.create_policy(PolicyName="read", PolicyDocument=document)["Policy"]["Arn"]
    iam.create_role(RoleName="app", AssumeRolePolicyDocument=nodes.TRUST)
    iam.attach_role_policy(RoleName="app", PolicyArn=policy)
    topic = cloud.client("sns").create_topic(Name="events")["TopicArn"]
    cloud.client("sns").subscribe(TopicArn=topic, Protocol="sqs", Endpoint=jobs)
    cloud.client("dynamodb").create_table(
        TableName="carts",
        KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
    )
    return jobs


def make_other_types(cloud, shop, queue):
    create(cloud, "AWS::ECS::Cluster", ClusterName="main")
    create(cloud, "AWS::Kinesis::Stream", Name="clicks", ShardCount=1)
    create(cloud, "AWS::Events::EventBus", Name="orders")
    create(
        cloud,
        "AWS::Events::Rule",
        Name="placed",
        EventBusName="orders",
        EventPattern={"source": ["shop"]},
        Targets=[{"Id": "jobs", "Arn": queue}],
    )
    files = create(cloud, "AWS::EFS::FileSystem", Encrypted=True)
    create(
        cloud,
        "AWS::EFS::MountTarget",
        FileSystemId=files,
        SubnetId=ids_of(shop, "Subnet")[0],
        SecurityGroups=ids_of(shop, "SecurityGroup")[:1],
    )


def fill(cloud):
    """Gives KIND/ID for the parts of each network."""
    shop = make_network(cloud.client("ec2"))
    lab = make_network(cloud.client("ec2"), "lab", "10.1")
    make_servers(cloud, shop, lab)
    make_database(cloud, shop)
    make_other_types(cloud, shop, make_storage(cloud))
    cloud.settle()
    return shop, lab


def discover(stackctl, *flags):
    """{KIND/ID: what is said of it}."""
    found = stackctl("discover", "-o", "json", *flags)
    assert found.writes == []
    return {f"{it['type']}/{it['id']}": it for it in found.json["objects"]}


def without_adoption(text):
    stack = yaml.safe_load(text)
    for node in stack["spec"]["resources"]:
        for name in ("adoption-policy", "adoption-fields"):
            node["template"]["metadata"]["annotations"].pop(MARK + name, None)
    return stack


def assert_builds_a_copy(stackctl, cloud, text):
    before = cloud.census()
    cloud.reset()
    copy = (without_adoption(text), "--state", "copy")
    assert set(stackctl.apply(*copy).actions.values()) == {"create"}
    assert discover(stackctl, "--unmanaged", "--state", "copy") == {}
    assert cloud.census() == before
    assert_settled(stackctl, *copy)
