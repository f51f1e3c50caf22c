"""Distributions and origin access controls, whole: moto loses fields and checks no ETag."""

import itertools
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone

from cloud.registry import handles, kind, uses
from cloud.services.acm import is_issued
from cloud.wire import AwsError

NONE = {"Quantity": 0}
# CloudFront fills these in on a create, and insists on them in an update.
DISTRIBUTION_DEFAULTS = {
    "Aliases": NONE,
    "DefaultRootObject": "",
    "CacheBehaviors": NONE,
    "CustomErrorResponses": NONE,
    "Logging": {"Enabled": False, "IncludeCookies": False, "Bucket": "", "Prefix": ""},
    "PriceClass": "PriceClass_All",
    "ViewerCertificate": {"CloudFrontDefaultCertificate": True, "MinimumProtocolVersion": "TLSv1"},
    "Restrictions": {"GeoRestriction": {"RestrictionType": "none", "Quantity": 0}},
    "WebACLId": "",
    "HttpVersion": "http2",
}
ORIGIN_DEFAULTS = {"OriginPath": "", "CustomHeaders": NONE}
GET_AND_HEAD = {"Quantity": 2, "Items": ["HEAD", "GET"]}
BEHAVIOUR_DEFAULTS = {
    "AllowedMethods": GET_AND_HEAD | {"CachedMethods": GET_AND_HEAD},
    "SmoothStreaming": False,
    "Compress": False,
    "LambdaFunctionAssociations": NONE,
    "FieldLevelEncryptionId": "",
}
_serial = itertools.count(1)


def new_id():
    return f"E{next(_serial):013X}"


@dataclass
class Versioned:
    config: dict
    id: str = field(default_factory=new_id)
    etag: str = field(default_factory=new_id)
    tags: dict = field(default_factory=dict)


@kind(
    "cloudfront",
    "Distribution",
    create="CreateDistributionWithTags",
    created_id="result.Distribution.Id",
    absent="NoSuchDistribution",
)
def distributions(cloudfront):
    return [it["Id"] for it in cloudfront.list_distributions()["DistributionList"].get("Items", [])]


@kind(
    "cloudfront",
    "OriginAccessControl",
    create="CreateOriginAccessControl",
    created_id="result.OriginAccessControl.Id",
    absent="NoSuchOriginAccessControl",
)
def access_controls(cloudfront):
    listed = cloudfront.list_origin_access_controls()["OriginAccessControlList"]
    return [it["Id"] for it in listed.get("Items", [])]


@uses("cloudfront")
def used_by_distributions(request):
    for distribution in request.table("Distribution").values():
        config = distribution.config
        yield config["ViewerCertificate"].get("ACMCertificateArn")
        yield from (origin.get("OriginAccessControlId") for origin in config["Origins"]["Items"])


def find(request, kind_name):
    found = request.table(kind_name).get(request.params["Id"])
    if found is None:
        raise AwsError(f"NoSuch{kind_name}", f"The specified {kind_name} does not exist.", 404)
    return found


def find_for_change(request, kind_name):
    found = find(request, kind_name)
    if "IfMatch" not in request.params:
        raise AwsError("InvalidIfMatchVersion", "The If-Match version is missing.")
    if request.params["IfMatch"] != found.etag:
        raise AwsError("PreconditionFailed", "The If-Match version is not the current one.", 412)
    return found


def page_of(request, items):
    start = int(request.params.get("Marker") or 0)
    size = int(request.params.get("MaxItems", 100))
    page = items[start : start + size]
    is_truncated = start + size < len(items)
    return {
        "Marker": request.params.get("Marker", ""),
        "NextMarker": str(start + size) if is_truncated else None,
        "MaxItems": size,
        "IsTruncated": is_truncated,
        "Quantity": len(page),
        "Items": page or None,
    }


