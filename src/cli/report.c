#include "cli/report.h"

#include "base/input_error.h"
#include "base/json.h"
#include "cli/view/values.h"

static void add_excerpt(json_t *problem, const struct project *project)
{
    const struct position where = input_error_position(problem);
    if (!project || !where.file || json_object_get(problem, "excerpt"))
        return;
    AUTO_FREE char *excerpt = project_excerpt(project, where);
    if (excerpt)
        json_object_set_new(problem, "excerpt", json_string(excerpt));
}

/* The node that met such a problem did not cause it, so its place would mislead. */
static bool is_about_surroundings(const json_t *problem)
{
    return value_is(problem, "kind", error_kind_name(ERROR_CREDENTIALS)) ||
           value_is(problem, "kind", error_kind_name(ERROR_UNAVAILABLE)) ||
           value_is(problem, "kind", error_kind_name(ERROR_STATE));
}

static void take_each(json_t *destination, const json_t *report, const char *list,
                      const struct project *project)
{
    size_t index;
    json_t *problem;
    json_array_foreach (json_object_get(report, list), index, problem) {
        json_t *copy = json_copy(problem);
        json_object_set(copy, "stack", json_object_get(report, "name"));
        if (is_about_surroundings(copy)) {
            json_object_del(copy, "file");
            json_object_del(copy, "line");
            json_object_del(copy, "column");
        }
        add_excerpt(copy, project);
        json_array_append_new(destination, copy);
    }
}

bool report_take_problems(struct invocation *invocation, const json_t *report,
                          const struct project *project)
{
    take_each(invocation->errors, report, "errors", project);
    take_each(invocation->warnings, report, "warnings", project);
    if (value_is_true(report, "ok"))
        return true;

    if (json_is_blank(json_object_get(report, "errors"))) {
        bool was_interrupted = value_is(report, "state", "interrupted");
        invocation_add_refusal(invocation, was_interrupted ? ERROR_CANCELLED : ERROR_FAILED,
                               "run the same command again to go on", "%s: %s",
                               value_text(report, "name"), value_text(report, "state"));
    }
    return false;
}

void report_write_outputs(struct page *page, const char *stack, const json_t *outputs)
{
    if (json_is_blank(outputs))
        return;
    page_end_line(page);
    page_line(page, STYLE_BOLD, "Outputs%s%s:", stack ? " of " : "", stack ? stack : "");
    values_write(page, 2, outputs);
}

void report_stack_done(struct invocation *invocation, const char *stack, const char *what,
                       const char *store)
{
    json_array_append_new(invocation_list(invocation, "stacks"), json_pack("{s:s}", "name", stack));
    page_line(&invocation->out, STYLE_PLAIN, "%s %s %s.", stack, what, store);
    invocation_flush(invocation);
}

struct plan_view report_view(const struct invocation *invocation, const json_t *reports)
{
    return (struct plan_view){reports, invocation->errors,
                              arguments_has(&invocation->arguments, FLAG_VERBOSE),
                              .is_summary = arguments_has(&invocation->arguments, FLAG_SUMMARY)};
}

void report_write_plan(struct invocation *invocation, const json_t *reports)
{
    const struct plan_view view = report_view(invocation, reports);
    report_write_view(invocation, &view);
}

void report_write_view(struct invocation *invocation, const struct plan_view *view)
{
    if (invocation_wants(invocation, "markdown"))
        plan_write_markdown(&invocation->out, view);
    else if (invocation_wants(invocation, "html"))
        plan_write_html(&invocation->out, view);
    else if (invocation_wants(invocation, "text"))
        plan_write_text(&invocation->out, view);
}
