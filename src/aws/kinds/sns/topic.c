#include "aws/kinds/iam/iam.h"
#include "aws/kinds/sns/sns.h"

#include <string.h>

/* Applies X to each field that is one of the topic's changeable attributes, and to its name. */
#define FEEDBACK(X, field, name)                                                                   \
    X(field "FailureFeedbackRoleARN", name "FailureFeedbackRoleArn")                               \
    X(field "SuccessFeedbackRoleARN", name "SuccessFeedbackRoleArn")                               \
    X(field "SuccessFeedbackSampleRate", name "SuccessFeedbackSampleRate")
#define ATTRIBUTES(X)                                                                              \
    FEEDBACK(X, "application", "Application")                                                      \
    FEEDBACK(X, "firehose", "Firehose")                                                            \
    FEEDBACK(X, "http", "HTTP")                                                                    \
    FEEDBACK(X, "lambda", "Lambda")                                                                \
    FEEDBACK(X, "sqs", "SQS")                                                                      \
    X("contentBasedDeduplication", "ContentBasedDeduplication")                                    \
    X("deliveryPolicy", "DeliveryPolicy")                                                          \
    X("displayName", "DisplayName")                                                                \
    X("fifoThroughputScope", "FifoThroughputScope")                                                \
    X("kmsMasterKeyID", "KmsMasterKeyId")                                                          \
    X("policy", "Policy")                                                                          \
    X("signatureVersion", "SignatureVersion")                                                      \
    X("tracingConfig", "TracingConfig")
#define SENT(field, name) " attributes." name "=" field
#define READ(field, name) " " field "=" name

#define FEEDBACK_FIELDS(field)                                                                     \
    FIELD(field "FailureFeedbackRoleARN", .default_json = "\"\""),                                 \
        FIELD(field "SuccessFeedbackRoleARN", .default_json = "\"\""),                             \
        FIELD(field "SuccessFeedbackSampleRate", .default_json = "\"0\"")
#define FEEDBACK_REFERENCES(field)                                                                 \
    REFERENCE(field "FailureFeedbackRoleRef", field "FailureFeedbackRoleARN", "iam/Role"),         \
        REFERENCE(field "SuccessFeedbackRoleRef", field "SuccessFeedbackRoleARN", "iam/Role")

static bool put_attributes(struct aws_task *task, json_t *request, json_t **reply,
                           struct error *err)
{
    return sns_put_attributes(task, "SetTopicAttributes", request, err);
}

/* A standard topic refuses these even when they are false. */
static bool drop_fifo_attributes(struct aws_task *task, json_t *request, struct error *err)
{
    if (!text_equal(json_text_at(request, "attributes.FifoTopic"), "true")) {
        json_put(request, "attributes.FifoTopic", NULL);
        json_put(request, "attributes.ContentBasedDeduplication", NULL);
    }
    return true;
}

/* A FIFO topic has none, and refuses the question. */
static bool get_data_protection(struct aws_task *task, json_t *request, json_t **reply,
                                struct error *err)
{
    return text_ends_with(aws_variable(task, "arn"), ".fifo") ||
           aws_send(task, "GetDataProtectionPolicy", request, reply, err);
}

static bool observe_name(struct aws_task *task, struct error *err)
{
    const char *colon = strrchr(aws_variable(task, "arn"), ':');
    json_put(task->observed, "name", colon ? json_string(colon + 1) : NULL);
    return true;
}

static void check(const json_t *spec, json_t *problems)
{
    iam_check_document(spec, "dataProtectionPolicy", problems);
    iam_check_document(spec, "deliveryPolicy", problems);
    iam_check_document(spec, "policy", problems);
    const json_t *name = json_at(spec, "name");
    bool is_named_fifo = text_ends_with(json_string_value(name), ".fifo");
    if (!json_is_object(name) &&
        !aws_may_be(spec, "fifoTopic", "false", is_named_fifo ? "true" : "false"))
        aws_problem(problems, "name", "a FIFO topic, and only that, has a name ending in .fifo");
}

