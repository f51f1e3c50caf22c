#include "aws/cloudformation/lookups.h"

#include "base/json.h"
#include "base/text.h"
#include "base/words.h"

#include <string.h>

bool cloudformation_call(struct aws_client *client, const char *region, const char *operation,
                         json_t *input, const char *items, json_t **ret, struct error *err)
{
    json_auto_t *taken = input;
    const struct aws_request request = {.scope.region = region,
                                        .service = "cloudformation",
                                        .operation = operation,
                                        .input = taken};
    if (items ? aws_call_paged(client, &request, items, ret, err)
              : aws_call(client, &request, ret, err))
        return true;
    if (text_equal(err->code, "ValidationError") && strstr(err->message, "does not exist"))
        err->kind = ERROR_ABSENT;
    return false;
}

bool lookup_identity(struct aws_client *client, const char *region, json_t **ret, struct error *err)
{
    struct aws_caller caller;
    if ((!region && !aws_default_region(client, &region, err)) ||
        !aws_caller(client, &(struct aws_scope){.region = region}, &caller, err))
        return false;
    *ret = json_pack("{ss, ss, ss}", "accountID", caller.account, "region", region, "partition",
                     caller.partition);
    return true;
}

/* In order, and without local zones, so that an index picks the same one each time. */
bool lookup_zones(struct aws_client *client, const char *region, json_t **ret, struct error *err)
{
    const struct aws_request request = {
        .scope.region = region, .service = "ec2", .operation = "DescribeAvailabilityZones"};
    json_auto_t *zones = NULL;
    if (!aws_call_paged(client, &request, "AvailabilityZones", &zones, err))
        return false;
    json_auto_t *names = json_array();
    for (size_t i = 0; i < json_array_size(zones); i++)
        if (text_equal(json_text_at(json_array_get(zones, i), "ZoneType") ?: "availability-zone",
                       "availability-zone"))
            json_array_append(names, json_at(json_array_get(zones, i), "ZoneName"));
    *ret = json_strings_sorted(names);
    return true;
}

bool lookup_parameter(struct aws_client *client, const char *region, const char *name, json_t **ret,
                      struct error *err)
{
    json_auto_t *input = json_pack("{ss}", "Name", name);
    const struct aws_request request = {
        .scope.region = region, .service = "ssm", .operation = "GetParameter", .input = input};
    json_auto_t *reply = NULL;
    if (!aws_call(client, &request, &reply, err))
        return error_wrap(err, "%s", name);
    if (text_equal(json_text_at(reply, "Parameter.Type"), "SecureString"))
        return error_set(err, ERROR_INVALID,
                         "%s is a SecureString, which only {{resolve:ssm-secure:...}} can read",
                         name);
    *ret = json_string(json_text_at(reply, "Parameter.Value") ?: "");
    return true;
}

static json_t *value_named(const json_t *entries, const char *name_key, const char *name,
                           const char *value_key)
{
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (text_equal(json_text_at(json_array_get(entries, i), name_key), name))
            return json_share(json_at(json_array_get(entries, i), value_key));
    return NULL;
}

bool lookup_export(struct aws_client *client, const char *region, const char *name, json_t **ret,
                   struct error *err)
{
    json_auto_t *exports = NULL;
    return cloudformation_call(client, region, "ListExports", NULL, "Exports", &exports, err) &&
           ((*ret = value_named(exports, "Name", name, "Value")) ||
            error_set(err, ERROR_ABSENT, "no stack in %s exports \"%s\"", region, name));
}

bool lookup_output(struct aws_client *client, const char *region, const char *stack,
                   const char *name, json_t **ret, struct error *err)
{
    json_auto_t *reply = NULL;
    return cloudformation_call(client, region, "DescribeStacks",
                               json_pack("{ss}", "StackName", stack), NULL, &reply, err) &&
           ((*ret = value_named(json_at(reply, "Stacks[0].Outputs"), "OutputKey", name,
                                "OutputValue")) ||
            error_set(err, ERROR_ABSENT, "the stack %s has no output \"%s\"", stack, name));
}

static bool add_resources(struct aws_client *client, const char *region, const char *stack,
                          const char *prefix, json_t *found, struct error *err)
{
    json_auto_t *resources = NULL;
    if (!cloudformation_call(client, region, "ListStackResources",
                             json_pack("{ss}", "StackName", stack), "StackResourceSummaries",
                             &resources, err))
        return false;
    for (size_t i = 0; i < json_array_size(resources); i++) {
        const json_t *resource = json_array_get(resources, i);
        const char *id = json_text_at(resource, "PhysicalResourceId");
        const char *type = json_text_at(resource, "ResourceType");
        if (!id || !*id || !type ||
            text_is_one_of(json_text_at(resource, "ResourceStatus"),
                           "DELETE_COMPLETE CREATE_FAILED"))
            continue;
        AUTO_FREE char *name =
            text_format("%s%s", prefix, json_text_at(resource, "LogicalResourceId") ?: "");
        AUTO_FREE char *inner = text_format("%s/", name);
        json_object_set_new(found, name, json_pack("{ss, ss}", "id", id, "type", type));
        if (text_equal(type, "AWS::CloudFormation::Stack") &&
            !add_resources(client, region, id, inner, found, err))
            return false;
    }
    return true;
}

bool lookup_resources(struct aws_client *client, const char *region, const char *stack,
                      json_t **ret, struct error *err)
{
    json_auto_t *reply = NULL;
    if (!cloudformation_call(client, region, "DescribeStacks",
                             json_pack("{ss}", "StackName", stack), NULL, &reply, err))
        return false;
    if (json_at(reply, "Stacks[0].ParentId"))
        return error_set(err, ERROR_REFUSED, "the stack %s is nested; take over the outermost one",
                         stack);
    if (json_is_true(json_at(reply, "Stacks[0].EnableTerminationProtection")))
        return error_set(err, ERROR_REFUSED,
                         "the stack %s has termination protection, so it could not be retired; "
                         "turn that off first",
                         stack);
    json_auto_t *found = json_object();
    if (!add_resources(client, region, stack, "", found, err))
        return false;
    *ret = TAKE(found);
    return true;
}
