/* UpdateTable takes one kind of change at a time, so each is a slow setting of its own. */
#include "aws/kinds/dynamodb/keys.h"
#include "aws/kinds/iam/iam.h"
#include "aws/kinds/kms/kms.h"

#define TABLE "tableName=$tableName"
#define INDEX_UPDATE " globalSecondaryIndexUpdates[]."
#define CHANGED(member) INDEX_UPDATE "update." member "=$item." member
/* What the other calls answer while the table is being created. */
#define NOT_YET "ResourceNotFoundException TableNotFoundException"

static bool drop_key_types(struct aws_task *task, json_t *request, struct error *err)
{
    dynamodb_drop_key_types(request);
    return true;
}

static bool drop_empty_index_lists(struct aws_task *task, json_t *request, struct error *err)
{
    if (!aws_has(request, "globalSecondaryIndexes"))
        json_put(request, "globalSecondaryIndexes", NULL);
    if (!aws_has(request, "localSecondaryIndexes"))
        json_put(request, "localSecondaryIndexes", NULL);
    return drop_key_types(task, request, err);
}

static const json_t *index_named(const json_t *spec, const json_t *name)
{
    size_t position;
    json_t *index;
    json_array_foreach (json_at(spec, "globalSecondaryIndexes"), position, index)
        if (json_same(json_at(index, "indexName"), name))
            return index;
    return NULL;
}

/* Going back to provisioned capacity takes a figure for every index, in the same call. */
static bool complete_billing(struct aws_task *task, json_t *request, struct error *err)
{
    if (!aws_changed(task, "billingMode") || !json_at(request, "provisionedThroughput"))
        return true;
    json_auto_t *updates = json_array();
    size_t position;
    json_t *held;
    json_array_foreach (json_at(task->observed, "globalSecondaryIndexes"), position, held) {
        const json_t *name = json_at(held, "indexName");
        const json_t *wanted = index_named(task->spec, name);
        json_array_append_new(
            updates, json_pack("{s{sO, sO}}", "update", "indexName", name, "provisionedThroughput",
                               json_at(wanted ? wanted : request, "provisionedThroughput")));
    }
    if (!json_is_blank(updates))
        json_put(request, "globalSecondaryIndexUpdates", TAKE(updates));
    return true;
}

/* A stream cannot change what it shows: it ends, and another begins. */
static bool put_stream(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    if (!json_is_true(json_at(task->observed, "streamSpecification.streamEnabled")) ||
        !json_is_true(json_at(request, "streamSpecification.streamEnabled")))
        return aws_send(task, "UpdateTable", request, NULL, err);
    return aws_do(task, "UpdateTable", TABLE " streamSpecification.streamEnabled=false", NULL,
                  err) &&
           error_set(err, ERROR_BUSY, "its old stream is being closed");
}

/* Expiry is turned off by naming its attribute. */
static bool name_expiry_attribute(struct aws_task *task, json_t *request, struct error *err)
{
    if (!json_is_true(json_at(request, "timeToLiveSpecification.enabled")))
        json_put(
            request, "timeToLiveSpecification",
            aws_bind(task, "enabled=false attributeName=timeToLive.attributeName", task->observed));
    return true;
}

/* Expiry must be off before it can go by another attribute, and may change once an hour. */
static bool check_expiry(struct aws_task *task, struct error *err)
{
    const char *from = json_text_at(task->observed, "timeToLive.attributeName");
    const char *to = json_text_at(task->spec, "timeToLive.attributeName");
    if (!json_is_true(json_at(task->observed, "timeToLive.enabled")) || !to || text_equal(from, to))
        return true;
    error_format(err, ERROR_REFUSED,
                 "its items expire by \"%s\", and DynamoDB needs two changes, an hour apart, to "
                 "make that \"%s\"",
                 from, to);
    return error_hint(err, "apply with timeToLive.enabled set to false; an hour later, apply this");
}

static bool normalise_switch(struct aws_task *task, const char *word, json_t **ret,
                             struct error *err)
{
    *ret = json_string(text_starts_with(word, "ENABL") ? "ENABLE" : "DISABLE");
    return true;
}

/* On demand, DynamoDB shows capacities of zero, and manifests that ACK has adopted repeat them. */
static void drop_zero_capacity(json_t *part)
{
    const json_t *units = json_at(part, "provisionedThroughput.readCapacityUnits");
    if (json_is_integer(units) && !json_integer_value(units))
        json_put(part, "provisionedThroughput", NULL);
}

/* -1 lifts a ceiling, which is then not shown. A provisioned table has none, and refuses even -1.
 */
static bool ceiling_is_met(const json_t *want, const json_t *have)
{
    return json_same(want, have) || (json_integer_value(want) == -1 && json_is_blank(have));
}

