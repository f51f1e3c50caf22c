"""Holds the product's calls to an IAM policy.

The actions are those of AWS's Service Authorization Reference and of S3's API reference. What a
call implies is from the reference's dependent actions, and from the handlers' permissions in
CloudFormation's resource schemas. Only Allow statements with no condition are understood.
"""

import re
from fnmatch import fnmatchcase

import jmespath

from cloud.cloudcontrol.schemas import published
from cloud.wire import AwsError, service_model

S3_ACTIONS = {
    "DeleteBucketAnalyticsConfiguration": "PutAnalyticsConfiguration",
    "DeleteBucketCors": "PutBucketCORS",
    "DeleteBucketEncryption": "PutEncryptionConfiguration",
    "DeleteBucketIntelligentTieringConfiguration": "PutIntelligentTieringConfiguration",
    "DeleteBucketInventoryConfiguration": "PutInventoryConfiguration",
    "DeleteBucketLifecycle": "PutLifecycleConfiguration",
    "DeleteBucketMetricsConfiguration": "PutMetricsConfiguration",
    "DeleteBucketReplication": "PutReplicationConfiguration",
    "DeleteBucketTagging": "PutBucketTagging",
    "DeleteObjects": "DeleteObject DeleteObjectVersion",
    "DeletePublicAccessBlock": "PutBucketPublicAccessBlock",
    "GetBucketAccelerateConfiguration": "GetAccelerateConfiguration",
    "GetBucketEncryption": "GetEncryptionConfiguration",
    "GetBucketLifecycleConfiguration": "GetLifecycleConfiguration",
    "GetBucketNotificationConfiguration": "GetBucketNotification",
    "GetBucketReplication": "GetReplicationConfiguration",
    "GetObjectLockConfiguration": "GetBucketObjectLockConfiguration",
    "GetPublicAccessBlock": "GetBucketPublicAccessBlock",
    "HeadBucket": "ListBucket",
    "ListBucketAnalyticsConfigurations": "GetAnalyticsConfiguration",
    "ListBucketIntelligentTieringConfigurations": "GetIntelligentTieringConfiguration",
    "ListBucketInventoryConfigurations": "GetInventoryConfiguration",
    "ListBucketMetricsConfigurations": "GetMetricsConfiguration",
    "ListBuckets": "ListAllMyBuckets",
    "ListObjectVersions": "ListBucketVersions",
    "ListObjectsV2": "ListBucket",
    "PutBucketAccelerateConfiguration": "PutAccelerateConfiguration",
    "PutBucketAnalyticsConfiguration": "PutAnalyticsConfiguration",
    "PutBucketEncryption": "PutEncryptionConfiguration",
    "PutBucketIntelligentTieringConfiguration": "PutIntelligentTieringConfiguration",
    "PutBucketInventoryConfiguration": "PutInventoryConfiguration",
    "PutBucketLifecycleConfiguration": "PutLifecycleConfiguration",
    "PutBucketMetricsConfiguration": "PutMetricsConfiguration",
    "PutBucketNotificationConfiguration": "PutBucketNotification",
    "PutBucketReplication": "PutReplicationConfiguration",
    "PutObjectLockConfiguration": "PutBucketObjectLockConfiguration",
    "PutPublicAccessBlock": "PutBucketPublicAccessBlock",
}
# Those that a create with tags also needs. The other services call it TagResource.
TAGGING = {
    "acm": "AddTagsToCertificate",
    "ec2": "CreateTags",
    "elbv2": "AddTags",
    "rds": "AddTagsToResource",
    "sqs": "TagQueue",
}
TAGS = "Tags || tags || TagSpecifications || CreateBucketConfiguration.Tags"
LINKED_ROLE = "iam:CreateServiceLinkedRole"
# (operations, a JMESPath that their parameters must meet, the actions that this implies)
IMPLIED = [
    ("RunInstances|(Associate|Replace)IamInstanceProfile.*", "IamInstanceProfile", "iam:PassRole"),
    ("AddRoleToInstanceProfile", "@", "iam:PassRole"),
    ("CreateFunction|UpdateFunctionConfiguration", "Role", "iam:PassRole"),
    (
        "CreateFunction|UpdateFunctionConfiguration",
        "VpcConfig.SubnetIds",
        "ec2:DescribeSecurityGroups ec2:DescribeSubnets ec2:DescribeVpcs",
    ),
    ("CreateFunction|UpdateFunctionConfiguration", "Layers", "lambda:GetLayerVersion"),
    ("CreateFunction|UpdateFunctionCode", "Code.S3Bucket || S3Bucket", "s3:GetObject"),
    ("CreateCluster", "@", f"iam:PassRole {LINKED_ROLE}"),
    (
        "CreateNodegroup",
        "@",
        f"iam:PassRole iam:GetRole iam:ListAttachedRolePolicies ec2:DescribeSubnets {LINKED_ROLE}",
    ),
    ("CreateNodegroup|UpdateNodegroupVersion", "launchTemplate", "ec2:RunInstances"),
    ("(Create|Update)Addon", "serviceAccountRoleArn || podIdentityAssociations", "iam:PassRole"),
    ("(Create|Update)PodIdentityAssociation", "roleArn", "iam:PassRole iam:GetRole"),
    ("CreateLoadBalancer|CreateDBInstance", "@", LINKED_ROLE),
    ("(Create|Modify)DBInstance", "MonitoringRoleArn", "iam:PassRole"),
    (
        "(Create|Modify)DBInstance",
        "ManageMasterUserPassword",
        "secretsmanager:CreateSecret secretsmanager:TagResource kms:DescribeKey",
    ),
    ("CreateDBInstance", "KmsKeyId", "kms:CreateGrant kms:DescribeKey"),
    ("DeleteDBInstance", "FinalDBSnapshotIdentifier", "rds:CreateDBSnapshot"),
    ("DeleteDBCluster", "FinalDBSnapshotIdentifier", "rds:CreateDBClusterSnapshot"),
    ("CreateHostedZone|AssociateVPCWithHostedZone", "VPC", "ec2:DescribeVpcs"),
    ("CreateVpcEndpoint", "PrivateDnsEnabled", "route53:AssociateVPCWithHostedZone"),
    ("PutBucketReplication", "@", "iam:PassRole"),
    ("PutSubscriptionFilter", "roleArn", "iam:PassRole"),
    ("SetTopicAttributes", "AttributeValue && ends_with(AttributeName, 'RoleArn')", "iam:PassRole"),
    (
        "CreateBucket",
        "ObjectLockEnabledForBucket",
        "s3:PutBucketObjectLockConfiguration s3:PutBucketVersioning",
    ),
    ("CreateBucket", "ObjectOwnership", "s3:PutBucketOwnershipControls"),
]
DENIALS = {"ec2": "UnauthorizedOperation", "sns": "AuthorizationError"}


