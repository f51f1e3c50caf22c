"""Tables. moto keeps the items; what it forgets of a table's settings is kept here."""

import math
import uuid

from cloud.policies import reformatted
from cloud.registry import handles, kind
from cloud.wire import AwsError

ABSENT = "ResourceNotFoundException"
NO_CAPACITY = {"ReadCapacityUnits": 0, "WriteCapacityUnits": 0}
# Each group is one kind of change, and UpdateTable takes one at a time.
CHANGES = [
    {"BillingMode", "ProvisionedThroughput"},
    {"OnDemandThroughput"},
    {"StreamSpecification"},
    {"SSESpecification"},
    {"ReplicaUpdates"},
    {"TableClass"},
    {"DeletionProtectionEnabled"},
]


@kind("dynamodb", "Table", create="CreateTable", created_id="params.TableName", absent=ABSENT)
def tables(dynamodb):
    return dynamodb.list_tables()["TableNames"]


def invalid(message):
    return AwsError("ValidationException", message)


def settings_of(request):
    return request.table("settings")[request.params["TableName"]]


def require_active(request):
    name = request.params["TableName"]
    table = request.ask("DescribeTable", TableName=name)["Table"]
    if table["TableStatus"] != "ACTIVE":
        raise AwsError("ResourceInUseException", f"Table {name} is {table['TableStatus']}")
    return table


def encryption_of(request, wanted):
    key = wanted.get("KMSMasterKeyId", "aws-owned")
    arn = (
        key
        if key.startswith("arn:")
        else f"arn:aws:kms:{request.region}:{request.account}:key/{key}"
    )
    return {"Status": "ENABLED", "SSEType": "KMS", "KMSMasterKeyArn": arn}


def keep_settings(request):
    """A table shows nothing for a setting that has always had its default."""
    params, settings = request.params, settings_of(request)
    if params.get("BillingMode") == "PAY_PER_REQUEST":
        settings["ProvisionedThroughput"] = NO_CAPACITY
        settings["BillingModeSummary"] = {"BillingMode": "PAY_PER_REQUEST"}
    if "ProvisionedThroughput" in params:
        settings["ProvisionedThroughput"] = params["ProvisionedThroughput"]
        settings["OnDemandThroughput"] = None
        if settings["BillingModeSummary"]:
            settings["BillingModeSummary"] = {"BillingMode": "PROVISIONED"}
    if "TableClass" in params:
        settings["TableClassSummary"] = {"TableClass": params["TableClass"]}
    if "OnDemandThroughput" in params:
        settings["OnDemandThroughput"] = params["OnDemandThroughput"]
    if wanted := params.get("SSESpecification"):
        settings["SSEDescription"] = encryption_of(request, wanted) if wanted["Enabled"] else None
    if wanted := params.get("StreamSpecification"):
        settings["StreamSpecification"] = wanted if wanted["StreamEnabled"] else None


def check_capacity(is_on_demand, parts):
    if any(is_on_demand == ("ProvisionedThroughput" in part) for part in parts):
        raise invalid("ProvisionedThroughput is needed when, and only when, it is PROVISIONED")


@handles("dynamodb", "CreateTable")
def create_table(request):
    params, name = request.params, request.params["TableName"]
    indexes = params.get("GlobalSecondaryIndexes", [])
    check_capacity(params.get("BillingMode") == "PAY_PER_REQUEST", [params, *indexes])
    if params.get("GlobalSecondaryIndexes") == [] or params.get("LocalSecondaryIndexes") == []:
        raise invalid("A list of indexes cannot be empty")
    result = request.forward()
    request.table("settings")[name] = {
        "TableId": str(uuid.uuid4()),
        "BillingModeSummary": None,
        "Replicas": [],
    }
    request.table("insights").pop(name, None)
    keep_settings(request)
    request.begin("Table", name, "CREATING")
    result["TableDescription"]["TableStatus"] = "CREATING"
    return result


@handles("dynamodb", "DescribeTable")
def describe_table(request):
    state = request.poll("Table", request.params["TableName"])
    table = request.forward()["Table"] | settings_of(request) | {"TableStatus": state or "ACTIVE"}
    if table["ProvisionedThroughput"] == NO_CAPACITY:
        for index in table["GlobalSecondaryIndexes"]:
            index["ProvisionedThroughput"] = NO_CAPACITY
    return {"Table": {name: it for name, it in table.items() if it not in (None, [])}}


def check_index_updates(params, table, is_on_demand):
    updates = params.get("GlobalSecondaryIndexUpdates", [])
    created = [it["Create"] for it in updates if "Create" in it]
    if any("Update" not in it for it in updates):
        if len(updates) > 1 or any(group & params.keys() for group in CHANGES):
            raise invalid("An index is created or deleted in a request of its own")
        check_capacity(is_on_demand, created)
    existing = {it["IndexName"] for it in table.get("GlobalSecondaryIndexes", [])}
    if any(it["IndexName"] in existing for it in created):
        raise invalid("The table has an index of that name")
    if any(it["Delete"]["IndexName"] not in existing for it in updates if "Delete" in it):
        raise AwsError(ABSENT, "The table has no index of that name")
    defined = {it["AttributeName"] for it in params.get("AttributeDefinitions", [])}
    if any(key["AttributeName"] not in defined for it in created for key in it["KeySchema"]):
        raise invalid("AttributeDefinitions must define the keys of a new index")
    if is_on_demand and params.get("BillingMode") == "PROVISIONED":
        updated = {it["Update"]["IndexName"] for it in updates}
        if updated != existing:
            raise invalid("ProvisionedThroughput must be specified for every index")


