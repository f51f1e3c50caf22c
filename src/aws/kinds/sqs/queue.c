#include "aws/kinds/iam/iam.h"

#include <string.h>

/* The attributes that can change, with their fields. */
#define ATTRIBUTES(BIND)                                                                           \
    BIND("ContentBasedDeduplication", "contentBasedDeduplication")                                 \
    BIND("DeduplicationScope", "deduplicationScope")                                               \
    BIND("DelaySeconds", "delaySeconds")                                                           \
    BIND("FifoThroughputLimit", "fifoThroughputLimit")                                             \
    BIND("KmsDataKeyReusePeriodSeconds", "kmsDataKeyReusePeriodSeconds")                           \
    BIND("KmsMasterKeyId", "kmsMasterKeyID")                                                       \
    BIND("MaximumMessageSize", "maximumMessageSize")                                               \
    BIND("MessageRetentionPeriod", "messageRetentionPeriod")                                       \
    BIND("Policy", "policy")                                                                       \
    BIND("ReceiveMessageWaitTimeSeconds", "receiveMessageWaitTimeSeconds")                         \
    BIND("RedriveAllowPolicy", "redriveAllowPolicy")                                               \
    BIND("RedrivePolicy", "redrivePolicy")                                                         \
    BIND("SqsManagedSseEnabled", "sqsManagedSSEEnabled")                                           \
    BIND("VisibilityTimeout", "visibilityTimeout")
#define SENT(attribute, field) " attributes." attribute "=" field
#define GIVEN(attribute, field) " " field "=" attribute

/* SQS refuses a blank attribute at creation, and on a standard queue even a false FIFO one. */
static bool drop_unset_attributes(struct aws_task *task, json_t *request, struct error *err)
{
    json_t *attributes = json_at(request, "attributes");
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe (attributes, next, name, value)
        if (json_is_blank(value) || (text_is_one_of(name, "FifoQueue ContentBasedDeduplication") &&
                                     text_equal(json_string_value(value), "false")))
            json_object_del(attributes, name);
    return true;
}

static bool observe(struct aws_task *task, struct error *err)
{
    const char *slash = strrchr(aws_variable(task, "queueURL"), '/');
    json_put(task->observed, "queueName", slash ? json_string(slash + 1) : NULL);
    json_auto_t *unsaid =
        json_pack("{ss, ss}", "fifoQueue", "false", "contentBasedDeduplication", "false");
    json_object_update_missing(task->observed, unsaid);
    return true;
}

static void check(const json_t *spec, json_t *problems)
{
    const json_t *name = json_at(spec, "queueName");
    const json_t *fifo = json_at(spec, "fifoQueue");
    if (!json_is_object(name) && !json_is_object(fifo) &&
        text_ends_with(json_string_value(name), ".fifo") !=
            text_equal(json_string_value(fifo), "true"))
        aws_problem(
            problems, "queueName",
            "a FIFO queue needs both fifoQueue: \"true\" and a queueName that ends in .fifo");
    iam_check_document(spec, "policy", problems);
    iam_check_document(spec, "redrivePolicy", problems);
    iam_check_document(spec, "redriveAllowPolicy", problems);
}

static const struct aws_field FIELDS[] = {
    FIELD("contentBasedDeduplication", .default_json = "\"false\"", .values = "true false"),
    FIELD("deduplicationScope", .default_json = "\"queue\""),
    FIELD("delaySeconds", .default_json = "\"0\""),
    FIELD("fifoQueue", .values = "true false"),
    FIELD("fifoThroughputLimit", .default_json = "\"perQueue\""),
    FIELD("kmsMasterKeyID", .default_json = "\"\""),
    FIELD("maximumMessageSize", .default_json = "\"1048576\""),
    FIELD("messageRetentionPeriod", .default_json = "\"345600\""),
    FIELD("policy", FIELD_JSON, "\"\"", iam_policy_is_met),
    FIELD("receiveMessageWaitTimeSeconds", .default_json = "\"0\""),
    FIELD("redriveAllowPolicy", FIELD_JSON, "\"\"", iam_policy_is_met),
    FIELD("redrivePolicy", FIELD_JSON, "\"\"", iam_policy_is_met),
    FIELD("sqsManagedSSEEnabled", .values = "true false"),
    FIELD("visibilityTimeout", .default_json = "\"30\""),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE("kmsMasterKeyRef", "kmsMasterKeyID", "kms/Key", "status.keyID"),
    REFERENCE("policyRef", "policy", "iam/Policy", "spec.policyDocument"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.put = CALL("SetQueueAttributes", "queueURL=$queueURL" ATTRIBUTES(SENT)),
     .sending = SEND_CHANGED},
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("QueueDeletedRecently", ERROR_BUSY),
    ERROR_CODE("QueueNameExists", ERROR_EXISTS),
    ERROR_CODE("InvalidParameterValue InvalidParameterValueException", ERROR_ABSENT,
               "Dead letter target does not exist"),
    /* A principal that was made a moment ago is not yet known everywhere. */
    ERROR_CODE("InvalidAttributeValue", ERROR_ABSENT, "for the parameter Policy"),
    {0},
};

static const struct aws_tagging TAGGING = {
    .get = CALL("ListQueueTags", "queueURL=$queueURL", .at = "tags"),
    .put = CALL("TagQueue", "queueURL=$queueURL tags=$tags"),
    .drop = CALL("UntagQueue", "queueURL=$queueURL tagKeys=$keys"),
};

const struct aws_table aws_sqs_queue = {
    .service = "sqs",
    .kind = "Queue",
    .traits = KIND_HOLDS_DATA | KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG,
    .update_lag_windows = LONG_UPDATE_LAG,
    .name_path = "queueName",
    .name_limit = 80,
    .key = "queueName",
    .identity = "queueURL",
    .incarnation = "CreatedTimestamp",
    .id = "queueName",
    .id_prefix = "https://",
    .arn = "QueueArn",
    .create =
        CALL("CreateQueue", "queueName tags=$tags" SENT("FifoQueue", "fifoQueue") ATTRIBUTES(SENT),
             .adjust = drop_unset_attributes),
    .read = CALL("GetQueueAttributes", "queueURL=$queueURL attributeNames[]='All'", "attributes",
                 GIVEN("FifoQueue", "fifoQueue") ATTRIBUTES(GIVEN),
                 .status = "queueARN=QueueArn queueURL=$queueURL", .absent = "QueueDoesNotExist"),
    .search = CALL("GetQueueUrl", "queueName", .absent = "QueueDoesNotExist"),
    .list = CALL("ListQueues", "maxResults=1000", .at = "queueURLs", .gives = "queueURL=."),
    .destroy = CALL("DeleteQueue", "queueURL=$queueURL"),
    .tagging = &TAGGING,
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
    .check = check,
    .observe = observe,
    .observes = "queueName",
};
