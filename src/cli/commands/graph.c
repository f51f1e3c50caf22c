#include "cli/view/graph.h"

#include "cli/inputs.h"
#include "graph/describe.h"

static bool run(struct invocation *invocation)
{
    AUTO_INPUTS inputs = {0};
    if (!inputs_load_to_show(&inputs, invocation))
        return false;

    json_t *graphs = invocation_list(invocation, "stacks");
    const struct stack *stack;
    for (size_t i = 0; (stack = inputs_stack_to_show(&inputs, i)); i++)
        json_array_append_new(graphs, stack_describe(stack));

    if (invocation_wants(invocation, "dot"))
        graph_write_dot(&invocation->out, graphs);
    else if (invocation_wants(invocation, "mermaid"))
        graph_write_mermaid(&invocation->out, graphs);
    else if (invocation_wants(invocation, "text"))
        graph_write_text(&invocation->out, graphs);
    return true;
}

const struct command graph_command = {
    .name = "graph",
    .summary = "Draw the dependency graph",
    .description = "Lists the nodes in dependency order with what each needs, or draws them for "
                   "Graphviz or Mermaid. It uses no network, credentials or state.",
    .examples = "stackctl graph -f stack.yaml\n"
                "stackctl graph -f stack.yaml -o dot | dot -Tsvg > stack.svg",
    .flags = INPUT_FLAGS,
    .formats = "dot mermaid",
    .run = run,
};
