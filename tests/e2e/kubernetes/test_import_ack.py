"""`import --from-ack`. The tests play ACK, by writing the status that it would."""

import subprocess

import yaml

from support import nodes
from support.account import adopt, create, discover, specs_in
from support.cluster import TOOLS
from support.objects import crd

KINDS = {"VPC": "ec2", "Subnet": "ec2", "Queue": "sqs", "Role": "iam", "Stream": "kinesis"}
ACK_TAGS = {"services.k8s.aws/controller-version": "1", "services.k8s.aws/namespace": "shop"}


def of_ack(kind, name, spec, *, arn=None, metadata=None, **status):
    known = {
        "ownerAccountID": "123456789012",
        "region": "us-west-2",
        **({"arn": arn} if arn else {}),
    }
    return {
        "apiVersion": f"{KINDS[kind]}.services.k8s.aws/v1alpha1",
        "kind": kind,
        "metadata": {"name": name, **(metadata or {})},
        "spec": spec,
        "status": {"ackResourceMetadata": known, **status},
    }


def test_acks_objects_move_in_with_their_ids_and_are_released(stackctl, cloud, kube, cluster):
    definitions = [
        crd(f"{service}.services.k8s.aws", kind, "v1alpha1") for kind, service in KINDS.items()
    ]
    cluster.kubectl("apply", *definitions)
    try:
        cluster.kubectl("wait", "--for=condition=Established", *definitions)
        move_in(stackctl, cloud, kube)
    finally:
        cluster.kubectl("delete", *definitions)


def move_in(stackctl, cloud, kube):
    ec2 = cloud.client("ec2")
    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    subnet = ec2.create_subnet(VpcId=vpc, CidrBlock="10.0.0.0/24")["Subnet"]["SubnetId"]
    url = cloud.client("sqs").create_queue(QueueName="jobs", tags=ACK_TAGS)["QueueUrl"]
    cloud.client("iam").create_role(RoleName="strangers", AssumeRolePolicyDocument=nodes.TRUST)
    create(cloud, "AWS::Kinesis::Stream", Name="clicks", ShardCount=1)
    cloud.settle()
    read_only = {"annotations": {"services.k8s.aws/read-only": "true"}}
    of_kro = {"labels": {"kro.run/instance-name": "web"}}
    kube.kubectl(
        "apply",
        of_ack("VPC", "main", {"cidrBlocks": ["10.0.0.0/16"]}, vpcID=vpc),
        of_ack("Subnet", "a", {"vpcRef": {"from": {"name": "main"}}}, subnetID=subnet),
        of_ack("Queue", "jobs", {"queueName": "jobs"}, queueURL=url),
        of_ack("Stream", "clicks", {"name": "clicks"}),
        of_ack("Role", "refused", {"name": "strangers"}) | {"status": {}},
        of_ack("Role", "seen", {"name": "strangers"}, metadata=read_only),
        of_ack("Role", "child", {"name": "strangers"}, metadata=of_kro),
    )

    imported = stackctl("import", "--from-ack", "-n", kube.name)
    specs = specs_in(yaml.safe_load(imported.stdout))
    assert set(specs) == {"mainVpc", "aSubnet", "jobsQueue", "clicksStream"}
    assert specs["aSubnet"]["vpcID"] == "${mainVpc.status.vpcID}"
    assert specs["jobsQueue"] == {"queueName": "jobs"}
    for reason in ("has not made or adopted", "only reads it", "web owns it"):
        assert reason in imported.stderr

    script = (stackctl.folder / "release.sh").read_text()
    assert script.rindex("deletion-policy=retain") < script.index(" delete ")
    environment = stackctl.environment | {"PATH": f"{TOOLS}:/usr/bin:/bin"}
    subprocess.run(["sh", "release.sh"], cwd=stackctl.folder, env=environment, check=True)
    left = kube.kubectl("get", "vpcs,subnets,queues,streams,roles.iam.services.k8s.aws", "-o=name")
    assert sorted(it.rpartition("/")[2] for it in left.split()) == ["child", "refused", "seen"]
    adopt(stackctl, imported)
    assert discover(stackctl, "--kind", "Queue")["Queue/jobs"]["manager"] == "stack"
