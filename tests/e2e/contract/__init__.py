"""What test_contract.py needs to know of each kind. Every module here has a list CASES."""

from collections.abc import Callable
from dataclasses import dataclass, field

from support.manifests import node


@dataclass
class Edit:
    """`spec` maps dotted paths to new values, or to None to remove one. `shows` maps JMESPath
    expressions over what Case.read gives to their values, which may use ${...}; lists are sets."""

    spec: dict
    shows: dict


@dataclass
class Subject:
    """The object under test, as stackctl reports it."""

    id: str
    status: dict

    @property
    def arn(self):
        return self.status["ackResourceMetadata"]["arn"]


def tag_list(tags):
    return {"tags": [{"key": key, "value": value} for key, value in tags.items()]}


def tag_map(tags):
    return {"tags": tags}


@dataclass
class Case:
    kind: str  # "sqs/Queue"
    read: Callable  # (cloud, subject): what boto3 sees of it, with its tags anywhere within
    create: Edit
    updates: list  # an Edit for each group of fields that is written together; they add up
    drift: Callable  # (cloud, subject): changes something that the edits' `shows` cover
    fixed: Edit | None  # replaces it; None if the kind has no fixed field
    needs: list = field(default_factory=list)  # other nodes; the subject's id is "it"
    tags: Callable | None = tag_list  # turns a dict into Edit.spec; None if it takes no tags
    annotations: dict = field(default_factory=dict)
    documents: list = field(default_factory=list)  # other input, such as a Secret


VPC_ID = "${vpc.status.vpcID}"
SUBNET_IDS = ["${subnetA.status.subnetID}", "${subnetB.status.subnetID}"]
ROLE_ARN = "${role.status.ackResourceMetadata.arn}"


def vpc():
    return node("vpc", "ec2/VPC", {"cidrBlocks": ["10.0.0.0/16"]})


def subnet(zone):
    """The node subnetA for "a", and so on."""
    block = f"10.0.{ord(zone) - ord('a')}.0/24"
    spec = {"vpcID": VPC_ID, "cidrBlock": block, "availabilityZone": f"us-west-2{zone}"}
    return node(f"subnet{zone.upper()}", "ec2/Subnet", spec)


def network():
    return [vpc(), subnet("a"), subnet("b")]


def group(identifier):
    spec = {"name": identifier, "description": identifier, "vpcID": VPC_ID}
    return node(identifier, "ec2/SecurityGroup", spec)


def trust(service):
    principal = f'{{"Service": "{service}.amazonaws.com"}}'
    statement = f'{{"Effect": "Allow", "Principal": {principal}, "Action": "sts:AssumeRole"}}'
    return f'{{"Version": "2012-10-17", "Statement": [{statement}]}}'


def role(service, identifier="role"):
    spec = {"name": identifier, "assumeRolePolicyDocument": trust(service)}
    return node(identifier, "iam/Role", spec)


def cluster():
    """The node `cluster`, named "main", after all that it needs."""
    spec = {"name": "main", "roleARN": ROLE_ARN, "resourcesVPCConfig": {"subnetIDs": SUBNET_IDS}}
    spec["accessConfig"] = {"authenticationMode": "API"}
    return [*network(), role("eks"), node("cluster", "eks/Cluster", spec)]
