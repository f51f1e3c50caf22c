#include "base/placeholder.h"
#include "cli/inputs.h"
#include "cli/inspection.h"
#include "cli/view/values.h"
#include "graph/cel/cel.h"
#include "graph/expansion.h"

#include <string.h>

static bool show(struct invocation *invocation, const json_t *value)
{
    invocation->bare = placeholder_display(value);
    value_write_whole(&invocation->out, invocation->bare);
    return true;
}

static bool evaluate(struct invocation *invocation, struct expansion *expansion)
{
    json_auto_t *value = NULL;
    struct error err;
    if (!expansion_evaluate(expansion, arguments_operand(&invocation->arguments, 0), &value, &err))
        return invocation_fail(invocation, &err);
    return show(invocation, value);
}

static bool evaluate_in_files(struct invocation *invocation)
{
    AUTO_INPUTS inputs = {0};
    if (!inputs_load_to_show(&inputs, invocation))
        return false;
    const struct stack *stack = inputs_stack_to_show(&inputs, 0);
    if (inputs_stack_to_show(&inputs, 1))
        return invocation_refuse(invocation, ERROR_INVALID, "give only the files of one",
                                 "the input holds several stacks");

    json_auto_t *aws = inputs_offline_aws(invocation);
    CLEANUP(expansion_free_at) struct expansion *expansion = expansion_preview(stack, aws);
    while (expansion_next(expansion))
        ;
    return evaluate(invocation, expansion);
}

/* The items of a collection become a list, and the nodes of a nested stack members of its id. */
static void add_variable(json_t *variables, const char *key, json_t *view)
{
    size_t length = strcspn(key, "/[");
    AUTO_FREE char *id = text_copy_part(key, length);
    if (!key[length]) {
        json_object_set(variables, id, view);
        return;
    }
    if (!json_object_get(variables, id))
        json_object_set_new(variables, id, key[length] == '[' ? json_array() : json_object());
    if (key[length] == '[')
        json_array_append(json_object_get(variables, id), view);
    else
        add_variable(json_object_get(variables, id), key + length + 1, view);
}

static bool find_variable(void *context, const char *name, struct cel_variable *ret)
{
    ret->value = json_object_get(context, name);
    return ret->value != NULL;
}

static void suggest_variable(void *context, struct suggestion *suggestion)
{
    const char *name;
    json_t *value;
    json_object_foreach (context, name, value)
        suggestion_offer(suggestion, name);
}

static json_t *live_variables(struct invocation *invocation)
{
    json_auto_t *views = json_object();
    const json_t *report =
        inspection_run(invocation, arguments_text(&invocation->arguments, FLAG_STACK), views);
    if (!value_is_true(report, "ok"))
        return NULL;

    /* The changes are sorted, while the views are in the order that the replies came in. */
    json_t *variables = json_object();
    size_t index;
    json_t *change;
    json_array_foreach (json_object_get(report, "changes"), index, change) {
        const char *key = value_text(change, "node");
        if (json_object_get(views, key))
            add_variable(variables, key, json_object_get(views, key));
        json_object_del(views, key);
    }
    return variables;
}

static bool evaluate_in_stack(struct invocation *invocation)
{
    const char *text = arguments_operand(&invocation->arguments, 0);
    size_t length = strlen(text);
    if (text_starts_with(text, "${") && text_ends_with(text, "}")) {
        text += strlen("${");
        length -= strlen("${}");
    }
    CLEANUP(cel_program_free_at) struct cel_program *program = NULL;
    size_t offset = 0;
    struct error err;
    if (!arguments_exclude(&invocation->arguments, INPUT_FLAGS & ~TAKES(STACK),
                           "cannot go with --stack", &err) ||
        !cel_parse(text, length, &program, &offset, &err))
        return invocation_fail(invocation, &err);

    json_auto_t *variables = live_variables(invocation);
    if (!variables)
        return false;
    json_auto_t *value = NULL;
    const struct cel_scope scope = {find_variable, suggest_variable, .context = variables};
    enum cel_outcome outcome = cel_evaluate(program, &scope, &value, &err);
    if (outcome == CEL_MISSING || outcome == CEL_ERROR)
        return invocation_fail(invocation, &err);
    return show(invocation, value ? value : json_null());
}

static bool run(struct invocation *invocation)
{
    if (arguments_has(&invocation->arguments, FLAG_STACK))
        return evaluate_in_stack(invocation);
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
    .flags = INPUT_FLAGS,
    .run = run,
};
