#include "base/placeholder.h"
#include "cli/inputs.h"
#include "cli/view/values.h"
#include "graph/expansion.h"

static void write_manifest(struct page *page, const char *stack, const char *node,
                           const json_t *manifest)
{
    page_line(page, STYLE_FAINT, "---");
    page_line(page, STYLE_FAINT, "# %s: %s", stack, node);
    value_write_yaml(page, manifest);
}

static void report_broken(struct invocation *invocation, const struct item *item)
{
    struct error problem = *item->problem;
    error_place(&problem, item->where);
    json_t *error = error_to_json(&problem);
    json_object_set_new(error, "node", json_string(item->key));
    json_array_append_new(invocation->errors, error);
}

static void render_stack(struct invocation *invocation, const struct stack *stack)
{
    json_auto_t *aws = inputs_offline_aws(invocation);
    CLEANUP(expansion_free_at) struct expansion *expansion = expansion_preview(stack, aws);
    json_t *nodes = json_array();
    for (const struct item *item; (item = expansion_next(expansion));) {
        if (item->type == ITEM_BROKEN)
            report_broken(invocation, item);
        if (item->type != ITEM_OBJECT)
            continue;
        json_t *manifest = placeholder_display(item->manifest);
        if (invocation_wants(invocation, "text") || invocation_wants(invocation, "yaml"))
            write_manifest(&invocation->out, stack->name, item->key, manifest);
        json_array_append_new(nodes,
                              json_pack("{s:s, s:o}", "node", item->key, "manifest", manifest));
    }

    json_auto_t *outputs = expansion_outputs(expansion, invocation->errors);
    json_array_append_new(invocation_list(invocation, "stacks"),
                          json_pack("{s:s, s:o, s:o*}", "name", stack->name, "nodes", nodes,
                                    "outputs", placeholder_display(outputs)));
}

static bool run(struct invocation *invocation)
{
    AUTO_INPUTS inputs = {0};
    if (!inputs_load_to_show(&inputs, invocation))
        return false;

    const struct stack *stack;
    for (size_t i = 0; (stack = inputs_stack_to_show(&inputs, i)); i++)
        render_stack(invocation, stack);
    if (json_array_size(invocation->errors) == 0)
        return true;
    /* Part of a stack must not reach whatever reads the pipe. */
    buffer_truncate(&invocation->out.text, 0);
    return false;
}

const struct command render_command = {
    .name = "render",
    .summary = "Print the manifests",
    .description = "Prints each node's manifest in dependency order. What is only known after an "
                   "apply stays as ${...}, and secrets are hidden. It uses no network, credentials "
                   "or state.",
    .examples = "stackctl render -f stack.yaml --set env=prod",
    .flags = INPUT_FLAGS,
    .formats = "yaml",
    .run = run,
};