static void bring_to_normal_form(json_t *spec)
{
    dynamodb_add_key_types(spec);
    drop_zero_capacity(spec);
    for (size_t i = 0; i < json_array_size(json_at(spec, "globalSecondaryIndexes")); i++)
        drop_zero_capacity(json_array_get(json_at(spec, "globalSecondaryIndexes"), i));
    if (json_is_false(json_at(spec, "streamSpecification.streamEnabled")))
        json_put(spec, "streamSpecification.streamViewType", NULL);
    if (json_is_false(json_at(spec, "timeToLive.enabled")))
        json_put(spec, "timeToLive.attributeName", NULL);
}

static bool prepare(struct aws_task *task, const struct lifecycle *lifecycle, struct error *err)
{
    bring_to_normal_form(task->spec);
    return true;
}

/* Turns a status at `path`, if one was read, into whether it is on or on its way there. */
static void observe_switch(struct aws_task *task, const char *path, json_t *on, json_t *off)
{
    json_auto_t *if_on = on;
    json_auto_t *if_off = off;
    const char *status = json_text_at(task->observed, path);
    if (status)
        json_put(task->observed, path,
                 text_is_one_of(status, "ENABLED ENABLING UPDATING") ? TAKE(if_on) : TAKE(if_off));
}

static void await_parts(struct aws_task *task, const char *list, const char *name,
                        const char *status)
{
    size_t index;
    json_t *part;
    json_array_foreach (json_at(task->raw, list), index, part)
        if (task->state == OBJECT_READY &&
            text_is_one_of(json_text_at(part, status), "CREATING UPDATING DELETING"))
            aws_set_state(task, OBJECT_PENDING, "%s is %s", json_text_at(part, name),
                          json_text_at(part, status));
}

static bool observe(struct aws_task *task, struct error *err)
{
    json_t *replicas = json_array();
    size_t index;
    json_t *replica;
    json_array_foreach (json_at(task->raw, "replicas"), index, replica)
        if (!text_equal(json_text_at(replica, "regionName"), aws_variable(task, "region")))
            json_array_append_new(
                replicas,
                aws_bind(task, ".=. tableClassOverride=replicaTableClassSummary.tableClass",
                         replica));
    json_put(task->observed, "tableReplicas", replicas);

    observe_switch(task, "continuousBackups.pointInTimeRecoveryEnabled", json_true(), json_false());
    observe_switch(task, "contributorInsights", json_string("ENABLE"), json_string("DISABLE"));
    observe_switch(task, "sseSpecification.enabled", json_true(), json_false());
    observe_switch(task, "timeToLive.enabled", json_true(), json_false());
    bring_to_normal_form(task->observed);
    await_parts(task, "globalSecondaryIndexes", "indexName", "indexStatus");
    await_parts(task, "replicas", "regionName", "replicaStatus");
    return true;
}

/* Only the replicas that the manifest lists are ours; any other may be the original table. */
static bool remove_own_replicas(struct aws_task *task, struct error *err)
{
    if (json_is_true(json_at(task->raw, "deletionProtectionEnabled"))) {
        error_format(err, ERROR_REFUSED, "the table has deletion protection");
        return error_hint(err, "set deletionProtectionEnabled to false, and apply, first");
    }
    const json_t *listed = json_at(task->call->managed, "spec.tableReplicas");
    json_auto_t *own = aws_bind(task, "regions=[].regionName", listed);
    size_t index;
    json_t *replica;
    json_array_foreach (json_at(task->observed, "tableReplicas"), index, replica) {
        const char *region = json_text_at(replica, "regionName");
        if (!json_strings_have(json_at(own, "regions"), region))
            continue;
        json_auto_t *request =
            aws_bind(task, TABLE " replicaUpdates[].delete.regionName=regionName", replica);
        return (task->state == OBJECT_PENDING ||
                aws_send(task, "UpdateTable", request, NULL, err)) &&
               error_set(err, ERROR_BUSY, "its replica in %s is being deleted", region);
    }
    return true;
}

static void check(const json_t *spec, json_t *problems)
{
    dynamodb_check_keys(spec, problems);
    const json_t *capacity = json_at(spec, "provisionedThroughput");
    const json_t *units = json_at(capacity, "readCapacityUnits");
    if (!capacity && !aws_may_be(spec, "billingMode", "PROVISIONED", "PAY_PER_REQUEST"))
        aws_problem(problems, "billingMode",
                    "give provisionedThroughput, or billingMode: PAY_PER_REQUEST");
    if (json_integer_value(units) && !aws_may_be(spec, "billingMode", "PROVISIONED", "PROVISIONED"))
        aws_problem(problems, "provisionedThroughput", "a table on demand has no fixed capacity");
    iam_check_document(spec, "resourcePolicy", problems);
}

