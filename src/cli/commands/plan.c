#include "cli/report.h"

#include "cli/instance_plans.h"
#include "cli/saved_plan.h"
#include "cli/templates.h"
#include "cli/view/actions.h"

static bool make_plan(struct invocation *invocation)
{
    AUTO_SERVICES services = {0};
    AUTO_INPUTS inputs = {0};
    if (!services_start(&services, invocation) || !inputs_load(&inputs, &services))
        return false;
    take_over_announce(invocation);

    AUTO_WORKFLOW workflow;
    workflow_start(&workflow, &services, &inputs);
    const char *path = arguments_text(&invocation->arguments, FLAG_OUT);
    return workflow_add_inputs(&workflow, ACCESS_READ) && workflow_plan(&workflow) &&
           (!path || saved_plan_write(&workflow, path));
}

static bool run(struct invocation *invocation)
{
    const struct arguments *arguments = &invocation->arguments;
    const json_t *reports = invocation_list(invocation, "stacks");
    if (arguments_has(arguments, FLAG_INSTANCES))
        return plan_instances(invocation);
    bool ok = make_plan(invocation);
    invocation->signals_changes =
        arguments_has(arguments, FLAG_DETAILED_EXITCODE) && reports_count_writes(reports) > 0;

    report_write_plan(invocation, reports);

    if (ok)
        saved_plan_announce(invocation);
    return ok;
}

const struct command plan_command = {
    .name = "plan",
    .summary = "Show what apply would do",
    .description = "Reads the state and the objects, and shows each change with its cause and "
                   "consequence. It writes nothing and takes no lock.",
    .examples = "stackctl plan -f stack.yaml\n"
                "stackctl plan -f stack.yaml --policy policy.yaml --out site.plan -o markdown\n"
                "stackctl plan -f stack.yaml -o html > plan.html\n"
                "stackctl plan -f definition.yaml --instances",
    .flags = INPUT_FLAGS | TAKES(POLICY) | TAKES(OUT) | TAKES(DETAILED_EXITCODE) |
             TAKES(FROM_CLOUDFORMATION) | TAKES(SUMMARY) | TAKES(INSTANCES) | STEERING_FLAGS |
             CONSENT_FLAGS | PACE_FLAGS,
    .formats = "markdown html",
    .run = run,
};
