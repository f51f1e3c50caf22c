"""Keys."""

from cloud.policies import reformatted
from cloud.registry import handles, kind
from cloud.wire import AwsError


@kind(
    "kms",
    "Key",
    create="CreateKey",
    created_id="result.KeyMetadata.KeyId",
    absent="NotFoundException",
)
def keys(kms):
    described = [
        kms.describe_key(KeyId=it["KeyId"])["KeyMetadata"] for it in kms.list_keys()["Keys"]
    ]
    return [it["KeyId"] for it in described if it["KeyState"] != "PendingDeletion"]


def metadata(request):
    return request.moto("DescribeKey", KeyId=request.params["KeyId"])["KeyMetadata"]


@handles("kms", "CreateKey", "PutKeyPolicy")
def reformat_policy(request):
    if "Policy" not in request.params:
        return request.forward()
    policy = reformatted(request.params["Policy"], "MalformedPolicyDocumentException")
    return request.forward(request.params | {"Policy": policy})


@handles("kms", "EnableKeyRotation", "DisableKeyRotation")
def rotate_only_symmetric_keys(request):
    if metadata(request)["KeySpec"] != "SYMMETRIC_DEFAULT":
        raise AwsError("UnsupportedOperationException")
    return request.forward()


@handles(
    "kms",
    "DisableKeyRotation",
    "EnableKey",
    "EnableKeyRotation",
    "ScheduleKeyDeletion",
    "TagResource",
    "UpdateKeyDescription",
)
def refuse_while_pending_deletion(request):
    key = metadata(request)
    if key["KeyState"] == "PendingDeletion":
        raise AwsError("KMSInvalidStateException", f"{key['Arn']} is pending deletion.")
    return request.forward()


@handles("kms", "DescribeKey")
def tell_who_manages(request):
    """A key with an alias under aws/ is an AWS managed key (KMS guide, "AWS KMS keys")."""
    result = request.forward()
    key = result["KeyMetadata"]
    aliases = request.moto("ListAliases")["Aliases"]
    own = [it["AliasName"] for it in aliases if it.get("TargetKeyId") == key["KeyId"]]
    if any(it.startswith("alias/aws/") for it in own):
        key["KeyManager"] = "AWS"
    return result
