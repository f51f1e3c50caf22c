"""Topics and subscriptions."""

import json
import re

from cloud.policies import reformatted
from cloud.registry import handles, kind
from cloud.wire import AwsError

FEEDBACK = re.compile(
    r"(Application|Firehose|HTTP|Lambda|SQS)"
    r"(SuccessFeedbackRoleArn|SuccessFeedbackSampleRate|FailureFeedbackRoleArn)"
)
FIFO_ONLY = {"ContentBasedDeduplication", "FifoThroughputScope"}
SETTABLE = FIFO_ONLY | {
    "DeliveryPolicy",
    "DisplayName",
    "KmsMasterKeyId",
    "Policy",
    "SignatureVersion",
    "TracingConfig",
}
NEEDS_CONFIRMING = {"email", "email-json", "http", "https"}


@kind("sns", "Topic", create="CreateTopic", created_id="result.TopicArn", absent="NotFound")
def topics(sns):
    return [it["TopicArn"] for it in sns.list_topics()["Topics"]]


@kind(
    "sns",
    "Subscription",
    create="Subscribe",
    created_id="result.SubscriptionArn",
    absent="NotFound",
)
def subscriptions(sns):
    return [it["SubscriptionArn"] for it in sns.list_subscriptions()["Subscriptions"]]


def invalid(message):
    return AwsError("InvalidParameter", f"Invalid parameter: {message}")


def stored_attribute(arn, name, value):
    if not (name in SETTABLE or FEEDBACK.fullmatch(name)):
        raise invalid("AttributeName")
    if name in FIFO_ONLY and not arn.endswith(".fifo"):
        raise invalid(f"{name} is only for FIFO topics")
    return reformatted(value, "InvalidParameter") if name == "Policy" else value


@handles("sns", "CreateTopic")
def create_topic(request):
    arn = request.arn(request.params["Name"])
    attributes = {
        name: stored_attribute(arn, name, value)
        for name, value in request.params.get("Attributes", {}).items()
        if name != "FifoTopic"
    }
    if request.table("attributes").get(arn, attributes) != attributes:
        raise invalid("Attributes Reason: Topic already exists with different attributes")
    result = request.forward()
    request.table("attributes")[arn] = attributes
    request.table("protection")[arn] = request.params.get("DataProtectionPolicy", "")
    return result


@handles("sns", "SetTopicAttributes")
def set_topic_attribute(request):
    arn, name = request.params["TopicArn"], request.params["AttributeName"]
    request.moto("GetTopicAttributes", TopicArn=arn)
    value = stored_attribute(arn, name, request.params.get("AttributeValue", ""))
    request.table("attributes")[arn][name] = value
    return {}


@handles("sns", "GetTopicAttributes")
def get_topic_attributes(request):
    attributes = request.forward()["Attributes"] | request.table("attributes").get(
        request.params["TopicArn"], {}
    )
    return {
        "Attributes": {name: it for name, it in attributes.items() if it or name == "DisplayName"}
    }


@handles("sns", "DeleteTopic")
def delete_topic(request):
    request.table("attributes").pop(request.params["TopicArn"], None)
    return request.forward()


@handles("sns", "GetDataProtectionPolicy", "PutDataProtectionPolicy")
def data_protection(request):
    arn, policies = request.params["ResourceArn"], request.table("protection")
    request.moto("GetTopicAttributes", TopicArn=arn)
    if arn.endswith(".fifo"):
        raise invalid("Data protection policies are only for standard topics")
    policies[arn] = request.params.get("DataProtectionPolicy", policies[arn])
    return {"DataProtectionPolicy": policies[arn]}


@handles("sns", "Subscribe")
def subscribe(request):
    arn = request.forward()["SubscriptionArn"]
    is_pending = request.params["Protocol"] in NEEDS_CONFIRMING
    request.table("pending")[arn] = is_pending
    is_hidden = is_pending and not request.params.get("ReturnSubscriptionArn")
    return {"SubscriptionArn": "pending confirmation" if is_hidden else arn}


@handles("sns", "ListSubscriptionsByTopic")
def hide_pending_arns(request):
    result = request.forward()
    for subscription in result["Subscriptions"]:
        if request.table("pending").get(subscription["SubscriptionArn"]):
            subscription["SubscriptionArn"] = "PendingConfirmation"
    return result


@handles("sns", "GetSubscriptionAttributes")
def get_subscription_attributes(request):
    # terraform-provider-aws, on reading one: it can outlive its topic.
    last = request.table("last reads").get(request.params["SubscriptionArn"])
    if request.from_product and last and last["TopicArn"] not in request.table("attributes"):
        return {"Attributes": last}
    attributes = {name: it for name, it in request.forward()["Attributes"].items() if it}
    request.table("last reads")[request.params["SubscriptionArn"]] = attributes
    is_pending = request.table("pending").get(request.params["SubscriptionArn"], False)
    attributes["PendingConfirmation"] = json.dumps(is_pending)
    if json.loads(attributes.get("FilterPolicy", "{}")):
        attributes.setdefault("FilterPolicyScope", "MessageAttributes")
    else:
        attributes.pop("FilterPolicy", None)
        attributes.pop("FilterPolicyScope", None)
    return {"Attributes": attributes}


@handles("sns", "SetSubscriptionAttributes")
def refuse_empty_redrive_policy(request):
    """It is removed by leaving the value out."""
    if (request.params["AttributeName"], request.params.get("AttributeValue")) == (
        "RedrivePolicy",
        "",
    ):
        raise invalid("RedrivePolicy: unable to parse RedrivePolicy as JSON")
    return request.forward()


@handles("sns", "Unsubscribe")
def refuse_while_pending(request):
    if request.table("pending").get(request.params["SubscriptionArn"]):
        raise invalid("Cannot unsubscribe a subscription that is pending confirmation")
    return request.forward()
