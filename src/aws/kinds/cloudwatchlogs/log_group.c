#include "aws/kinds/kms/kms.h"

#define GROUP "logGroupName=$name"

/* No days means for ever. */
static bool put_retention(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    if (json_integer_value(json_at(request, "retentionInDays")))
        return aws_send(task, "PutRetentionPolicy", request, NULL, err);
    return aws_do(task, "DeleteRetentionPolicy", GROUP, NULL, err);
}

/* Otherwise a filter that has lost its pattern would be met by the one that still has it. */
static bool complete_filters(struct aws_task *task, const struct lifecycle *lifecycle,
                             struct error *err)
{
    size_t index;
    json_t *filter;
    json_array_foreach (json_at(task->spec, "subscriptionFilters"), index, filter)
        if (json_at(filter, "filterName") && !json_at(filter, "filterPattern"))
            json_put(filter, "filterPattern", json_string(""));
    return true;
}

static void check(const json_t *spec, json_t *problems)
{
    static const char PERIODS[] =
        "0 1 3 5 7 14 30 60 90 120 150 180 365 400 545 731 1096 1827 2192 2557 2922 3288 3653";
    const json_t *days = json_at(spec, "retentionDays");
    AUTO_FREE char *written = json_is_integer(days) ? json_canonical(days) : NULL;
    if (written && !text_is_one_of(written, PERIODS))
        aws_problem(problems, "retentionDays", "retentionDays must be one of %s", PERIODS);
}

static const struct aws_field FIELDS[] = {
    FIELD("kmsKeyID", .normalise = kms_key_arn),
    FIELD("retentionDays", .default_json = "0"),
    FIELD("subscriptionFilters.destinationARN", .is_required = true),
    FIELD("subscriptionFilters.filterName", .is_required = true),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE("kmsKeyRef", "kmsKeyID", "kms/Key"),
    REFERENCE(NULL, "subscriptionFilters.roleARN", "iam/Role"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.put =
         CALL("PutRetentionPolicy", GROUP " retentionInDays=retentionDays", .run = put_retention)},
    {.put = CALL("AssociateKmsKey", GROUP " kmsKeyID"),
     .remove = CALL("DisassociateKmsKey", GROUP)},
    {.each = "subscriptionFilters",
     .item_key = "filterName",
     .get = CALL("DescribeSubscriptionFilters", GROUP, .at = "subscriptionFilters",
                 .gives = "subscriptionFilters=."),
     .put = CALL("PutSubscriptionFilter",
                 GROUP " filterName=$item.filterName destinationARN=$item.destinationARN "
                       "filterPattern='' filterPattern=$item.filterPattern roleARN=$item.roleARN "
                       "distribution=$item.distribution"),
     .remove = CALL("DeleteSubscriptionFilter", GROUP " filterName=$item.filterName",
                    .absent = "ResourceNotFoundException")},
    {0},
};

/* The destination's permissions, made a moment ago, are not yet known everywhere. */
static const struct aws_error ERRORS[] = {
    ERROR_CODE("InvalidParameterException", ERROR_ABSENT, "Could not deliver test message"),
    ERROR_CODE("InvalidParameterException", ERROR_ABSENT, "Could not execute the lambda function"),
    ERROR_CODE("ValidationException", ERROR_ABSENT, "permission to assume the provided role"),
    {0},
};

const struct aws_table aws_cloudwatchlogs_log_group = {
    .service = "cloudwatchlogs",
    .kind = "LogGroup",
    .api = "logs",
    .traits = KIND_HOLDS_DATA | KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG,
    .name_path = "name",
    .name_limit = 512,
    .key = "name",
    .identity = "name=logGroupName",
    .incarnation = "creationTime",
    .locate = "name",
    .arn = "logGroupARN",
    .create = CALL("CreateLogGroup", "logGroupName=name kmsKeyID tags=$tags"),
    .read = CALL("DescribeLogGroups", "logGroupNamePrefix=$name", .at = "logGroups",
                 .gives = "name=logGroupName retentionDays=0 retentionDays=retentionInDays",
                 .status = "retentionInDays", .absent = "ResourceNotFoundException"),
    .list = CALL("DescribeLogGroups", .at = "logGroups"),
    .destroy = CALL("DeleteLogGroup", GROUP),
    .tagging = &aws_tagging_by_arn,
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
    .check = check,
    .prepare = complete_filters,
    .hook_calls = "DeleteRetentionPolicy kms:DescribeKey",
};