HANDLER_VERBS = {
    "CreateResource": "create",
    "UpdateResource": "update",
    "DeleteResource": "delete",
    "GetResource": "read",
    "ListResources": "list",
}


def cloud_control_actions(operation, params):
    """A schema lists all that a handler may need. Of a read, only the first is sure to be asked."""
    verb = HANDLER_VERBS.get(operation)
    needed = published(params["TypeName"]).handlers[verb]["permissions"] if verb else []
    return [
        f"cloudformation:{operation}",
        *filter(None, needed[:1] if verb in ("read", "list") else needed),
    ]


def actions_of(service, operation, params):
    if service == "cloudcontrol":
        return cloud_control_actions(operation, params)
    prefix = service_model(service).signing_name
    names = S3_ACTIONS.get(operation, operation) if service == "s3" else operation
    if operation == "Invoke":
        names = "InvokeFunction"
    if operation == "CreateDistributionWithTags":
        names = "CreateDistribution TagResource"
    if re.match("Create(?!Tags)|Run|Request|Allocate", operation) and jmespath.search(TAGS, params):
        tagging = f"Tag{operation.removeprefix('Create')}" if service == "iam" else "TagResource"
        names += f" {TAGGING.get(service, tagging)}"
    actions = [f"{prefix}:{it}" for it in names.split()]
    for operations, condition, implied in IMPLIED:
        if re.fullmatch(operations, operation) and jmespath.search(condition, params):
            actions += implied.split()
    return actions


def resource_of(call):
    if call.service == "s3" and "Bucket" in call.params:
        key = f"/{call.params['Key']}" if "Key" in call.params else ""
        return f"arn:aws:s3:::{call.params['Bucket']}{key}"
    return call.params["RoleArn"] if call.operation == "AssumeRole" else "*"


def matches(patterns, text):
    return any(
        fnmatchcase(text, it) for it in ([patterns] if isinstance(patterns, str) else patterns)
    )


def allows(policy, action, resource="*"):
    assert all(it["Effect"] == "Allow" and "Condition" not in it for it in policy["Statement"])
    return any(
        matches([each.lower() for each in it["Action"]], action.lower())
        and matches(it["Resource"], resource)
        for it in policy["Statement"]
    )


def authorize(policy, call):
    for action in actions_of(call.service, call.operation, call.params):
        if action != "sts:GetCallerIdentity" and not allows(policy, action, resource_of(call)):
            is_json = service_model(call.service).protocol.endswith("json")
            code = DENIALS.get(call.service, "AccessDeniedException" if is_json else "AccessDenied")
            raise AwsError(code, f"User: tests is not authorized to perform: {action}", 403)
