#include "cli/saved_plan.h"
#include "cli/templates.h"

static bool run(struct invocation *invocation)
{
    invocation_start_writing(invocation);
    const char *saved = arguments_text(&invocation->arguments, FLAG_PLAN);
    if (saved)
        return saved_plan_apply(invocation, saved);

    AUTO_SERVICES services = {0};
    AUTO_INPUTS inputs = {0};
    if (!services_start(&services, invocation) || !inputs_load(&inputs, &services))
        return false;
    take_over_announce(invocation);

    AUTO_WORKFLOW workflow;
    workflow_start(&workflow, &services, &inputs);
    return workflow_add_inputs(&workflow, ACCESS_WRITE) && workflow_run(&workflow) &&
           take_over_finish(&services, inputs.project, workflow.reports);
}

const struct command apply_command = {
    .name = "apply",
    .summary = "Plan, ask, and make the objects match the files",
    .description = "Plans every stack of the input, shows the plan and asks; then creates, adopts, "
                   "updates, replaces and deletes until the objects match. It is always safe to "
                   "interrupt it and to run it again.",
    .examples = "stackctl apply -f stack.yaml\n"
                "stackctl apply -f definition.yaml -f instance.yaml --set replicas=3 --yes\n"
                "stackctl apply --plan site.plan --yes",
    .flags = INPUT_FLAGS | TAKES(POLICY) | TAKES(PLAN) | TAKES(YES) | TAKES(FROM_CLOUDFORMATION) |
             TAKES(SUMMARY) | STEERING_FLAGS | CONSENT_FLAGS | PACE_FLAGS,
    .run = run,
};
