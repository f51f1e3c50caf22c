/* What CloudFormation's stacks hold. Its tags cannot tell: roles and many other types never get
 * them, and an object that a stack has retained keeps them. */
#include "aws/cloudcontrol/type.h"
#include "aws/discover/parts.h"
#include "aws/driver/common.h"
#include <string.h>

/* Takes `input`. */
static bool list(const struct call *call, const char *operation, json_t *input, const char *items,
                 json_t **ret, struct error *err)
{
    json_auto_t *taken = input;
    const struct aws_request request = {
        .service = "cloudformation", .operation = operation, .input = taken};
    return aws_driver_call(call->driver, call, &request, items, ret, err);
}

/* The name of a DNS record may or may not end in a full stop. */
static char *key_for(const char *type, const char *id)
{
    return text_format("%s %.*s", type, (int)strlen(id) - text_ends_with(id, "."), id);
}

static void add_resource(json_t *objects, const json_t *resource, const char *stack)
{
    AUTO_FREE char *name = cc_name_of_type(json_text_at(resource, "ResourceType") ?: "");
    const struct cc_type *type = cc_type_named(name);
    const char *id = json_text_at(resource, "PhysicalResourceId");
    if (!type || !id || text_equal(json_text_at(resource, "ResourceStatus"), "DELETE_COMPLETE"))
        return;
    AUTO_FREE char *key = key_for(aws_name_of_kind(discover_preferred_kind(&type->kind)), id);
    json_object_set_new(objects, key, json_string(stack));
}

bool discover_read_cloudformation(const struct call *call, json_t **ret, struct error *err)
{
    json_auto_t *held = json_pack("{s{}, s{}}", "stacks", "objects");
    json_auto_t *stacks = NULL;
    if (!list(call, "DescribeStacks", NULL, "Stacks", &stacks, err))
        return false;
    size_t index;
    json_t *stack;
    json_array_foreach (stacks, index, stack) {
        const char *name = json_text_at(stack, "StackName");
        json_auto_t *resources = NULL;
        if (!name)
            continue;
        if (!list(call, "ListStackResources",
                  json_pack("{ss}", "StackName", json_text_at(stack, "StackId") ?: name),
                  "StackResourceSummaries", &resources, err))
            return false;
        json_object_set_new(json_at(held, "stacks"), name, json_true());
        for (size_t i = 0; i < json_array_size(resources); i++)
            add_resource(json_at(held, "objects"), json_array_get(resources, i), name);
    }
    *ret = TAKE(held);
    return true;
}

/* A physical id is the id, the ARN or a part of the identity, as the type has it. */
static const char *stack_in(const json_t *held, const json_t *entry)
{
    json_auto_t *ids = json_pack("[O O*]", json_at(entry, "id"), json_at(entry, "arn"));
    const char *part;
    json_t *value;
    json_object_foreach (json_at(entry, "identity"), part, value)
        json_array_append(ids, value);
    const char *stack = NULL;
    for (size_t i = 0; !stack && i < json_array_size(ids); i++) {
        AUTO_FREE char *key =
            key_for(json_text_at(entry, "type"), json_string_value(json_array_get(ids, i)) ?: "");
        stack = json_string_value(json_object_get(json_at(held, "objects"), key));
    }
    return stack;
}

const char *discover_cloudformation_stack(const json_t *regions, const json_t *entry)
{
    const char *own_region = json_text_at(entry, "region");
    const char *region;
    json_t *held;
    json_object_foreach ((json_t *)regions, region, held) {
        const char *stack =
            !own_region || text_equal(region, own_region) ? stack_in(held, entry) : NULL;
        if (stack)
            return stack;
    }
    const char *tagged =
        json_string_value(json_object_get(json_at(entry, "tags"), "aws:cloudformation:stack-name"));
    held = own_region ? json_object_get(regions, own_region) : NULL;
    return tagged && (!held || json_object_get(json_at(held, "stacks"), tagged)) ? tagged : NULL;
}
