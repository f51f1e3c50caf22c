import json
import re
from copy import deepcopy

from cloud.policies import reformatted
from cloud.registry import handles, kind
from cloud.wire import AwsError

BLOCKS = ("BlockPublicAcls", "IgnorePublicAcls", "BlockPublicPolicy", "RestrictPublicBuckets")
CALLS_WITH_STALE_BLOCKS = 2
CONFIGURATIONS_ON_A_PAGE = 100
REGIONS_WITHOUT_ACCELERATION = {"eu-north-1"}
DEFAULT_ENCRYPTION = {
    "Rules": [
        {
            "ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "AES256"},
            "BucketKeyEnabled": False,
        }
    ]
}


@kind("s3", "Bucket", create="CreateBucket", created_id="params.Bucket", absent="NoSuchBucket")
def buckets(s3):
    return [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]]


def settings_of(request):
    """What moto does not keep of a bucket. Raises NoSuchBucket."""
    request.moto("GetBucketVersioning", Bucket=request.params["Bucket"])
    return request.table("settings").setdefault(request.params["Bucket"], {})


@handles("s3", "CreateBucket")
def create_bucket(request):
    name = request.params["Bucket"]
    if not re.fullmatch(r"[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]", name) or ".." in name:
        raise AwsError("InvalidBucketName", "The specified bucket is not valid.")
    configuration = dict(request.params.get("CreateBucketConfiguration", {}))
    tags = configuration.pop("Tags", None)
    params = request.params | {"CreateBucketConfiguration": configuration}
    result = request.forward({key: value for key, value in params.items() if value})
    request.moto("DeleteBucketTagging", Bucket=name)  # moto keeps those of an earlier namesake
    if tags:
        request.moto("PutBucketTagging", Bucket=name, Tagging={"TagSet": tags})
    ownership = {"ObjectOwnership": request.params.get("ObjectOwnership", "BucketOwnerEnforced")}
    request.moto(
        "PutBucketOwnershipControls", Bucket=name, OwnershipControls={"Rules": [ownership]}
    )
    blocks = dict.fromkeys(BLOCKS, True)
    request.moto("PutPublicAccessBlock", Bucket=name, PublicAccessBlockConfiguration=blocks)
    return result


@handles("s3", "DeleteBucket")
def delete_bucket(request):
    result = request.forward()
    request.table("settings").pop(request.params["Bucket"], None)
    return result


@handles("s3", "GetBucketEncryption")
def encrypt_by_default(request):
    try:
        return request.forward()
    except AwsError as error:
        if error.code != "ServerSideEncryptionConfigurationNotFoundError":
            raise
        return {"ServerSideEncryptionConfiguration": DEFAULT_ENCRYPTION}


@handles("s3", "GetBucketAccelerateConfiguration", "PutBucketAccelerateConfiguration")
def refuse_where_nothing_is_accelerated(request):
    if request.region in REGIONS_WITHOUT_ACCELERATION:
        raise AwsError("MethodNotAllowed", "The method is not allowed against this resource.", 405)
    return request.forward()


def is_public(statement):
    everyone = statement.get("Principal") in ("*", {"AWS": "*"})
    return everyone and statement["Effect"] == "Allow" and "Condition" not in statement


def setting(request, operation):
    """{} if the bucket has none."""
    try:
        return request.moto(operation, Bucket=request.params["Bucket"])
    except AwsError:
        settings_of(request)
        return {}


@handles("s3", "PutPublicAccessBlock")
def lift_blocks_late(request):
    before = setting(request, "GetPublicAccessBlock").get("PublicAccessBlockConfiguration", {})
    settings_of(request)["stale blocks"] = [before] * CALLS_WITH_STALE_BLOCKS * request.from_product
    return request.forward()


def check_not_blocked(request, block):
    stale = settings_of(request).get("stale blocks")
    present = setting(request, "GetPublicAccessBlock").get("PublicAccessBlockConfiguration", {})
    if (stale.pop() if stale else present).get(block):
        raise AwsError("AccessDenied", f"It is blocked by the {block} setting", 403)


