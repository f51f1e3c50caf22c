from contract import ROLE_ARN, Case, Edit, role
from contract.kms import granting
from support.manifests import node

REDRIVE = '{"deadLetterTargetArn": "${second.status.queueARN}"}'


def read_topic(cloud, topic):
    sns = cloud.client("sns")
    attributes = sns.get_topic_attributes(TopicArn=topic.arn)["Attributes"]
    if not topic.arn.endswith(".fifo"):
        attributes |= sns.get_data_protection_policy(ResourceArn=topic.arn)
    return attributes | sns.list_tags_for_resource(ResourceArn=topic.arn)


def read_subscription(cloud, it):
    return cloud.client("sns").get_subscription_attributes(SubscriptionArn=it.arn)["Attributes"]


CASES = [
    Case(
        "sns/Topic",
        read_topic,
        needs=[role("sns")],
        create=Edit(
            {
                "name": "events",
                "displayName": "Events",
                "fifoTopic": "false",
                "tracingConfig": "Active",
            },
            {"DisplayName": "Events", "TracingConfig == 'Active'": True},
        ),
        updates=[
            Edit(
                {
                    "tracingConfig": None,
                    "policy": granting("sns:Publish"),
                    "sqsFailureFeedbackRoleRef": {"from": {"name": "role"}},
                    "dataProtectionPolicy": '{"Name": "audit"}',
                },
                {
                    "TracingConfig == 'Active'": False,
                    "contains(Policy, 'sns:Publish')": True,
                    "SQSFailureFeedbackRoleArn": ROLE_ARN,
                    "DataProtectionPolicy || ''": '{"Name": "audit"}',
                },
            ),
            Edit({"dataProtectionPolicy": None}, {"DataProtectionPolicy || ''": ""}),
        ],
        drift=lambda cloud, topic: cloud.client("sns").set_topic_attributes(
            TopicArn=topic.arn, AttributeName="DisplayName", AttributeValue="other"
        ),
        fixed=Edit({"name": "events.fifo", "fifoTopic": "true"}, {"FifoTopic": "true"}),
    ),
    Case(
        "sns/Subscription",
        read_subscription,
        needs=[
            node("topic", "sns/Topic", {"name": "events"}),
            node("first", "sqs/Queue", {"queueName": "first"}),
            node("second", "sqs/Queue", {"queueName": "second"}),
        ],
        tags=None,
        create=Edit(
            {
                "topicRef": {"from": {"name": "topic"}},
                "protocol": "sqs",
                "endpoint": "${first.status.queueARN}",
                "redrivePolicy": REDRIVE,
            },
            {"Endpoint": "${first.status.queueARN}", "RedrivePolicy": REDRIVE},
        ),
        updates=[
            Edit(
                {
                    "rawMessageDelivery": "true",
                    "redrivePolicy": None,
                    "filterPolicyScope": "MessageBody",
                    "filterPolicy": '{"order": {"state": ["paid"]}}',
                },
                {
                    "RawMessageDelivery": "true",
                    "RedrivePolicy": None,
                    "FilterPolicyScope": "MessageBody",
                },
            ),
            Edit(
                {"filterPolicyScope": None, "filterPolicy": None},
                {"FilterPolicyScope": None, "FilterPolicy": None},
            ),
        ],
        drift=lambda cloud, it: cloud.client("sns").set_subscription_attributes(
            SubscriptionArn=it.arn, AttributeName="RawMessageDelivery", AttributeValue="false"
        ),
        fixed=Edit(
            {"endpoint": "${second.status.queueARN}"}, {"Endpoint": "${second.status.queueARN}"}
        ),
    ),
]
