import json

from botocore.exceptions import ClientError

from contract import ROLE_ARN, Case, Edit, role
from support.manifests import node

READS = (
    "get_bucket_accelerate_configuration get_bucket_acl get_bucket_cors get_bucket_encryption "
    "get_bucket_lifecycle_configuration get_bucket_logging get_bucket_notification_configuration "
    "get_bucket_ownership_controls get_bucket_policy get_bucket_replication "
    "get_bucket_request_payment get_bucket_tagging get_bucket_versioning get_bucket_website "
    "get_object_lock_configuration get_public_access_block list_bucket_metrics_configurations"
)


def read(cloud, bucket):
    seen = {}
    for name in READS.split():
        try:
            reply = getattr(cloud.client("s3"), name)(Bucket=bucket.id)
        except ClientError as error:
            if error.response["Error"]["Code"] == "NoSuchBucket":
                raise
            continue
        seen |= {"accelerate": reply} if "accelerate" in name else reply
    return seen | {"Policy": json.loads(seen.get("Policy", "null"))}


def drift(cloud, bucket):
    cloud.client("s3").delete_public_access_block(Bucket=bucket.id)


POLICY = {
    "Version": "2012-10-17",
    "Statement": [
        {
            "Effect": "Deny",
            "Principal": "*",
            "Action": ["s3:RestoreObject"],
            "Resource": ["arn:aws:s3:::first/*"],
        }
    ],
}
KMS = {"rules": [{"applyServerSideEncryptionByDefault": {"sseAlgorithm": "aws:kms"}}]}
ALGORITHM = (
    "ServerSideEncryptionConfiguration.Rules[0].ApplyServerSideEncryptionByDefault.SSEAlgorithm"
)
ACCELERATED = "accelerate.Status == 'Enabled'"
REPLICATION = {
    "role": ROLE_ARN,
    "rules": [
        {
            "status": "Enabled",
            "priority": 1,
            "filter": {"prefix": ""},
            "deleteMarkerReplication": {"status": "Disabled"},
            "destination": {"bucket": "arn:aws:s3:::logs"},
        }
    ],
}
NOTIFIED = {"queueARN": "${queue.status.queueARN}", "events": ["s3:ObjectCreated:*"]}
SETTINGS = {
    "accelerate": {"status": "Enabled"},
    "cors": {"corsRules": [{"allowedMethods": ["GET"], "allowedOrigins": ["*"]}]},
    "encryption": KMS,
    "lifecycle": {"rules": [{"status": "Enabled", "expiration": {"days": 7}}]},
    "logging": {"loggingEnabled": {"targetBucket": "logs", "targetPrefix": "it/"}},
    "metrics": [{"id": "all"}, {"id": "some", "filter": {"prefix": "a/"}}],
    "notification": {"queueConfigurations": [NOTIFIED]},
    "policy": json.dumps(POLICY),
    "replication": REPLICATION,
    "requestPayment": {"payer": "Requester"},
    "website": {"indexDocument": {"suffix": "index.html"}},
}
SHOWN = {
    ACCELERATED: True,
    "CORSRules[0].AllowedMethods": ["GET"],
    ALGORITHM: "aws:kms",
    "Rules[0].Expiration.Days": 7,
    "LoggingEnabled.TargetPrefix": "it/",
    "MetricsConfigurationList[].Id || `null`": ["all", "some"],
    "QueueConfigurations[0].QueueArn": "${queue.status.queueARN}",
    "Policy.Statement[0].Effect": "Deny",
    "ReplicationConfiguration.Role": ROLE_ARN,
    "Payer": "Requester",
    "IndexDocument.Suffix": "index.html",
}
DEFAULTS = {ACCELERATED: False, ALGORITHM: "AES256", "Payer": "BucketOwner"}
LOG_DELIVERY = 'uri="http://acs.amazonaws.com/groups/s3/LogDelivery"'
LOGS = {
    "name": "logs",
    "objectOwnership": "ObjectWriter",
    "grantWrite": LOG_DELIVERY,
    "grantReadACP": LOG_DELIVERY,
    "versioning": {"status": "Enabled"},
}

CASES = [
    Case(
        "s3/Bucket",
        read,
        needs=[
            node("logs", "s3/Bucket", LOGS, annotations={"empty-on-delete": "true"}),
            node("queue", "sqs/Queue", {"queueName": "events"}),
            role("s3"),
        ],
        tags=lambda tags: {"tagging.tagSet": [{"key": k, "value": v} for k, v in tags.items()]},
        create=Edit({"name": "first", "versioning.status": "Enabled"}, {"Status": "Enabled"}),
        updates=[
            Edit(SETTINGS, SHOWN),
            Edit(dict.fromkeys(SETTINGS), dict.fromkeys(SHOWN) | DEFAULTS),
            Edit(
                {
                    "objectOwnership": "BucketOwnerPreferred",
                    "publicAccessBlock": {"blockPublicACLs": False, "blockPublicPolicy": True},
                    "acl": "public-read",
                    "objectLockEnabledForBucket": True,
                    "objectLockConfiguration.rule.defaultRetention": {
                        "mode": "GOVERNANCE",
                        "days": 1,
                    },
                },
                {
                    "OwnershipControls.Rules[0].ObjectOwnership": "BucketOwnerPreferred",
                    "PublicAccessBlockConfiguration.BlockPublicPolicy": True,
                    "ObjectLockConfiguration.Rule.DefaultRetention.Days": 1,
                    "Grants[].Permission": ["FULL_CONTROL", "READ"],
                },
            ),
        ],
        drift=drift,
        fixed=Edit({"name": "second"}, {}),
    )
]