@handles("s3", "PutBucketOwnershipControls")
def refuse_while_acl_grants_to_others(request):
    """The user guide's troubleshooting for Object Ownership."""
    (rule,) = request.params["OwnershipControls"]["Rules"]
    grants = request.moto("GetBucketAcl", Bucket=request.params["Bucket"])["Grants"]
    if rule["ObjectOwnership"] == "BucketOwnerEnforced" and len(grants) > 1:
        raise AwsError("InvalidBucketAclWithObjectOwnership", "Bucket cannot have ACLs set")
    return request.forward()


@handles("s3", "PutBucketVersioning")
def refuse_while_replicating(request):
    is_suspension = request.params["VersioningConfiguration"].get("Status") == "Suspended"
    if is_suspension and setting(request, "GetBucketReplication"):
        raise AwsError("InvalidBucketState", "A replication configuration is present", 409)
    return request.forward()


@handles("s3", "PutBucketLifecycleConfiguration")
def take_one_condition_in_a_filter(request):
    if any(
        len(it.get("Filter", {})) > 1 for it in request.params["LifecycleConfiguration"]["Rules"]
    ):
        raise AwsError("MalformedXML", "The XML did not validate against our published schema")
    return request.forward()


@handles("s3", "PutBucketPolicy")
def put_policy(request):
    policy = reformatted(request.params["Policy"], "MalformedPolicy")
    if any(map(is_public, json.loads(policy)["Statement"])):
        check_not_blocked(request, "BlockPublicPolicy")
    return request.forward({"Bucket": request.params["Bucket"], "Policy": policy})


@handles("s3", "PutBucketRequestPayment")
def put_payer(request):
    settings_of(request)["payer"] = request.params["RequestPaymentConfiguration"]["Payer"]
    return {}


@handles("s3", "GetBucketRequestPayment")
def get_payer(request):
    return {"Payer": settings_of(request).get("payer", "BucketOwner")}


def serve_configurations(family):
    """moto mistakes these calls for CreateBucket and DeleteBucket."""
    member = f"{family}Configuration"

    def configurations(request):
        return settings_of(request).setdefault(family, {})

    def existing(request):
        if request.params["Id"] not in configurations(request):
            raise AwsError("NoSuchConfiguration", "The configuration does not exist.", 404)
        return configurations(request)[request.params["Id"]]

    @handles("s3", f"PutBucket{member}")
    def put(request):
        configurations(request)[request.params["Id"]] = deepcopy(request.params[member])
        return {}

    @handles("s3", f"GetBucket{member}")
    def get(request):
        return {member: existing(request)}

    @handles("s3", f"ListBucket{member}s")
    def list_all(request):
        listed = list(configurations(request).values())
        start = int(request.params.get("ContinuationToken", 0))
        end = start + CONFIGURATIONS_ON_A_PAGE
        page = {"IsTruncated": end < len(listed), f"{member}List": listed[start:end]}
        return page | {"NextContinuationToken": str(end)} if page["IsTruncated"] else page

    @handles("s3", f"DeleteBucket{member}")
    def delete(request):
        existing(request)
        del configurations(request)[request.params["Id"]]
        return {}


for family in ("Analytics", "IntelligentTiering", "Inventory", "Metrics"):
    serve_configurations(family)


@handles("s3", "PutBucketNotificationConfiguration")
def keep_event_bridge(request):
    """moto takes the switch, and does not give it back."""
    result = request.forward()
    is_on = "EventBridgeConfiguration" in request.params["NotificationConfiguration"]
    request.table("event bridge")[request.params["Bucket"]] = is_on
    return result


@handles("s3", "GetBucketNotificationConfiguration")
def show_event_bridge(request):
    is_on = request.table("event bridge").get(request.params["Bucket"])
    return request.forward() | ({"EventBridgeConfiguration": {}} if is_on else {})
