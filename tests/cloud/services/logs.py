"""Log groups."""

from cloud.registry import handles, kind
from cloud.wire import AwsError

ABSENT = "ResourceNotFoundException"
RETENTION_DAYS = {1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731}
RETENTION_DAYS |= {1096, 1827, 2192, 2557, 2922, 3288, 3653}


@kind("logs", "LogGroup", create="CreateLogGroup", created_id="params.logGroupName", absent=ABSENT)
def log_groups(logs):
    return [it["logGroupName"] for it in logs.describe_log_groups()["logGroups"]]


def invalid(message):
    return AwsError("InvalidParameterException", message)


@handles("logs", "CreateLogGroup", "AssociateKmsKey", "DisassociateKmsKey")
def keep_key(request):
    key = request.params.get("kmsKeyId")
    if key and not key.startswith("arn:"):
        raise invalid("Specified KMS Key Id could not be parsed: it must be an ARN")
    if request.operation == "CreateLogGroup":
        request.forward()
    request.table("keys")[request.params["logGroupName"]] = key
    return {}


@handles("logs", "DescribeLogGroups")
def describe_groups(request):
    result = request.forward()
    for group in result["logGroups"]:
        arn = request.arn(f"log-group:{group['logGroupName']}")
        group |= {"arn": f"{arn}:*", "logGroupArn": arn}
        group.pop("kmsKeyId", None)
        if key := request.table("keys").get(group["logGroupName"]):
            group["kmsKeyId"] = key
    return result


@handles("logs", "ListTagsForResource", "TagResource", "UntagResource")
def refuse_wildcard_arn(request):
    if request.params["resourceArn"].endswith(":*"):
        raise AwsError("ValidationException", "Invalid resourceArn")
    return request.forward()


@handles("logs", "PutRetentionPolicy")
def check_retention(request):
    if request.params["retentionInDays"] not in RETENTION_DAYS:
        raise invalid("Invalid retention value.")
    return request.forward()


def filters_of(request):
    """Kept here, as moto wants a real destination and loses the distribution."""
    name = request.params["logGroupName"]
    request.moto("DescribeSubscriptionFilters", logGroupName=name)
    return request.table("filters").setdefault(name, {})


@handles("logs", "PutSubscriptionFilter")
def put_filter(request):
    filters, name = filters_of(request), request.params["filterName"]
    if len(filters.keys() | {name}) > 2:
        raise AwsError("LimitExceededException", "Resource limit exceeded.")
    filters[name] = {"distribution": "ByLogStream"} | request.params
    return {}


@handles("logs", "DeleteSubscriptionFilter")
def delete_filter(request):
    if not filters_of(request).pop(request.params["filterName"], None):
        raise AwsError(ABSENT, "The specified subscription filter does not exist.")
    return {}


@handles("logs", "DescribeSubscriptionFilters")
def describe_filters(request):
    return {"subscriptionFilters": list(filters_of(request).values())}


@handles("logs", "DeleteLogGroup")
def delete_filters_with_group(request):
    request.table("filters").pop(request.params["logGroupName"], None)
    # moto would pass the tags on to a later namesake.
    arn = request.arn(f"log-group:{request.params['logGroupName']}")
    request.moto("DescribeSubscriptionFilters", logGroupName=request.params["logGroupName"])
    if tags := request.moto("ListTagsForResource", resourceArn=arn).get("tags"):
        request.moto("UntagResource", resourceArn=arn, tagKeys=list(tags))
    return request.forward()
