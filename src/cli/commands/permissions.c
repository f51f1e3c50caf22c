#include "aws/partition.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/inputs.h"
#include "cli/services.h"
#include "cli/view/values.h"
#include "graph/describe.h"
#include "store/address.h"

#include <string.h>

#define S3_SCHEME "s3://"

enum { MANAGED_POLICY_LIMIT = 6144 }; /* characters, not counting white space */

/* Each member is an array of distinct texts. */
struct needs {
    json_t *own;
    json_t *implied;
    json_t *roles;
};

static void needs_release(struct needs *needs)
{
    json_decref(needs->own);
    json_decref(needs->implied);
    json_decref(needs->roles);
}

static void add_all(json_t *list, const json_t *texts, const json_t *except)
{
    for (size_t i = 0; i < json_array_size(texts); i++)
        if (!json_strings_have(except, json_string_value(json_array_get(texts, i))))
            json_strings_add(list, json_string_value(json_array_get(texts, i)));
}

static void add_node(struct needs *needs, const struct arguments *arguments, const json_t *node)
{
    const json_t *annotations = json_at(node, "template.metadata.annotations");
    bool only_reads =
        arguments_has(arguments, FLAG_READ_ONLY) || value_is_true(node, "isExternal") ||
        text_equal(json_string_value(lifecycle_value(annotations, ANNOTATION_PREFIX "read-only")),
                   "true");
    json_auto_t *found = registry_list_permissions(services_offline_registry(arguments),
                                                   json_at(node, "template"), only_reads);
    add_all(needs->own, json_at(found, "own"), NULL);
    add_all(needs->implied, json_at(found, "implied"), NULL);
    const json_t *role = lifecycle_value(annotations, ANNOTATION_PREFIX "role-arn");
    const char *arn = json_string_value(role);
    if (found && role)
        json_strings_add(needs->roles, arn && !strstr(arn, "${") ? arn : "*");
}

/* Takes `resource`. */
static void add_statement(json_t *statements, const char *name, const json_t *actions,
                          json_t *resource)
{
    json_auto_t *statement = json_pack("{ss, ss, so, so}", "Sid", name, "Effect", "Allow", "Action",
                                       json_strings_sorted(actions), "Resource", resource);
    if (!json_is_blank(actions))
        json_array_append(statements, statement);
}

static bool add_store(json_t *statements, struct invocation *invocation)
{
    const struct arguments *arguments = &invocation->arguments;
    struct store *store = NULL;
    struct error err;
    const char *address = arguments_text(arguments, FLAG_STATE);
    if (!address || store_address_is_local(address) || text_starts_with(address, "kube://"))
        return true;
    if (!store_open(address, NULL, NULL, &store, &err))
        return invocation_fail(invocation, &err);
    AUTO_FREE char *folder = text_copy(store->location + strlen(S3_SCHEME));
    store_close(store);

    const char *partition = aws_partition_of(arguments_text_or(arguments, FLAG_REGION, ""))->name;
    json_auto_t *listing = json_pack("[s]", "s3:ListBucket");
    json_auto_t *access =
        json_pack("[s, s*]", "s3:GetObject",
                  arguments_has(arguments, FLAG_READ_ONLY) ? NULL : "s3:PutObject");
    add_statement(statements, "ListState", listing,
                  json_sprintf("arn:%s:s3:::%.*s", partition, (int)strcspn(folder, "/"), folder));
    add_statement(statements, "KeepState", access,
                  json_sprintf("arn:%s:s3:::%s*", partition, folder));
    return true;
}

static void warn_of_limits(struct invocation *invocation, const struct needs *needs)
{
    AUTO_FREE char *compact = json_canonical(invocation->bare);
    if (strlen(compact) > MANAGED_POLICY_LIMIT)
        invocation_warn(
            invocation,
            "this is over the %d characters of a managed policy; split its actions between several",
            MANAGED_POLICY_LIMIT);
    if (!json_is_blank(needs->roles))
        invocation_warn(
            invocation,
            "some nodes act as another role, which needs the actions for those nodes too");
}

static bool run(struct invocation *invocation)
{
    AUTO_INPUTS inputs = {0};
    if (!inputs_load_to_show(&inputs, invocation))
        return false;
    CLEANUP(needs_release) struct needs needs = {json_array(), json_array(), json_array()};
    const struct stack *stack;
    for (size_t i = 0; (stack = inputs_stack_to_show(&inputs, i)); i++) {
        json_auto_t *nodes = stack_templates(stack);
        for (size_t j = 0; j < json_array_size(nodes); j++)
            add_node(&needs, &invocation->arguments, json_array_get(nodes, j));
    }

    /* It is never denied, but IAM takes no policy without a statement. */
    json_strings_add(needs.own, "sts:GetCallerIdentity");
    json_auto_t *implied = json_array();
    add_all(implied, needs.implied, needs.own);
    json_auto_t *assuming = json_pack("[s*]", json_is_blank(needs.roles) ? NULL : "sts:AssumeRole");
    json_auto_t *statements = json_array();
    add_statement(statements, "CallForTheStacks", needs.own, json_string("*"));
    add_statement(statements, "UseWhatTheStacksName", implied, json_string("*"));
    add_statement(statements, "ActAsOtherRoles", assuming, json_strings_sorted(needs.roles));
    if (!add_store(statements, invocation))
        return false;

    invocation->bare = json_pack("{ss, sO}", "Version", "2012-10-17", "Statement", statements);
    warn_of_limits(invocation, &needs);
    if (invocation_wants(invocation, "text"))
        value_write_json(&invocation->out, invocation->bare);
    return true;
}

const struct command permissions_command = {
    .name = "permissions",
    .summary = "Print the IAM policy that stacks need",
    .description =
        "Prints the IAM policy that applying and deleting the stacks needs, or with --read-only "
        "planning them. It includes an S3 store that --state names. It uses no network, "
        "credentials or state.",
    .examples = "stackctl permissions -f stack.yaml --state s3://team-state/production\n"
                "stackctl permissions -f stack.yaml --read-only > planner.json",
    .flags = INPUT_FLAGS | TAKES(READ_ONLY),
    .run = run,
};
