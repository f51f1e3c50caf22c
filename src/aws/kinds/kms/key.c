#include "aws/kinds/iam/iam.h"

static bool is_managed_by_aws(struct aws_task *task, const json_t *question)
{
    json_auto_t *answer = NULL;
    return aws_send(task, "DescribeKey", question, &answer, &(struct error){0}) &&
           text_equal(json_text_at(answer, "keyMetadata.keyManager"), "AWS");
}

/* AWS's own keys may hide their tags, which is not worth the warning that any other such key gets.
 */
static bool list_tagged_keys(struct aws_task *task, json_t *request, json_t **reply,
                             struct error *err)
{
    json_auto_t *keys = NULL;
    if (!aws_list(task, "ListKeys", NULL, "keys", &keys, err))
        return false;

    json_auto_t *tagged = json_array();
    size_t index;
    json_t *key;
    json_array_foreach (keys, index, key) {
        json_auto_t *question = aws_bind(task, "keyID", key);
        json_auto_t *answer = NULL;
        bool is_read = aws_send(task, "ListResourceTags", question, &answer, err);
        if (!is_read && !aws_failed_with(err, "AccessDeniedException NotFoundException"))
            return false;
        if (is_read ? json_at(answer, "tags[0]") != NULL
                    : err->kind == ERROR_DENIED && !is_managed_by_aws(task, question))
            json_array_append(tagged, key);
    }
    *reply = TAKE(tagged);
    return true;
}

static bool put_rotation(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    bool rotates = json_is_true(json_at(task->spec, "enableKeyRotation"));
    return aws_send(task, rotates ? "EnableKeyRotation" : "DisableKeyRotation", request, NULL, err);
}

static void check(const json_t *spec, json_t *problems)
{
    iam_check_document(spec, "policy", problems);
    if (json_is_true(json_at(spec, "enableKeyRotation")) &&
        !aws_may_be(spec, "keySpec", "SYMMETRIC_DEFAULT", "SYMMETRIC_DEFAULT"))
        aws_problem(problems, "enableKeyRotation", "only a symmetric encryption key can rotate");
}

static const struct aws_field FIELDS[] = {
    FIELD("bypassPolicyLockoutSafetyCheck", FIELD_CREATE_ONLY),
    FIELD("description", .default_json = "\"\""),
    FIELD("enableKeyRotation", .default_json = "false", .type = "boolean"),
    FIELD("keySpec", .default_json = "\"SYMMETRIC_DEFAULT\""),
    FIELD("keyUsage", .default_json = "\"ENCRYPT_DECRYPT\""),
    FIELD("multiRegion", .default_json = "false"),
    FIELD("origin", .default_json = "\"AWS_KMS\""),
    FIELD("policy", FIELD_JSON, .is_met = iam_policy_is_met),
    {0},
};

/* The policy goes last, as it may take away the right to change the rest. */
static const struct aws_setting SETTINGS[] = {
    {.put = CALL("UpdateKeyDescription", "keyID=$id description")},
    {.fields = "enableKeyRotation",
     .get =
         CALL("GetKeyRotationStatus", "keyID=$id", .gives = "enableKeyRotation=keyRotationEnabled",
              .absent = "UnsupportedOperationException"),
     .put = {.sends = "keyID=$id", .run = put_rotation}},
    {.get = CALL("GetKeyPolicy", "keyID=$id policyName='default'", .gives = "policy"),
     .put = CALL("PutKeyPolicy",
                 "keyID=$id policyName='default' policy bypassPolicyLockoutSafetyCheck")},
    {0},
};

static const struct aws_error ERRORS[] = {
    /* A principal that was made a moment ago is not yet known everywhere. */
    ERROR_CODE("MalformedPolicyDocumentException", ERROR_ABSENT, "invalid principal"),
    ERROR_CODE("NotFoundException", ERROR_ABSENT),
    {0},
};

static const struct aws_tagging TAGGING = {
    .get = CALL("ListResourceTags", "keyID=$id", .at = "tags"),
    .put = CALL("TagResource", "keyID=$id tags=$tags"),
    .drop = CALL("UntagResource", "keyID=$id tagKeys=$keys"),
};

static const struct aws_need NEEDS[] = {
    NEED("iam:CreateServiceLinkedRole", "multiRegion"),
    {0},
};

const struct aws_table aws_kms_key = {
    .service = "kms",
    .kind = "Key",
    .traits = KIND_HOLDS_DATA | KIND_READS_LAG,
    .update_lag_windows = LONG_UPDATE_LAG,
    .identity = "keyID",
    .id_prefix = "", /* KMS tells an id from an alias itself */
    .arn = "arn",
    .create = CALL("CreateKey",
                   "description keySpec keyUsage origin customKeyStoreID multiRegion policy "
                   "bypassPolicyLockoutSafetyCheck tags=$tags",
                   .at = "keyMetadata"),
    .read = CALL("DescribeKey", "keyID=$id", .at = "keyMetadata", .absent = "NotFoundException"),
    .list = {.run = list_tagged_keys},
    /* The longest time that AWS gives for a change of mind. */
    .destroy = CALL("ScheduleKeyDeletion", "keyID=$id pendingWindowInDays=30"),
    .tagging = &TAGGING,
    .states = {.path = "keyState",
               .ready = "Enabled PendingImport",
               .unready = "Disabled Unavailable",
               .gone = "PendingDeletion PendingReplicaDeletion"},
    .fields = FIELDS,
    .settings = SETTINGS,
    .errors = ERRORS,
    .check = check,
    .needs = NEEDS,
    .hook_calls = "ListKeys EnableKeyRotation DisableKeyRotation",
};
