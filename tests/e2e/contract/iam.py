import json

from contract import Case, Edit, trust
from support.manifests import node

POLICY_ARN = "${policy.status.ackResourceMetadata.arn}"


def allowing(action):
    statement = {"Effect": "Allow", "Action": action, "Resource": "*"}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]}, indent=2)


def read_role(cloud, role):
    iam = cloud.client("iam")
    inline = {
        name: iam.get_role_policy(RoleName=role.id, PolicyName=name)["PolicyDocument"]
        for name in iam.list_role_policies(RoleName=role.id)["PolicyNames"]
    }
    attached = iam.list_attached_role_policies(RoleName=role.id)
    return iam.get_role(RoleName=role.id)["Role"] | attached | {"inline": inline}


def detach_policy(cloud, role):
    (attached,) = read_role(cloud, role)["AttachedPolicies"]
    cloud.client("iam").detach_role_policy(RoleName=role.id, PolicyArn=attached["PolicyArn"])


def read_policy(cloud, policy):
    iam = cloud.client("iam")
    found = iam.get_policy(PolicyArn=policy.arn)["Policy"]
    version = iam.get_policy_version(PolicyArn=policy.arn, VersionId=found["DefaultVersionId"])
    return found | version["PolicyVersion"]


def use_up_versions(cloud, policy):
    iam = cloud.client("iam")
    while len(iam.list_policy_versions(PolicyArn=policy.arn)["Versions"]) < 5:
        document = allowing("ec2:*")
        iam.create_policy_version(PolicyArn=policy.arn, PolicyDocument=document, SetAsDefault=True)


CASES = [
    Case(
        "iam/Role",
        read_role,
        needs=[node("policy", "iam/Policy", {"name": "p", "policyDocument": allowing("s3:*")})],
        create=Edit(
            {
                "name": "app",
                "assumeRolePolicyDocument": trust("ec2"),
                "description": "first",
                "inlinePolicies": {"one": allowing("sqs:*"), "two": allowing("sns:*")},
                "permissionsBoundary": POLICY_ARN,
            },
            {
                "keys(inline)": ["one", "two"],
                "PermissionsBoundary.PermissionsBoundaryArn": POLICY_ARN,
            },
        ),
        updates=[
            Edit(
                {
                    "assumeRolePolicyDocument": trust("lambda"),
                    "maxSessionDuration": 7200,
                    "inlinePolicies": {"one": allowing("kms:*")},
                    "policyRefs": [{"from": {"name": "policy"}}],
                    "permissionsBoundary": None,
                },
                {
                    "AssumeRolePolicyDocument.Statement[].Principal.*[]": ["lambda.amazonaws.com"],
                    "MaxSessionDuration": 7200,
                    "Description": "first",
                    "keys(inline)": ["one"],
                    "inline.one.Statement[0].Action": "kms:*",
                    "AttachedPolicies[].PolicyArn": [POLICY_ARN],
                    "PermissionsBoundary.PermissionsBoundaryArn": None,
                },
            )
        ],
        drift=detach_policy,
        fixed=Edit({"path": "/apps/"}, {"Path": "/apps/"}),
    ),
    Case(
        "iam/Policy",
        read_policy,
        create=Edit(
            {"name": "reader", "path": "/team/", "policyDocument": allowing("s3:Get*")},
            {"Document.Statement[0].Action": "s3:Get*", "Path": "/team/"},
        ),
        updates=[
            Edit(
                {"policyDocument": allowing("s3:List*")},
                {"Document.Statement[0].Action": "s3:List*"},
            )
        ],
        drift=use_up_versions,
        fixed=Edit({"path": "/other/"}, {"Path": "/other/"}),
    ),
]
