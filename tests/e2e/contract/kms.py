import json

from contract import Case, Edit
from support.manifests import node

KEY = node("key", "kms/Key", {"description": "for the subject"})
KEY_ID = "${key.status.keyID}"
KEY_ARN = "${key.status.ackResourceMetadata.arn}"


def granting(action):
    """A resource policy, written as AWS will not give it back."""
    principal = {"AWS": ["123456789012"]}
    statement = {"Effect": "Allow", "Principal": principal, "Action": [action], "Resource": "*"}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]}, indent=2)


def read(cloud, key):
    kms = cloud.client("kms")
    policy = json.loads(kms.get_key_policy(KeyId=key.id, PolicyName="default")["Policy"])
    return (
        kms.describe_key(KeyId=key.id)["KeyMetadata"]
        | kms.get_key_rotation_status(KeyId=key.id)
        | kms.list_resource_tags(KeyId=key.id)
        | policy
    )


def kms_tags(tags):
    return {"tags": [{"tagKey": key, "tagValue": value} for key, value in tags.items()]}


CASES = [
    Case(
        "kms/Key",
        read,
        tags=kms_tags,
        create=Edit(
            {"description": "first", "enableKeyRotation": True},
            {"KeyState": "Enabled", "Description": "first", "KeyRotationEnabled": True},
        ),
        updates=[
            Edit(
                {"description": "second", "policy": granting("kms:*"), "enableKeyRotation": None},
                {
                    "Description": "second",
                    "Statement[].Action": ["kms:*"],
                    "KeyRotationEnabled": False,
                },
            )
        ],
        drift=lambda cloud, key: cloud.client("kms").update_key_description(
            KeyId=key.id, Description="other"
        ),
        fixed=Edit(
            {"keySpec": "HMAC_256", "keyUsage": "GENERATE_VERIFY_MAC"}, {"KeySpec": "HMAC_256"}
        ),
    )
]
