#include "base/json.h"
#include "base/text.h"
#include "cli/inspection.h"
#include "cli/report.h"
#include "cli/view/actions.h"
#include "cli/view/values.h"

/* What an apply has left undone was not changed outside. */
static size_t count_unfinished(const json_t *report)
{
    size_t count = 0;
    size_t index;
    json_t *change;
    json_array_foreach (json_at(report, "changes"), index, change)
        count += text_equal(json_text_at(change, "reason"), "unfinished");
    return count;
}

static void show(struct invocation *invocation, const json_t *report)
{

    struct page *page = &invocation->out;
    const struct plan_view view = report_view(invocation, NULL);
    plan_write_changes(page, &view, report);
    if (!value_is_true(report, "ok"))
        return;

    size_t count = report_count_writes(report);
    size_t drifted = count - count_unfinished(report);
    const char *last_run = json_text_at(report, "summary.state") ?: "converged";
    bool is_whole = text_equal(last_run, "converged");
    if (!is_whole)
        page_line(page, STYLE_YELLOW,
                  "The last apply or delete of %s %s; stackctl status says where.",
                  value_text(report, "name"),
                  text_equal(last_run, "failed")    ? "failed"
                  : text_equal(last_run, "partial") ? "was partial"
                                                    : "did not finish");
    if (count == 0 && is_whole)
        page_line(page, STYLE_GREEN, "No drift in %s.", value_text(report, "name"));
    else if (drifted == 0)
        page_line(page, STYLE_PLAIN, "What it did apply has not drifted.");
    else
        page_line(page, STYLE_YELLOW, "Drift in %zu object%s; apply would repair it.", drifted,
                  plural(drifted));
    invocation->signals_changes |= count > 0;
}

static bool run(struct invocation *invocation)
{
    return inspection_run_each(invocation, show);
}

const struct command drift_command = {
    .name = "drift",
    .summary = "Show what was changed outside stackctl",
    .operands = "[NAME]...",
    .description = "Compares every object with what was last applied. It needs no manifest, writes "
                   "nothing, and exits with status 2 if there is drift. With no name, it takes "
                   "every stack within -n and --scope.",
    .examples = "stackctl drift site\n"
                "stackctl drift --summary",
    .flags = TAKES(SUMMARY) | PACE_FLAGS,
    .run = run,
};
