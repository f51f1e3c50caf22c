#include "aws/kinds/iam/iam.h"

static const struct aws_field FIELDS[] = {
    FIELD("name", FIELD_ANY_CASE),
    FIELD("path", .default_json = "\"/\""),
    FIELD("role", FIELD_ANY_CASE, .type = "string"),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE("roleRef", "role", "iam/Role", "spec.name"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.each = "role",
     .put = CALL("AddRoleToInstanceProfile", "instanceProfileName=$name roleName=$item"),
     .remove = CALL("RemoveRoleFromInstanceProfile", "instanceProfileName=$name roleName=$item",
                    .absent = "NoSuchEntity"),
     .is_detached_first = true},
    {0},
};

static const struct aws_tagging TAGGING =
    IAM_TAGGING("InstanceProfile", "instanceProfileName=$name");

static const struct aws_error ERRORS[] = {
    ERROR_CODE("NoSuchEntity", ERROR_ABSENT, "The role with name"),
    {0},
};

const struct aws_table aws_iam_instance_profile = {
    .service = "iam",
    .kind = "InstanceProfile",
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG,
    .is_global = true,
    .name_path = "name",
    .name_limit = 128,
    .key = "name",
    .identity = "name=instanceProfileName",
    .incarnation = "instanceProfileID",
    .locate = "name",
    .arn = "arn",
    .create = CALL("CreateInstanceProfile", "instanceProfileName=name path tags=$tags",
                   .at = "instanceProfile"),
    .read =
        CALL("GetInstanceProfile", "instanceProfileName=$name", .at = "instanceProfile",
             .gives = "name=instanceProfileName role=roles[0].roleName", .absent = "NoSuchEntity"),
    .list = CALL("ListInstanceProfiles", .at = "instanceProfiles"),
    .destroy = CALL("DeleteInstanceProfile", "instanceProfileName=$name"),
    .tagging = &TAGGING,
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
};
