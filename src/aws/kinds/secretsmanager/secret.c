/* A deleted secret keeps its name for 30 days, during which it can be restored. */
#include "aws/driver/table.h"

#define SECRET "secretID=$name"
#define STACK_TAG ANNOTATION_PREFIX MARK_STACK

static bool describe_unless_deleted(struct aws_task *task, json_t *request, json_t **reply,
                                    struct error *err)
{
    json_auto_t *secret = NULL;
    if (!aws_send(task, "DescribeSecret", request, &secret, err))
        return false;
    if (!json_at(secret, "deletedDate"))
        *reply = TAKE(secret);
    return true;
}

/* So that a stack can be deleted and applied again. What the manifest sets is then written. */
static bool restore_own_secret(struct aws_task *task, json_t **reply, struct error *err)
{
    json_auto_t *secret = NULL;
    if (!aws_do(task, "DescribeSecret", "secretID=name", &secret, err))
        return false;
    json_auto_t *tags = aws_pairs_to_map(json_at(secret, "tags"));
    if (!json_same(json_object_get(tags, STACK_TAG),
                   json_object_get(json_at(task->variables, "tags"), STACK_TAG))) {
        error_format(err, ERROR_REFUSED, "a deleted secret from elsewhere still has the name %s",
                     json_text_at(task->spec, "name"));
        return error_hint(err, "choose another name, or restore that secret and adopt it");
    }
    if (!aws_do(task, "RestoreSecret", "secretID=name", reply, err))
        return false;
    if (aws_do(task, "TagResource", "secretID=name tags=$tags", NULL, err))
        return true;
    json_decref(TAKE(*reply));
    err->kind = ERROR_UNCERTAIN;
    return false;
}

static bool create_or_restore(struct aws_task *task, json_t *request, json_t **reply,
                              struct error *err)
{
    return aws_send_once(task, "CreateSecret", request, reply, err) ||
           (aws_failed_with(err, "ScheduledForDeletion") && restore_own_secret(task, reply, err));
}

static bool observe_version(struct aws_task *task, struct error *err)
{
    const char *version;
    json_t *stages;
    json_object_foreach (json_at(task->raw, "versionIDsToStages"), version, stages)
        if (json_strings_have(stages, "AWSCURRENT"))
            json_put(task->status, "versionID", json_string(version));

    size_t index;
    json_t *replica;
    json_array_foreach (json_at(task->raw, "replicationStatus"), index, replica) {
        const char *status = json_text_at(replica, "status");
        const char *message = json_text_at(replica, "statusMessage");
        if (text_is_one_of(status, "InProgress Pending Failed"))
            aws_set_state(task, text_equal(status, "Failed") ? OBJECT_UNREADY : OBJECT_PENDING,
                          "its replica in %s is %s%s%s", json_text_at(replica, "region"), status,
                          message ? ": " : "", message ? message : "");
    }
    return true;
}

static const struct aws_field FIELDS[] = {
    FIELD("description", .default_json = "\"\""),
    FIELD("forceOverwriteReplicaSecret", FIELD_CREATE_ONLY),
    FIELD("kmsKeyID", .default_json = "\"\""),
    FIELD("secretString", .is_selector = true),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE("kmsKeyRef", "kmsKeyID", "kms/Key"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.put = CALL("UpdateSecret", SECRET " description kmsKeyID"), .sending = SEND_CHANGED},
    {.put = CALL("PutSecretValue", SECRET " secretString")},
    {.each = "replicaRegions",
     .put = CALL("ReplicateSecretToRegions",
                 SECRET " addReplicaRegions[]=$item forceOverwriteReplicaSecret"),
     .remove = CALL("RemoveRegionsFromReplication", SECRET " removeReplicaRegions[]=$item.region"),
     .is_detached_first = true},
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("InvalidRequestException", ERROR_EXISTS, "already scheduled for deletion",
               .stands_for = "ScheduledForDeletion"),
    ERROR_CODE("InvalidRequestException", ERROR_ABSENT, "was deleted"),
    {0},
};

static const struct aws_tagging TAGGING = {
    .read = "tags",
    .put = CALL("TagResource", SECRET " tags=$tags"),
    .drop = CALL("UntagResource", SECRET " tagKeys=$keys"),
};

static const struct aws_need NEEDS[] = {
    NEED("kms:Decrypt kms:GenerateDataKey", "kmsKeyID replicaRegions.kmsKeyID"),
    {0},
};

const struct aws_table aws_secretsmanager_secret = {
    .service = "secretsmanager",
    .kind = "Secret",
    .traits = KIND_HOLDS_DATA | KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG,
    .name_path = "name",
    .name_limit = 512,
    .key = "name",
    .identity = "name",
    .incarnation = "arn",
    .locate = "name",
    .arn = "arn",
    .create =
        CALL("CreateSecret", "name description kmsKeyID tags=$tags", .run = create_or_restore),
    .read = CALL("DescribeSecret", SECRET, .gives = "replicaRegions=replicationStatus",
                 .status = "id=arn replicationStatus", .absent = "ResourceNotFoundException",
                 .run = describe_unless_deleted),
    .list = CALL("ListSecrets", .at = "secretList"),
    .destroy = CALL("DeleteSecret", SECRET " recoveryWindowInDays=30"),
    .tagging = &TAGGING,
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
    .status_types = "versionID=string",
    .observe = observe_version,
    .needs = NEEDS,
    .hook_calls = "RestoreSecret",
};
