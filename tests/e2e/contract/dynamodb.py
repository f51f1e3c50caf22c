from contract import Case, Edit
from contract.kms import KEY, KEY_ARN, KEY_ID, granting

BACKUPS = "ContinuousBackupsDescription.PointInTimeRecoveryDescription.PointInTimeRecoveryStatus"
INDEXES = "GlobalSecondaryIndexes[].[IndexName, ProvisionedThroughput.ReadCapacityUnits]"


def read(cloud, table):
    dynamodb = cloud.client("dynamodb")
    try:
        policy = dynamodb.get_resource_policy(ResourceArn=table.arn)["Policy"]
    except dynamodb.exceptions.PolicyNotFoundException:
        policy = ""
    return (
        dynamodb.describe_table(TableName=table.id)["Table"]
        | dynamodb.describe_time_to_live(TableName=table.id)
        | dynamodb.describe_continuous_backups(TableName=table.id)
        | dynamodb.list_tags_of_resource(ResourceArn=table.arn)
        | {"Policy": policy}
    )


def attributes(**types):
    return [{"attributeName": name, "attributeType": it} for name, it in types.items()]


def key(name):
    return [{"attributeName": name, "keyType": "HASH"}]


def capacity(units):
    return {"readCapacityUnits": units, "writeCapacityUnits": units}


def index(attribute, units=None):
    described = {
        "indexName": f"by-{attribute}",
        "keySchema": key(attribute),
        "projection": {"projectionType": "ALL"},
    }
    return described | ({"provisionedThroughput": capacity(units)} if units else {})


def stream(view):
    return {"streamEnabled": True, "streamViewType": view}


CASES = [
    Case(
        "dynamodb/Table",
        read,
        needs=[KEY],
        create=Edit(
            {
                "tableName": "orders",
                "billingMode": "PAY_PER_REQUEST",
                "attributeDefinitions": attributes(id="S", owner="S"),
                "keySchema": key("id"),
                "globalSecondaryIndexes": [index("owner")],
                "streamSpecification": stream("KEYS_ONLY"),
                "deletionProtectionEnabled": True,
                "timeToLive": {"enabled": True, "attributeName": "expires"},
                "continuousBackups": {"pointInTimeRecoveryEnabled": True},
                "resourcePolicy": granting("dynamodb:GetItem"),
            },
            {
                "TimeToLiveDescription.AttributeName": "expires",
                BACKUPS: "ENABLED",
                "contains(Policy, 'GetItem')": True,
            },
        ),
        updates=[
            Edit(
                {
                    "billingMode": None,
                    "provisionedThroughput": capacity(5),
                    "attributeDefinitions": attributes(id="S", owner="S", day="B"),
                    "globalSecondaryIndexes": [index("owner", 2), index("day", 3)],
                    "streamSpecification": stream("NEW_AND_OLD_IMAGES"),
                    "tableReplicas": [{"regionName": "eu-west-1"}],
                    "sseSpecification": {
                        "enabled": True,
                        "sseType": "KMS",
                        "kmsMasterKeyID": KEY_ID,
                    },
                    "tableClass": "STANDARD_INFREQUENT_ACCESS",
                    "contributorInsights": "ENABLE",
                },
                {
                    "ProvisionedThroughput.ReadCapacityUnits": 5,
                    INDEXES: [["by-owner", 2], ["by-day", 3]],
                    "StreamSpecification.StreamViewType": "NEW_AND_OLD_IMAGES",
                    "Replicas[].RegionName": ["eu-west-1"],
                    "SSEDescription.KMSMasterKeyArn": KEY_ARN,
                    "TableClassSummary.TableClass": "STANDARD_INFREQUENT_ACCESS",
                },
            ),
            Edit(
                {
                    "attributeDefinitions": attributes(id="S", day="B"),
                    "globalSecondaryIndexes": [index("day", 4)],
                    "deletionProtectionEnabled": None,
                    "timeToLive": None,
                    "continuousBackups": None,
                    "resourcePolicy": None,
                },
                {
                    INDEXES: [["by-day", 4]],
                    "DeletionProtectionEnabled": False,
                    "TimeToLiveDescription.AttributeName": None,
                    BACKUPS: "DISABLED",
                    "contains(Policy, 'GetItem')": False,
                },
            ),
        ],
        drift=lambda cloud, table: cloud.client("dynamodb").update_table(
            TableName=table.id, TableClass="STANDARD"
        ),
        fixed=Edit(
            {"attributeDefinitions": attributes(id="B", day="B")},
            {"AttributeDefinitions[].AttributeType": ["B", "B"]},
        ),
    )
]
