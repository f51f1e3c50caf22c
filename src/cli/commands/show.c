#include "base/json.h"
#include "cli/invocation.h"
#include "cli/report.h"
#include "cli/saved_plan.h"

static bool run(struct invocation *invocation)
{
    json_t *reports = invocation_list(invocation, "stacks");
    json_auto_t *file = NULL;
    if (!saved_plan_read(invocation, arguments_operand(&invocation->arguments, 0), &file))
        return false;
    json_array_extend(reports, json_object_get(file, "stacks"));
    for (size_t i = 0; i < json_array_size(reports); i++)
        report_take_problems(invocation, json_array_get(reports, i), NULL);
    report_write_plan(invocation, reports);
    return true;
}

const struct command show_command = {
    .name = "show",
    .summary = "Print a saved plan",
    .operands = "FILE",
    .description = "Prints a plan that was saved with --out, in any format. It uses no network, "
                   "credentials or state.",
    .examples = "stackctl show site.plan\n"
                "stackctl show site.plan -o markdown > comment.md",
    .flags = TAKES(SUMMARY),
    .formats = "markdown html",
    .run = run,
};