static const struct aws_field FIELDS[] = {
    FIELD("attributeDefinitions", FIELD_CREATE_ONLY, .is_required = true),
    FIELD("billingMode", .default_json = "\"PROVISIONED\"",
          .values = "PROVISIONED PAY_PER_REQUEST"),
    FIELD("continuousBackups.pointInTimeRecoveryEnabled", .default_json = "false"),
    FIELD("contributorInsights", .default_json = "\"DISABLE\"", .normalise = normalise_switch,
          .values = "ENABLE ENABLED DISABLE DISABLED"),
    FIELD("deletionProtectionEnabled", .default_json = "false"),
    FIELD("globalSecondaryIndexes[].keySchema[].attributeType", .type = "string",
          .is_hidden = true),
    FIELD("keySchema", .is_required = true),
    FIELD("keySchema[].attributeType", .type = "string", .is_hidden = true),
    FIELD("localSecondaryIndexes[].keySchema[].attributeType", .type = "string", .is_hidden = true),
    FIELD("onDemandThroughput.maxReadRequestUnits", .default_json = "-1", .is_met = ceiling_is_met),
    FIELD("onDemandThroughput.maxWriteRequestUnits", .default_json = "-1",
          .is_met = ceiling_is_met),
    FIELD("resourcePolicy", FIELD_JSON, .is_met = iam_policy_is_met),
    FIELD("sseSpecification", FIELD_WHOLE, "{\"enabled\": false}"),
    FIELD("sseSpecification.kmsMasterKeyID", .normalise = kms_key_arn),
    FIELD("streamSpecification", FIELD_WHOLE, "{\"streamEnabled\": false}"),
    FIELD("tableClass", .default_json = "\"STANDARD\""),
    FIELD("timeToLive", FIELD_WHOLE, "{\"enabled\": false}"),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE("sseSpecification.kmsMasterKeyRef", "kmsMasterKeyID", "kms/Key"),
    {0},
};

/* The quick ones go first. Replicas go last, as they copy the rest. */
static const struct aws_setting SETTINGS[] = {
    {.get = CALL("DescribeTimeToLive", TABLE, .at = "timeToLiveDescription",
                 .gives = "timeToLive.enabled=timeToLiveStatus "
                          "timeToLive.attributeName=attributeName",
                 .absent = NOT_YET),
     .put = CALL("UpdateTimeToLive", TABLE " timeToLiveSpecification=timeToLive",
                 .adjust = name_expiry_attribute)},
    {.get = CALL("DescribeContinuousBackups", TABLE,
                 .at = "continuousBackupsDescription.pointInTimeRecoveryDescription",
                 .gives = "continuousBackups.pointInTimeRecoveryEnabled=pointInTimeRecoveryStatus",
                 .absent = NOT_YET),
     .put = CALL("UpdateContinuousBackups",
                 TABLE " pointInTimeRecoverySpecification.pointInTimeRecoveryEnabled="
                       "continuousBackups.pointInTimeRecoveryEnabled")},
    {.get = CALL("DescribeContributorInsights", TABLE,
                 .gives = "contributorInsights=contributorInsightsStatus", .absent = NOT_YET),
     .put =
         CALL("UpdateContributorInsights", TABLE " contributorInsightsAction=contributorInsights")},
    {.get = CALL("GetResourcePolicy", "resourceARN=$arn", .gives = "resourcePolicy=policy",
                 .absent = "PolicyNotFoundException " NOT_YET),
     .put = CALL("PutResourcePolicy", "resourceARN=$arn policy=resourcePolicy"),
     .remove =
         CALL("DeleteResourcePolicy", "resourceARN=$arn", .absent = "PolicyNotFoundException")},
    {.put = CALL("UpdateTable", TABLE " deletionProtectionEnabled"), .is_slow = true},
    {.put = CALL("UpdateTable", TABLE " billingMode provisionedThroughput",
                 .adjust = complete_billing),
     .is_slow = true},
    {.put = CALL("UpdateTable", TABLE " onDemandThroughput"), .is_slow = true},
    {.put = CALL("UpdateTable", TABLE " tableClass"), .is_slow = true},
    {.put = CALL("UpdateTable", TABLE " sseSpecification"), .is_slow = true},
    {.put = CALL("UpdateTable", TABLE " streamSpecification", .run = put_stream), .is_slow = true},
    {.each = "globalSecondaryIndexes",
     .item_key = "indexName keySchema projection",
     .put = CALL("UpdateTable", TABLE " attributeDefinitions" INDEX_UPDATE "create=$item",
                 .adjust = drop_key_types),
     .change = CALL("UpdateTable", TABLE CHANGED("indexName") CHANGED("provisionedThroughput")
                                       CHANGED("onDemandThroughput")),
     .remove = CALL("UpdateTable", TABLE INDEX_UPDATE "delete.indexName=$item.indexName"),
     .is_slow = true},
    {.each = "tableReplicas",
     .item_key = "regionName",
     .put = CALL("UpdateTable", TABLE " replicaUpdates[].create=$item"),
     .change = CALL("UpdateTable", TABLE " replicaUpdates[].update=$item"),
     .remove = CALL("UpdateTable", TABLE " replicaUpdates[].delete.regionName=$item.regionName"),
     .is_slow = true},
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("ResourceInUseException", ERROR_EXISTS, "already exists"),
    ERROR_CODE("ResourceInUseException", ERROR_BUSY),
    ERROR_CODE("ContinuousBackupsUnavailableException", ERROR_BUSY),
    ERROR_CODE("LimitExceededException", ERROR_BUSY, "simultaneously"),
    ERROR_CODE("ValidationException", ERROR_LIMIT, "within a fixed interval",
               "DynamoDB takes one change to expiry in an hour; apply again then"),
    ERROR_CODE("ValidationException", ERROR_ABSENT, "Invalid principal in policy document"),
    {0},
};

