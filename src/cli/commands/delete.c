#include "base/json.h"
#include "cli/saved_plan.h"
#include "cli/stack_name.h"
#include "cli/workflow.h"

static bool only_plans(const struct arguments *arguments)
{
    return arguments_has(arguments, FLAG_DRY_RUN) || arguments_has(arguments, FLAG_OUT);
}

/* `given` is the stack as its files have it, or NULL. */
static bool add_stack(struct workflow *workflow, const char *name, const struct stack *given)
{
    bool is_dry = only_plans(&workflow->services->invocation->arguments);
    struct session *session =
        services_open(workflow->services, name, is_dry ? ACCESS_READ : ACCESS_WRITE);
    if (!session)
        return false;
    struct deployment *deployment = &workflow->deployment;
    deployment_add(deployment, NULL, session);
    if (given)
        deployment->stacks[deployment->plan.count - 1].annotations = stack_known_annotations(given);
    return true;
}

static bool add_named(struct workflow *workflow)
{
    json_auto_t *names = stack_names_selected(workflow->services);
    for (size_t i = 0; i < json_array_size(names); i++)
        if (!add_stack(workflow, json_string_value(json_array_get(names, i)), NULL))
            return false;
    return names != NULL;
}

/* A stack goes before those whose outputs it reads. */
static bool add_from_files(struct workflow *workflow)
{
    struct services *services = workflow->services;
    struct invocation *invocation = services->invocation;
    AUTO_INPUTS inputs = {0};
    if (!inputs_load_offline(&inputs, invocation) || !inputs_expect_stacks(&inputs, invocation) ||
        !policies_add(&services->policies, invocation, project_policies(inputs.project)))
        return false;

    for (size_t i = project_stack_count(inputs.project); i-- > 0;) {
        const struct stack *stack = project_stack(inputs.project, i);
        const char *name = stack->name;
        if (!stack_is_stored(services, name))
            invocation_warn(invocation, "%s is not in %s, so nothing of it is deleted", name,
                            services->store_address);
        else if (!add_stack(workflow, name, stack))
            return false;
    }
    return true;
}

static bool run(struct invocation *invocation)
{
    const struct arguments *arguments = &invocation->arguments;
    invocation_start_writing(invocation);
    bool has_files = arguments_has(arguments, FLAG_FILE);
    if (has_files == (arguments_operand(arguments, 0) != NULL))
        return invocation_refuse(invocation, ERROR_INVALID, "stackctl list shows the stacks",
                                 "delete takes either a stack's name or -f");

    AUTO_SERVICES services = {0};
    if (!services_start(&services, invocation))
        return false;
    AUTO_WORKFLOW workflow;
    workflow_start(&workflow, &services, NULL);
    if (!(has_files ? add_from_files(&workflow) : add_named(&workflow)))
        return false;
    if (!only_plans(arguments))
        return workflow_run(&workflow);
    const char *path = arguments_text(arguments, FLAG_OUT);
    if (!workflow_show(&workflow) || (path && !saved_plan_write(&workflow, path)))
        return false;
    saved_plan_announce(invocation);
    return true;
}

const struct command delete_command = {
    .name = "delete",
    .summary = "Delete a stack's objects, dependents first",
    .operands = "[NAME]...",
    .description = "Plans, asks, and deletes from the records, so it needs no manifest. A retained "
                   "object stays, with whatever it depends on, and the next apply adopts it.",
    .examples = "stackctl delete site\n"
                "stackctl delete site --retain assets --retain cdn --yes\n"
                "stackctl delete -f stack.yaml --dry-run\n"
                "stackctl delete site --out delete.plan",
    .flags = INPUT_FLAGS | TAKES(POLICY) | TAKES(YES) | TAKES(RETAIN) | TAKES(RETAIN_ALL) |
             TAKES(DRY_RUN) | TAKES(OUT) | TAKES(SUMMARY) | PACE_FLAGS,
    .run = run,
};
