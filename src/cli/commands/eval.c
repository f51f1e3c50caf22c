#include "cli/inputs.h"
#include "cli/view/values.h"
#include "graph/base/placeholder.h"
#include "graph/expansion.h"

static bool evaluate(struct invocation *invocation, struct expansion *expansion)
{
    json_auto_t *value = NULL;
    struct error err;
    if (!expansion_evaluate(expansion, arguments_operand(&invocation->arguments, 0), &value, &err))
        return invocation_fail(invocation, &err);

    invocation->bare = placeholder_display(value);
    value_write_whole(&invocation->out, invocation->bare);
    return true;
}

static bool evaluate_in_files(struct invocation *invocation)
{
    AUTO_INPUTS inputs = {0};
    if (!inputs_load_offline(&inputs, invocation))
        return false;
    const struct stack *stack = inputs_stack_to_show(&inputs, 0);
    if (!stack)
        return inputs_expect_stacks(&inputs, invocation);
    if (inputs_stack_to_show(&inputs, 1))
        return invocation_refuse(invocation, ERROR_INVALID, "give only the files of one",
                                 "the input holds several stacks");

    json_auto_t *aws = inputs_offline_aws(invocation);
    CLEANUP(expansion_free_at) struct expansion *expansion = expansion_preview(stack, aws);
    while (expansion_next(expansion))
        ;
    return evaluate(invocation, expansion);
}

static bool run(struct invocation *invocation)
{
    if (arguments_has(&invocation->arguments, FLAG_FILE))
        return evaluate_in_files(invocation);
    return evaluate(invocation, NULL);
}

const struct command eval_command = {
    .name = "eval",
    .summary = "Evaluate a CEL expression",
    .operands = "EXPRESSION",
    .description = "Evaluates an expression, bare or with ${...}. With -f it sees the stack's "
                   "parameters and manifests, offline. With --stack it sees the objects of an "
                   "applied stack by their node ids, freshly read.",
    .examples = "stackctl eval '[1, 2, 3].map(n, n * 2)'\n"
                "stackctl eval -f stack.yaml 'params.env'\n"
                "stackctl eval --stack network 'vpc.status.vpcID'",
    .flags = INPUT_FLAGS | TAKES(STACK),
    .run = run,
};