static const struct aws_field FIELDS[] = {
    FEEDBACK_FIELDS("application"),
    FEEDBACK_FIELDS("firehose"),
    FEEDBACK_FIELDS("http"),
    FEEDBACK_FIELDS("lambda"),
    FEEDBACK_FIELDS("sqs"),
    FIELD("contentBasedDeduplication", .default_json = "\"false\"", .values = "true false"),
    FIELD("dataProtectionPolicy", FIELD_JSON, "\"\""),
    FIELD("deliveryPolicy", FIELD_JSON, "\"\"", sns_delivery_policy_is_met),
    FIELD("displayName", .default_json = "\"\""),
    FIELD("fifoTopic", .default_json = "\"false\"", .values = "true false"),
    FIELD("kmsMasterKeyID", .default_json = "\"\""),
    FIELD("policy", FIELD_JSON, .is_met = iam_policy_is_met),
    FIELD("signatureVersion", .default_json = "\"1\"", .values = "1 2"),
    FIELD("tracingConfig", .default_json = "\"PassThrough\"", .values = "Active PassThrough"),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    FEEDBACK_REFERENCES("application"),
    FEEDBACK_REFERENCES("firehose"),
    FEEDBACK_REFERENCES("http"),
    FEEDBACK_REFERENCES("lambda"),
    FEEDBACK_REFERENCES("sqs"),
    REFERENCE("kmsMasterKeyRef", "kmsMasterKeyID", "kms/Key"),
    REFERENCE("policyRef", "policy", "iam/Policy", "spec.policyDocument"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.put = {.sends = "topicARN=$arn" ATTRIBUTES(SENT), .run = put_attributes},
     .sending = SEND_CHANGED},
    {.get = CALL("GetDataProtectionPolicy", "resourceARN=$arn", .gives = "dataProtectionPolicy",
                 .run = get_data_protection),
     .put = CALL("PutDataProtectionPolicy", "resourceARN=$arn dataProtectionPolicy")},
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("InvalidParameter", ERROR_EXISTS, "Topic already exists"),
    /* A role that was made a moment ago is not yet known everywhere. */
    ERROR_CODE("InvalidParameter", ERROR_ABSENT, "PrincipalNotFound"),
    ERROR_CODE("InvalidParameter", ERROR_ABSENT, "is not a valid role to allow SNS"),
    ERROR_CODE("ResourceNotFound", ERROR_ABSENT, .stands_for = "NotFound"),
    ERROR_CODE("ConcurrentAccess", ERROR_BUSY),
    {0},
};

const struct aws_table aws_sns_topic = {
    .service = "sns",
    .kind = "Topic",
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG,
    .update_lag_windows = LONG_UPDATE_LAG,
    .name_path = "name",
    .name_limit = 256,
    .key = "name",
    .identity = "arn=TopicArn",
    .locate = "arn='arn:{$partition}:sns:{$region}:{$account}:{name}'",
    .arn = "$arn",
    .create =
        CALL("CreateTopic",
             "name dataProtectionPolicy tags=$tags attributes.FifoTopic=fifoTopic" ATTRIBUTES(SENT),
             .gives = "arn=topicARN", .adjust = drop_fifo_attributes),
    .read = CALL("GetTopicAttributes", "topicARN=$arn", .at = "attributes",
                 .gives = "fifoTopic='false' contentBasedDeduplication='false' "
                          "signatureVersion='1' tracingConfig='PassThrough' "
                          "fifoTopic=FifoTopic" ATTRIBUTES(READ),
                 .status = "effectiveDeliveryPolicy=EffectiveDeliveryPolicy owner=Owner "
                           "topicARN=TopicArn",
                 .absent = "NotFound"),
    .list = CALL("ListTopics", .at = "topics", .gives = "arn=topicARN"),
    .destroy = CALL("DeleteTopic", "topicARN=$arn"),
    .tagging = &aws_tagging_by_arn,
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
    .check = check,
    .observe = observe_name,
    .observes = "name",
    .hook_calls = "SetTopicAttributes",
};
