#include "aws/kinds/iam/iam.h"

static bool get_inline_policies(struct aws_task *task, json_t *request, json_t **reply,
                                struct error *err)
{
    json_auto_t *names = NULL;
    if (!aws_list(task, "ListRolePolicies", "roleName=$name", "policyNames", &names, err))
        return false;

    json_auto_t *documents = json_object();
    size_t index;
    json_t *name;
    json_array_foreach (names, index, name) {
        json_auto_t *policy = NULL;
        aws_set_variable(task, "key", json_share(name));
        if (!aws_do(task, "GetRolePolicy", "roleName=$name policyName=$key", &policy, err))
            return false;
        json_object_set_new(documents, json_string_value(name),
                            iam_decode_document(json_at(policy, "policyDocument")));
    }
    *reply = TAKE(documents);
    return true;
}

static bool observe(struct aws_task *task, struct error *err)
{
    /* For a moment after its creation, IAM may give the unique id in place of the ARN. */
    if (!text_starts_with(json_text_at(task->raw, "arn"), "arn:"))
        aws_set_state(task, OBJECT_PENDING, "it has no ARN yet");
    json_put(task->observed, "assumeRolePolicyDocument",
             iam_decode_document(json_at(task->raw, "assumeRolePolicyDocument")));
    return true;
}

/* IAM would refuse the deletion, but only after the role had lost the policies that those
 * instances rely on. */
static bool seems_bare(const struct object *role)
{
    return json_is_blank(json_at(role->fields, "spec.policies")) &&
           json_is_blank(json_at(role->fields, "spec.inlinePolicies"));
}

static bool refuse_while_in_profile(struct aws_task *task, struct error *err)
{
    json_auto_t *profiles = NULL;
    if (!aws_list(task, "ListInstanceProfilesForRole", "roleName=$name", "instanceProfiles",
                  &profiles, err))
        return false;
    const char *profile = json_text_at(profiles, "[0].instanceProfileName");
    if (!profile)
        return true;
    error_format(err, ERROR_IN_USE, "the instance profile %s still has it", profile);
    return error_hint(err, "take it out of that profile, or retain it");
}

static void check(const json_t *spec, json_t *problems)
{
    iam_check_document(spec, "assumeRolePolicyDocument", problems);
    iam_check_path(spec, problems);
}

static const struct aws_field FIELDS[] = {
    FIELD("name", FIELD_ANY_CASE),
    FIELD("path", .default_json = "\"/\""),
    FIELD("assumeRolePolicyDocument", FIELD_JSON, .is_met = iam_policy_is_met),
    FIELD("description", .default_json = "\"\""),
    FIELD("maxSessionDuration", .default_json = "3600"),
    FIELD("permissionsBoundary", FIELD_REMOVABLE),
    FIELD("inlinePolicies", FIELD_MAP | FIELD_JSON),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE("permissionsBoundaryRef", "permissionsBoundary", "iam/Policy"),
    REFERENCE("policyRefs", "policies", "iam/Policy"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.put = CALL("UpdateRole", "roleName=$name description maxSessionDuration"),
     .sending = SEND_MERGED},
    {.put =
         CALL("UpdateAssumeRolePolicy", "roleName=$name policyDocument=assumeRolePolicyDocument")},
    {.put = CALL("PutRolePermissionsBoundary", "roleName=$name permissionsBoundary"),
     .remove = CALL("DeleteRolePermissionsBoundary", "roleName=$name")},
    {.each = "policies",
     .get = CALL("ListAttachedRolePolicies", "roleName=$name", .at = "attachedPolicies",
                 .gives = "policies=[].policyARN"),
     .put = CALL("AttachRolePolicy", "roleName=$name policyARN=$item"),
     .remove = CALL("DetachRolePolicy", "roleName=$name policyARN=$item", .absent = "NoSuchEntity"),
     .is_detached_first = true},
    {.each = "inlinePolicies",
     .get = {.run = get_inline_policies, .gives = "inlinePolicies=."},
     .put = CALL("PutRolePolicy", "roleName=$name policyName=$key policyDocument=$item"),
     .remove = CALL("DeleteRolePolicy", "roleName=$name policyName=$key", .absent = "NoSuchEntity"),
     .is_detached_first = true},
    {0},
};

static const struct aws_error ERRORS[] = {
    /* A principal that was made a moment ago is not yet known everywhere. */
    ERROR_CODE("MalformedPolicyDocument", ERROR_ABSENT, "Invalid principal"),
    ERROR_CODE("DeleteConflict", ERROR_IN_USE),
    {0},
};

static const struct aws_tagging TAGGING = IAM_TAGGING("Role", "roleName=$name");

const struct aws_table aws_iam_role = {
    .service = "iam",
    .kind = "Role",
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG,
    .is_global = true,
    .name_path = "name",
    .name_limit = 64,
    .key = "name",
    .identity = "name=roleName",
    .incarnation = "roleID",
    .locate = "name",
    .arn = "arn",
    .create = CALL("CreateRole",
                   "roleName=name path assumeRolePolicyDocument description maxSessionDuration "
                   "permissionsBoundary tags=$tags",
                   .at = "role"),
    .read = CALL("GetRole", "roleName=$name", .at = "role",
                 .gives = "name=roleName "
                          "permissionsBoundary=permissionsBoundary.permissionsBoundaryARN",
                 .absent = "NoSuchEntity"),
    .list = CALL("ListRoles", .at = "roles"),
    .destroy = CALL("DeleteRole", "roleName=$name"),
    .tagging = &TAGGING,
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
    .check = check,
    .observe = observe,
    .seems_bare = seems_bare,
    .before_destroy = refuse_while_in_profile,
    .hook_calls = "ListRolePolicies GetRolePolicy ListInstanceProfilesForRole",
};