def check_update(params, table):
    if sum(bool(group & params.keys()) for group in CHANGES) > 1:
        raise invalid("Only one kind of change can be made at a time")
    is_on_demand = table["ProvisionedThroughput"] == NO_CAPACITY
    # dynoxide issue 159, which has AWS's own replies.
    if "OnDemandThroughput" in params and not is_on_demand:
        raise invalid("OnDemandThroughput cannot be specified when the BillingMode is PROVISIONED")
    if "BillingMode" in params:
        check_capacity(params["BillingMode"] == "PAY_PER_REQUEST", [params])
    if params.get("ProvisionedThroughput") == table["ProvisionedThroughput"]:
        raise invalid("The provisioned throughput for the table will not change.")
    stream = params.get("StreamSpecification")
    if stream and stream["StreamEnabled"] == ("StreamSpecification" in table):
        raise invalid("The table's stream is already enabled, or already disabled")
    if stream and not stream["StreamEnabled"] and "StreamViewType" in stream:
        raise invalid("StreamViewType cannot be given when disabling a stream")
    check_index_updates(params, table, is_on_demand)


def update_replicas(request, table):
    ((action, replica),) = (pair for it in request.params["ReplicaUpdates"] for pair in it.items())
    if table.get("StreamSpecification", {}).get("StreamViewType") != "NEW_AND_OLD_IMAGES":
        raise invalid("A global table needs a stream of NEW_AND_OLD_IMAGES")
    replicas = settings_of(request)["Replicas"]
    replicas[:] = [it for it in replicas if it["RegionName"] != replica["RegionName"]]
    if action != "Delete":
        shown = request.conform("ReplicaDescription", replica) | {"ReplicaStatus": "ACTIVE"}
        if "TableClassOverride" in replica:
            shown["ReplicaTableClassSummary"] = {"TableClass": replica["TableClassOverride"]}
        replicas.append(shown)


@handles("dynamodb", "UpdateTable")
def update_table(request):
    table = require_active(request)
    check_update(request.params, table)
    if "ReplicaUpdates" in request.params:
        update_replicas(request, table)
    params = {name: it for name, it in request.params.items() if name != "StreamSpecification"}
    result = request.forward(params)
    keep_settings(request)
    request.begin("Table", table["TableName"], "UPDATING")
    return result


@handles("dynamodb", "DeleteTable")
def delete_table(request):
    table = require_active(request)
    if table["DeletionProtectionEnabled"]:
        raise invalid("Resource cannot be deleted as it is currently protected against deletion.")
    if table.get("Replicas"):
        raise invalid("Replica cannot be deleted because it has acted as a source region")
    request.begin("Table", table["TableName"], "DELETING", request.forward, deleting=True)
    return {"TableDescription": table | {"TableStatus": "DELETING"}}


@handles("dynamodb", "UpdateTimeToLive")
def update_time_to_live(request):
    table = require_active(request)
    name, wanted = table["TableName"], request.params["TimeToLiveSpecification"]
    now = request.moto("DescribeTimeToLive", TableName=name)["TimeToLiveDescription"]
    if wanted["Enabled"] == (now["TimeToLiveStatus"] == "ENABLED"):
        raise invalid(f"TimeToLive is already {now['TimeToLiveStatus'].lower()}")
    if not wanted["Enabled"] and wanted["AttributeName"] != now["AttributeName"]:
        raise invalid("TimeToLive is active on a different AttributeName")
    # The API reference: any further call during the hour that a change takes is refused.
    changed_at = request.table("expiry changes")
    if request.cloud.now() < changed_at.get(table["TableId"], -math.inf) + 3600:
        raise invalid("Time to live has been modified multiple times within a fixed interval")
    changed_at[table["TableId"]] = request.cloud.now()
    return request.forward()


@handles("dynamodb", "DescribeTimeToLive")
def describe_time_to_live(request):
    result = request.forward()
    if result["TimeToLiveDescription"]["TimeToLiveStatus"] == "DISABLED":
        result["TimeToLiveDescription"].pop("AttributeName", None)
    return result


@handles("dynamodb", "UpdateContributorInsights")
def update_insights(request):
    require_active(request)
    status = request.params["ContributorInsightsAction"] + "D"
    request.table("insights")[request.params["TableName"]] = status
    return {"ContributorInsightsStatus": status}


@handles("dynamodb", "DescribeContributorInsights")
def describe_insights(request):
    status = request.table("insights").get(request.params["TableName"], "DISABLED")
    return {"ContributorInsightsStatus": status}


@handles("dynamodb", "PutResourcePolicy")
def put_policy(request):
    policy = reformatted(request.params["Policy"], "ValidationException")
    return request.forward(request.params | {"Policy": policy})


@handles("dynamodb", "TagResource")
def replace_tags_of_the_same_key(request):
    keys = [tag["Key"] for tag in request.params["Tags"]]
    request.moto("UntagResource", ResourceArn=request.params["ResourceArn"], TagKeys=keys)
    return request.forward()


@handles("dynamodb", "ListTagsOfResource", "TagResource")
def hide_tags_while_creating(request):
    name = request.params["ResourceArn"].rpartition("/")[2]
    if request.passing_state("Table", name) == "CREATING":
        raise AwsError(ABSENT, "Requested resource not found: ResourceArn")
    return request.forward()
