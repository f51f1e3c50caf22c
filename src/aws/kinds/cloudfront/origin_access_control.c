#include "aws/driver/table.h"

#define CONFIG "originAccessControlConfig"

/* It cannot be tagged, so it stands or falls with a distribution that uses it. */
static bool marks_of_user(struct aws_task *task, json_t **ret, struct error *err)
{
    json_auto_t *summaries = NULL;
    if (!aws_list(task, "ListDistributions", NULL, "distributionList.items", &summaries, err))
        return false;
    for (size_t i = 0; !*ret && i < json_array_size(summaries); i++) {
        const json_t *summary = json_array_get(summaries, i);
        json_auto_t *used = source_value("origins.items[].originAccessControlID", summary, NULL);
        json_auto_t *identity = aws_bind(task, "id", summary);
        if (json_strings_have(used, aws_variable(task, "id")) &&
            !aws_marks_of(task, "cloudfront/Distribution", identity, ret, err))
            return false;
    }
    return true;
}

static const struct aws_field FIELDS[] = {
    FIELD(CONFIG ".description", .default_json = "\"\""),
    FIELD(CONFIG ".name", FIELD_FIXED),
    FIELD(CONFIG ".originAccessControlOriginType", .is_required = true),
    FIELD(CONFIG ".signingBehavior", .values = "always never no-override", .is_required = true),
    FIELD(CONFIG ".signingProtocol", .is_required = true),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.put = CALL("UpdateOriginAccessControl", "id=$id ifMatch=$status.eTag " CONFIG),
     .sending = SEND_MERGED},
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("OriginAccessControlAlreadyExists", ERROR_EXISTS),
    ERROR_CODE("OriginAccessControlInUse", ERROR_IN_USE),
    ERROR_CODE("PreconditionFailed", ERROR_CONFLICT),
    {0},
};

const struct aws_table aws_cloudfront_origin_access_control = {
    .service = "cloudfront",
    .kind = "OriginAccessControl",
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_BLOCKS_DELETE,
    .is_global = true,
    .name_path = CONFIG ".name",
    .name_limit = 64,
    .key = CONFIG ".name",
    .identity = "id",
    .id_prefix = "E",
    .arn = "'arn:{$partition}:cloudfront::{$account}:origin-access-control/{$id}'",
    .create = CALL("CreateOriginAccessControl", CONFIG, .at = "originAccessControl"),
    .read = CALL(
        "GetOriginAccessControl", "id=$id", .at = "originAccessControl",
        .status =
            "eTag=$reply.eTag "
            "location='https://cloudfront.amazonaws.com/2020-05-31/origin-access-control/{$id}'",
        .absent = "NoSuchOriginAccessControl"),
    .search = CALL("ListOriginAccessControls", .at = "originAccessControlList.items",
                   .matching = "name=" CONFIG ".name"),
    .destroy = CALL("DeleteOriginAccessControl", "id=$id ifMatch=$status.eTag"),
    .fields = FIELDS,
    .settings = SETTINGS,
    .errors = ERRORS,
    .borrow_marks = marks_of_user,
    .hook_calls = "ListDistributions cloudfront/Distribution",
};