def check_quantities(value):
    if isinstance(value, dict):
        if value.get("Quantity", 0) != len(value.get("Items", [])):
            raise AwsError("InconsistentQuantities", "Quantity and the size of Items differ.")
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            check_quantities(item)


def behaviours_of(config):
    return [config["DefaultCacheBehavior"], *config.get("CacheBehaviors", NONE).get("Items", [])]


def completed(config, *, insist):
    config = deepcopy(config)
    parts = [(config, DISTRIBUTION_DEFAULTS)]
    parts += [(origin, ORIGIN_DEFAULTS) for origin in config["Origins"]["Items"]]
    parts += [(behaviour, BEHAVIOUR_DEFAULTS) for behaviour in behaviours_of(config)]
    for part, defaults in parts:
        missing = sorted(defaults.keys() - part.keys())
        if missing and insist:
            raise AwsError("IllegalUpdate", f"{missing} are missing for the resource")
        part.update({name: deepcopy(defaults[name]) for name in missing})
    config.setdefault("IsIPV6Enabled", True)
    return config


def check_distribution(request, config, identifier=None):
    check_quantities(config)
    origins = config["Origins"]["Items"]
    targets = {it["Id"] for it in origins + config.get("OriginGroups", NONE).get("Items", [])}
    if any(behaviour["TargetOriginId"] not in targets for behaviour in behaviours_of(config)):
        raise AwsError("NoSuchOrigin", "One or more of your origins do not exist.", 404)
    controls = {origin.get("OriginAccessControlId") for origin in origins} - {None, ""}
    if not controls <= request.table("OriginAccessControl").keys():
        raise AwsError("InvalidOriginAccessControl", "The origin access control does not exist.")
    aliases = set(config["Aliases"].get("Items", []))
    for other in request.table("Distribution").values():
        if other.id != identifier and aliases & set(other.config["Aliases"].get("Items", [])):
            raise AwsError("CNAMEAlreadyExists", "A CNAME belongs to another resource.", 409)
    arn = config["ViewerCertificate"].get("ACMCertificateArn")
    if arn and not is_issued(replace(request, region="us-east-1"), arn):
        raise AwsError(
            "InvalidViewerCertificate",
            "The specified SSL certificate doesn't exist, isn't in us-east-1 region, isn't valid, "
            "or doesn't include a valid certificate chain.",
        )


def describe(request, distribution, status):
    return {
        "Id": distribution.id,
        "ARN": request.arn(f"distribution/{distribution.id}"),
        "Status": status or "Deployed",
        "LastModifiedTime": datetime(2026, 1, 1, tzinfo=timezone.utc),
        "InProgressInvalidationBatches": 0,
        "DomainName": f"d{distribution.id.lower()}.cloudfront.net",
        "DistributionConfig": distribution.config,
    }


def deploy(request, distribution):
    request.begin("Distribution", distribution.id, "InProgress")
    return {
        "Distribution": describe(request, distribution, "InProgress"),
        "ETag": distribution.etag,
    }


def tags_in(tags):
    return {tag["Key"]: tag.get("Value", "") for tag in tags.get("Items", [])}


@handles("cloudfront", "CreateDistribution", "CreateDistributionWithTags")
def create_distribution(request):
    params = request.params.get("DistributionConfigWithTags", request.params)
    config = completed(params["DistributionConfig"], insist=False)
    for other in request.table("Distribution").values():
        if other.config["CallerReference"] == config["CallerReference"]:
            message = f"The caller reference is associated with another distribution: {other.id}"
            raise AwsError("DistributionAlreadyExists", message, 409)
    check_distribution(request, config)
    distribution = Versioned(config, tags=tags_in(params.get("Tags", {})))
    request.table("Distribution")[distribution.id] = distribution
    return deploy(request, distribution)


@handles("cloudfront", "GetDistribution")
def get_distribution(request):
    distribution = find(request, "Distribution")
    status = request.poll("Distribution", distribution.id)
    return {"Distribution": describe(request, distribution, status), "ETag": distribution.etag}


