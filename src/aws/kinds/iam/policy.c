#include "aws/kinds/iam/iam.h"

#include <string.h>
#include <strings.h>

enum { VERSION_LIMIT = 5 };

static bool get_document(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    json_auto_t *version = NULL;
    if (!aws_send(task, "GetPolicyVersion", request, &version, err))
        return false;
    *reply = iam_decode_document(json_at(version, "policyVersion.document"));
    return true;
}

/* Deletes the oldest versions, but never the one in force, until only `kept` are left. */
static bool trim_versions(struct aws_task *task, size_t kept, struct error *err)
{
    json_auto_t *versions = NULL;
    if (!aws_list(task, "ListPolicyVersions", "policyARN=$arn", "versions", &versions, err))
        return false;
    while (json_array_size(versions) > kept) {
        size_t oldest = 0;
        const char *oldest_id = NULL;
        for (size_t i = 0; i < json_array_size(versions); i++) {
            const json_t *version = json_array_get(versions, i);
            const char *id = json_text_at(version, "versionID");
            if (id && !json_is_true(json_at(version, "isDefaultVersion")) &&
                (!oldest_id || strverscmp(id, oldest_id) < 0)) {
                oldest = i;
                oldest_id = id;
            }
        }
        aws_set_variable(task, "version", oldest_id ? json_string(oldest_id) : NULL);
        if (!aws_do(task, "DeletePolicyVersion", "policyARN=$arn versionID=$version", NULL, err) &&
            !aws_failed_with(err, "NoSuchEntity"))
            return false;
        json_array_remove(versions, oldest);
    }
    return true;
}

static bool make_room_for_version(struct aws_task *task, json_t *request, struct error *err)
{
    return trim_versions(task, VERSION_LIMIT - 1, err);
}

static bool delete_versions(struct aws_task *task, struct error *err)
{
    if (json_integer_value(json_at(task->raw, "attachmentCount")) > 0)
        return error_set(err, ERROR_IN_USE, "it is still attached to a role, user or group");
    return trim_versions(task, 1, err);
}

/* The path is needed to find a policy, but the name alone must be unique. */
static bool share_name(const json_t *old_spec, const json_t *new_spec)
{
    const char *old_name = json_text_at(old_spec, "name");
    const char *new_name = json_text_at(new_spec, "name");
    return old_name && new_name && strcasecmp(old_name, new_name) == 0;
}

static void check(const json_t *spec, json_t *problems)
{
    iam_check_document(spec, "policyDocument", problems);
    iam_check_path(spec, problems);
}

static const struct aws_field FIELDS[] = {
    FIELD("path", .default_json = "\"/\""),
    FIELD("policyDocument", FIELD_JSON, .is_met = iam_policy_is_met),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.get = CALL("GetPolicyVersion", "policyARN=$arn versionID=$raw.defaultVersionID",
                 .gives = "policyDocument=.", .run = get_document),
     .put = CALL("CreatePolicyVersion", "policyARN=$arn policyDocument setAsDefault=true",
                 .adjust = make_room_for_version)},
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("DeleteConflict", ERROR_IN_USE),
    {0},
};

static const struct aws_tagging TAGGING = IAM_TAGGING("Policy", "policyARN=$arn");

const struct aws_table aws_iam_policy = {
    .service = "iam",
    .kind = "Policy",
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_BLOCKS_DELETE | KIND_READS_LAG,
    .is_global = true,
    .name_path = "name",
    .name_limit = 128,
    .key = "name path",
    .identity = "arn",
    .incarnation = "policyID",
    .locate = "arn='arn:{$partition}:iam::{$account}:policy{path}{name}'",
    .arn = "arn",
    .create = CALL("CreatePolicy", "policyName=name path policyDocument description tags=$tags",
                   .at = "policy"),
    .read = CALL("GetPolicy", "policyARN=$arn", .at = "policy", .gives = "name=policyName",
                 .absent = "NoSuchEntity"),
    .list = CALL("ListPolicies", "scope='Local'", .at = "policies"),
    .destroy = CALL("DeletePolicy", "policyARN=$arn"),
    .tagging = &TAGGING,
    .fields = FIELDS,
    .settings = SETTINGS,
    .errors = ERRORS,
    .check = check,
    .conflicts = share_name,
    .before_destroy = delete_versions,
    .hook_calls = "GetPolicyVersion ListPolicyVersions DeletePolicyVersion",
};
