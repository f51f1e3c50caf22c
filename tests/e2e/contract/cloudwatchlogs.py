from contract import Case, Edit, tag_map
from contract.kms import KEY, KEY_ARN
from support.manifests import node

DESTINATION = "arn:aws:lambda:us-west-2:123456789012:function:shipper"
FILTERS = "subscriptionFilters[].[filterName, filterPattern]"


def read(cloud, it):
    logs = cloud.client("logs")
    listed = logs.describe_log_groups(logGroupNamePrefix=it.id)["logGroups"]
    (group,) = (group for group in listed if group["logGroupName"] == it.id)
    filters = logs.describe_subscription_filters(logGroupName=it.id)
    return group | filters | logs.list_tags_for_resource(resourceArn=it.arn)


def shipping(name, **more):
    return {"filterName": name, "destinationARN": DESTINATION, **more}


CASES = [
    Case(
        "cloudwatchlogs/LogGroup",
        read,
        needs=[KEY, node("longer", "cloudwatchlogs/LogGroup", {"name": "/app/web-and-more"})],
        tags=tag_map,
        create=Edit(
            {
                "name": "/app/web",
                "retentionDays": 7,
                "subscriptionFilters": [shipping("a"), shipping("b")],
            },
            {"retentionInDays": 7, FILTERS: [["a", ""], ["b", ""]]},
        ),
        updates=[
            Edit(
                {
                    "retentionDays": None,
                    "kmsKeyRef": {"from": {"name": "key"}},
                    "subscriptionFilters": [shipping("b", filterPattern="ERROR"), shipping("c")],
                },
                {
                    "retentionInDays": None,
                    "kmsKeyId": KEY_ARN,
                    FILTERS: [["b", "ERROR"], ["c", ""]],
                },
            ),
            Edit(
                {"retentionDays": 30, "kmsKeyRef": None}, {"retentionInDays": 30, "kmsKeyId": None}
            ),
        ],
        drift=lambda cloud, it: cloud.client("logs").delete_retention_policy(logGroupName=it.id),
        fixed=Edit({"name": "/app/api"}, {"logGroupName": "/app/api"}),
    )
]
