#include "aws/kinds/iam/iam.h"
#include "aws/kinds/sns/sns.h"

#define ATTRIBUTES                                                                                 \
    " attributes.FilterPolicyScope=filterPolicyScope attributes.FilterPolicy=filterPolicy"         \
    " attributes.DeliveryPolicy=deliveryPolicy attributes.RawMessageDelivery=rawMessageDelivery"   \
    " attributes.RedrivePolicy=redrivePolicy attributes.SubscriptionRoleArn=subscriptionRoleARN"

static bool is_emptied(const json_t *attributes, const char *name)
{
    return text_equal(json_text_at(attributes, name), "");
}

static bool put_attributes(struct aws_task *task, json_t *request, json_t **reply,
                           struct error *err)
{
    json_t *attributes = json_at(request, "attributes");
    if (is_emptied(attributes, "FilterPolicy"))
        json_put(attributes, "FilterPolicy", json_string("{}"));
    if (is_emptied(attributes, "RedrivePolicy"))
        json_put(attributes, "RedrivePolicy", json_null());
    /* Only a filter on the body may be nested, so the scope narrows after the policy has. */
    if (text_equal(json_text_at(attributes, "FilterPolicyScope"), "MessageAttributes")) {
        json_put(attributes, "FilterPolicyScope", NULL);
        json_put(attributes, "FilterPolicyScope", json_string("MessageAttributes"));
    }
    return sns_put_attributes(task, "SetSubscriptionAttributes", request, err);
}

/* One that awaits confirmation is listed without its ARN. Subscribing again gives that. */
static bool search_topic(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    json_auto_t *listed = NULL;
    if (!aws_list(task, "ListSubscriptionsByTopic", "topicARN", "subscriptions", &listed, err))
        return false;
    *reply = json_array();
    size_t index;
    json_t *subscription;
    json_array_foreach (listed, index, subscription)
        if (aws_meets(task->spec, subscription) &&
            text_starts_with(json_text_at(subscription, "subscriptionARN"), "arn:"))
            json_array_append(*reply, subscription);
    return true;
}

/* SNS can go on describing one that was deleted, or whose topic was. The topic's list is truer, but
 * the topic may be another account's. */
static bool read_if_listed(struct aws_task *task, json_t *request, json_t **reply,
                           struct error *err)
{
    json_auto_t *found = NULL;
    if (!aws_send(task, "GetSubscriptionAttributes", request, &found, err))
        return false;
    aws_set_variable(task, "topic", json_share(json_at(found, "attributes.TopicArn")));
    json_auto_t *listed = NULL;
    bool is_confirmed = !text_equal(json_text_at(found, "attributes.PendingConfirmation"), "true");
    if (is_confirmed &&
        !aws_list(task, "ListSubscriptionsByTopic", "topicARN=$topic",
                  "subscriptions[].subscriptionARN", &listed, err) &&
        err->kind != ERROR_DENIED)
        return false;
    if (!listed || json_strings_have(listed, aws_variable(task, "arn")))
        *reply = TAKE(found);
    return true;
}

/* SNS keeps no scope where there is no filter. */
static bool drop_idle_scope(struct aws_task *task, const struct lifecycle *lifecycle,
                            struct error *err)
{
    if (!aws_may_have(task->spec, "filterPolicy"))
        json_put(task->spec, "filterPolicyScope", NULL);
    return true;
}

static bool borrow_topic_marks(struct aws_task *task, json_t **ret, struct error *err)
{
    json_auto_t *topic = aws_bind(task, "arn=topicARN", task->observed);
    return aws_marks_of(task, "sns/Topic", topic, ret, err) || err->kind == ERROR_DENIED;
}

static bool drop_empty_filter(struct aws_task *task, struct error *err)
{
    if (text_equal(json_text_at(task->observed, "filterPolicy"), "{}"))
        json_put(task->observed, "filterPolicy", NULL);
    return true;
}

static void check(const json_t *spec, json_t *problems)
{
    iam_check_document(spec, "deliveryPolicy", problems);
    iam_check_document(spec, "filterPolicy", problems);
    iam_check_document(spec, "redrivePolicy", problems);
}

static const struct aws_field FIELDS[] = {
    FIELD("deliveryPolicy", FIELD_JSON, "\"\"", sns_delivery_policy_is_met),
    FIELD("endpoint", .is_required = true),
    FIELD("filterPolicy", FIELD_JSON, "\"\""),
    FIELD("filterPolicyScope", .default_json = "\"MessageAttributes\"",
          .values = "MessageAttributes MessageBody"),
    FIELD("protocol", .values = "application email email-json firehose http https lambda sms sqs"),
    FIELD("rawMessageDelivery", .default_json = "\"false\"", .values = "true false"),
    FIELD("redrivePolicy", FIELD_JSON, "\"\""),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE("subscriptionRoleRef", "subscriptionRoleARN", "iam/Role"),
    REFERENCE("topicRef", "topicARN", "sns/Topic"),
    REFERENCE(NULL, "endpoint", "sqs/Queue"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.put = {.sends = "subscriptionARN=$arn" ATTRIBUTES, .run = put_attributes},
     .sending = SEND_CHANGED},
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("InvalidParameter", ERROR_EXISTS, "Subscription already exists"),
    /* It cannot be deleted, but goes with its topic, or by itself after two days. */
    ERROR_CODE("InvalidParameter", ERROR_ABSENT, "pending confirmation",
               .stands_for = DELETION_LAPSES),
    {0},
};

const struct aws_table aws_sns_subscription = {
    .service = "sns",
    .kind = "Subscription",
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG,
    .key = "topicARN protocol endpoint",
    .identity = "arn=SubscriptionArn",
    .create = CALL("Subscribe", "topicARN protocol endpoint returnSubscriptionARN=true" ATTRIBUTES,
                   .gives = "arn=subscriptionARN"),
    .read =
        CALL("GetSubscriptionAttributes", "subscriptionARN=$arn", .at = "attributes",
             .gives = "topicARN=TopicArn protocol=Protocol endpoint=Endpoint "
                      "deliveryPolicy=DeliveryPolicy filterPolicy=FilterPolicy "
                      "filterPolicyScope='MessageAttributes' filterPolicyScope=FilterPolicyScope "
                      "rawMessageDelivery='false' rawMessageDelivery=RawMessageDelivery "
                      "redrivePolicy=RedrivePolicy subscriptionRoleARN=SubscriptionRoleArn",
             .status = "confirmationWasAuthenticated=ConfirmationWasAuthenticated owner=Owner "
                       "effectiveDeliveryPolicy=EffectiveDeliveryPolicy "
                       "pendingConfirmation=PendingConfirmation",
             .absent = "NotFound", .run = read_if_listed),
    .search = {.run = search_topic, .gives = "arn=subscriptionARN", .absent = "NotFound"},
    .destroy = CALL("Unsubscribe", "subscriptionARN=$arn"),
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
    .check = check,
    .prepare = drop_idle_scope,
    .observe = drop_empty_filter,
    .borrow_marks = borrow_topic_marks,
    .hook_calls = "SetSubscriptionAttributes ListSubscriptionsByTopic sns/Topic",
};