@handles("cloudfront", "GetDistributionConfig")
def get_distribution_config(request):
    distribution = find(request, "Distribution")
    return {"DistributionConfig": distribution.config, "ETag": distribution.etag}


@handles("cloudfront", "ListDistributions")
def list_distributions(request):
    summaries = [
        it.config | describe(request, it, request.passing_state("Distribution", it.id))
        for it in request.table("Distribution").values()
    ]
    items = [request.conform("DistributionSummary", summary) for summary in summaries]
    return {"DistributionList": page_of(request, items)}


@handles("cloudfront", "UpdateDistribution")
def update_distribution(request):
    distribution = find_for_change(request, "Distribution")
    config = completed(request.params["DistributionConfig"], insist=True)
    if config["CallerReference"] != distribution.config["CallerReference"]:
        raise AwsError("IllegalUpdate", "The caller reference cannot be changed.")
    check_distribution(request, config, distribution.id)
    distribution.config, distribution.etag = config, new_id()
    return deploy(request, distribution)


@handles("cloudfront", "DeleteDistribution")
def delete_distribution(request):
    distribution = find_for_change(request, "Distribution")
    if distribution.config["Enabled"] or request.passing_state("Distribution", distribution.id):
        raise AwsError("DistributionNotDisabled", "The distribution has not been disabled.", 409)
    del request.table("Distribution")[distribution.id]
    return {}


def tags_of(request):
    distribution = request.table("Distribution").get(request.params["Resource"].rpartition("/")[2])
    if distribution is None:
        raise AwsError("NoSuchResource", "The specified resource does not exist.", 404)
    return distribution.tags


@handles("cloudfront", "ListTagsForResource")
def list_tags(request):
    return {"Tags": {"Items": [{"Key": key, "Value": it} for key, it in tags_of(request).items()]}}


@handles("cloudfront", "TagResource")
def tag(request):
    tags_of(request).update(tags_in(request.params["Tags"]))
    return {}


@handles("cloudfront", "UntagResource")
def untag(request):
    tags = tags_of(request)
    for key in request.params["TagKeys"].get("Items", []):
        tags.pop(key, None)
    return {}


def describe_control(control):
    described = {"Id": control.id, "OriginAccessControlConfig": control.config}
    return {"OriginAccessControl": described, "ETag": control.etag}


def checked_control_config(request, identifier=None):
    config = {"Description": ""} | request.params["OriginAccessControlConfig"]
    for other in request.table("OriginAccessControl").values():
        if other.id != identifier and other.config["Name"] == config["Name"]:
            raise AwsError("OriginAccessControlAlreadyExists", "That name is taken.", 409)
    return config


@handles("cloudfront", "CreateOriginAccessControl")
def create_control(request):
    control = Versioned(checked_control_config(request))
    request.table("OriginAccessControl")[control.id] = control
    return describe_control(control)


@handles("cloudfront", "GetOriginAccessControl")
def get_control(request):
    return describe_control(find(request, "OriginAccessControl"))


@handles("cloudfront", "ListOriginAccessControls")
def list_controls(request):
    items = [{"Id": it.id} | it.config for it in request.table("OriginAccessControl").values()]
    return {"OriginAccessControlList": page_of(request, items)}


@handles("cloudfront", "UpdateOriginAccessControl")
def update_control(request):
    control = find_for_change(request, "OriginAccessControl")
    control.config, control.etag = checked_control_config(request, control.id), new_id()
    return describe_control(control)


@handles("cloudfront", "DeleteOriginAccessControl")
def delete_control(request):
    control = find_for_change(request, "OriginAccessControl")
    if request.is_in_use(control.id):
        raise AwsError("OriginAccessControlInUse", "A distribution is using it.", 409)
    del request.table("OriginAccessControl")[control.id]
    return {}
