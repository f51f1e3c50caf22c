#include "cli/view/status.h"

#include "base/json.h"
#include "cli/inspection.h"
#include "cli/report.h"
#include "cli/view/values.h"

/* Returns whether all is ready. */
static bool write_heading(struct page *page, const json_t *report)
{
    const json_t *changes = json_object_get(report, "changes");
    size_t ready = 0;
    for (size_t i = 0; i < json_array_size(changes); i++)
        ready += value_is(json_array_get(changes, i), "state", "ready");

    /* A run that stopped early has left nodes of which there is no record to count. */
    const json_t *summary = json_object_get(report, "summary");
    bool is_whole = value_is(summary, "state", "converged");
    page_add(page, STYLE_BOLD, "%s", value_text(report, "name"));
    page_add(page, is_whole && ready == json_array_size(changes) ? STYLE_GREEN : STYLE_YELLOW,
             "  %zu of %zu ready", ready, json_array_size(changes));
    page_line(page, is_whole ? STYLE_FAINT : STYLE_YELLOW, "  last run: %s, %s%s",
              value_text(summary, "state"), value_text(summary, "updated"),
              is_whole ? "" : "; it has not finished");
    return is_whole && ready == json_array_size(changes);
}

static void show(struct invocation *invocation, const json_t *report)
{
    const json_t *changes = json_object_get(report, "changes");
    if (!value_is_true(report, "ok") && json_is_blank(changes))
        return;
    const struct arguments *arguments = &invocation->arguments;
    bool is_ready = write_heading(&invocation->out, report);
    invocation->signals_changes |= !is_ready && arguments_has(arguments, FLAG_DETAILED_EXITCODE);
    /* Among all stacks, one that is well takes one line. */
    bool takes_all = !arguments_operand(arguments, 0);
    if (takes_all && is_ready && !arguments_has(arguments, FLAG_VERBOSE))
        return;
    status_write_tree(&invocation->out, changes);
    if (!takes_all)
        report_write_outputs(&invocation->out, NULL, json_at(report, "summary.outputs"));
}

static bool run(struct invocation *invocation)
{
    return inspection_run_each(invocation, show);
}

const struct command status_command = {
    .name = "status",
    .summary = "Show whether each object of a stack is ready",
    .operands = "[NAME]...",
    .description = "Reads every object afresh, and draws the stack as a tree with each node "
                   "beneath one that it needs. A node that is not ready for a reason of its own is "
                   "marked as a blocker. With no name, it takes every stack within -n and --scope.",
    .examples = "stackctl status site\n"
                "stackctl status WebApp/shop -n team-a\n"
                "stackctl status --detailed-exitcode",
    .flags = TAKES(DETAILED_EXITCODE) | PACE_FLAGS,
    .run = run,
};