/* Until then it hides the tags that it was created with, and takes none. */
static bool await_creation(struct aws_task *task, json_t *request, struct error *err)
{
    return !text_equal(json_text_at(task->raw, "tableStatus"), "CREATING") ||
           error_set(err, ERROR_BUSY, "it is CREATING");
}

static const struct aws_tagging TAGGING = {
    .get = CALL("ListTagsOfResource", "resourceARN=$arn", .at = "tags", .absent = NOT_YET),
    .put = CALL("TagResource", "resourceARN=$arn tags=$tags", .adjust = await_creation),
    .drop = CALL("UntagResource", "resourceARN=$arn tagKeys=$keys"),
};

static const struct aws_need NEEDS[] = {
    NEED(KEY_ACTIONS, "sseSpecification.kmsMasterKeyID"),
    NEED("iam:CreateServiceLinkedRole", "tableReplicas contributorInsights"),
    NEED("dynamodb:BatchWriteItem dynamodb:CreateTableReplica dynamodb:DeleteItem "
         "dynamodb:DeleteTableReplica dynamodb:GetItem dynamodb:PutItem "
         "dynamodb:Query dynamodb:Scan dynamodb:UpdateItem",
         "tableReplicas"),
    {0},
};

const struct aws_table aws_dynamodb_table = {
    .service = "dynamodb",
    .kind = "Table",
    .traits = KIND_HOLDS_DATA | KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG,
    .name_path = "tableName",
    .name_limit = 255,
    .key = "tableName",
    .identity = "tableName",
    .incarnation = "tableID",
    .locate = "tableName",
    .arn = "tableARN",
    .create = CALL("CreateTable",
                   "tableName attributeDefinitions keySchema localSecondaryIndexes "
                   "globalSecondaryIndexes billingMode provisionedThroughput onDemandThroughput "
                   "streamSpecification sseSpecification tableClass deletionProtectionEnabled "
                   "tags=$tags",
                   .at = "tableDescription", .adjust = drop_empty_index_lists),
    .read = CALL("DescribeTable", TABLE, .at = "table",
                 .gives = "billingMode='PROVISIONED' billingMode=billingModeSummary.billingMode "
                          "tableClass='STANDARD' tableClass=tableClassSummary.tableClass "
                          "sseSpecification.enabled=sseDescription.status "
                          "sseSpecification.sseType=sseDescription.sseType "
                          "sseSpecification.kmsMasterKeyID=sseDescription.kmsMasterKeyARN",
                 .status = "globalSecondaryIndexesDescriptions=globalSecondaryIndexes",
                 .absent = "ResourceNotFoundException"),
    .destroy = CALL("DeleteTable", TABLE),
    .tagging = &TAGGING,
    /* None of these is taken for failure, which would offer to replace a table that has data. */
    .states = {.path = "tableStatus",
               .ready = "ACTIVE",
               .unready = "ARCHIVED INACCESSIBLE_ENCRYPTION_CREDENTIALS REPLICATION_NOT_AUTHORIZED",
               .deleting = "DELETING"},
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .check_update = check_expiry,
    .errors = ERRORS,
    .check = check,
    .prepare = prepare,
    .observe = observe,
    .observes = "tableReplicas",
    .before_destroy = remove_own_replicas,
    .needs = NEEDS,
    .hook_calls = "kms:DescribeKey",
};
