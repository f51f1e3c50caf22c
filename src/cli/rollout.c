#include "cli/rollout.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/cluster_users.h"
#include "cli/interrupt.h"
#include "cli/named_nodes.h"
#include "cli/prompt.h"
#include "cli/report.h"
#include "cli/revisions.h"
#include "cli/snapshot.h"
#include "cli/view/actions.h"
#include "cli/view/plan.h"
#include "cli/view/values.h"

#include <unistd.h>

/* Each round learns the values that the last one lacked, so real stacks need two or three. */
enum { MOST_ROUNDS = 10 };

struct rollout rollout_start(struct services *services, const struct inputs *inputs)
{
    struct rollout rollout = {
        .services = services,
        .inputs = inputs,
        .options = services_run_options(services),
        .reports = json_incref(invocation_list(services->invocation, "stacks")),
        .outputs = json_object(),
    };
    rollout.options.planned_outputs = rollout.outputs;
    return rollout;
}

void rollout_release(struct rollout *rollout)
{
    for (size_t i = 0; i < rollout->step_count; i++)
        session_close(rollout->steps[i].session);
    free(rollout->steps);
    json_decref(rollout->reports);
    json_decref(rollout->outputs);
}

void rollout_add(struct rollout *rollout, const struct stack *stack, struct session *session)
{
    *APPEND(rollout->steps, rollout->step_count) = (struct step){stack, session};
}

bool rollout_add_inputs(struct rollout *rollout, enum access access)
{
    struct services *services = rollout->services;
    const struct project *project = rollout->inputs->project;
    if (!inputs_expect_stacks(rollout->inputs, services->invocation) ||
        !policies_add(&services->policies, services->invocation, project_policies(project)))
        return false;

    for (size_t i = 0; i < project_stack_count(project); i++) {
        const struct stack *stack = project_stack(project, i);
        struct session *session = services_open(services, stack->name, access);
        if (!session)
            return false;
        rollout_add(rollout, stack, session);
    }
    return true;
}

static bool take_problems(const struct rollout *rollout, const json_t *report)
{
    return report_take_problems(rollout->services->invocation, report,
                                rollout->inputs ? rollout->inputs->project : NULL);
}

static void pass_on_outputs(struct rollout *rollout, const struct step *step, const json_t *report)
{
    const json_t *outputs = step->stack ? session_outputs(step->session) : json_null();
    if (outputs)
        json_object_set_new(rollout->outputs, value_text(report, "name"), json_share(outputs));
}

static json_t *plan_step(struct rollout *rollout, const struct step *step)
{
    page_show_busy("Planning...");
    json_t *plan = step->stack ? session_plan(step->session, step->stack, &rollout->options)
                               : session_plan_delete(step->session, &rollout->options);
    page_show_busy(NULL);
    cluster_users_name(plan, rollout->services, step->session, step->stack);
    pass_on_outputs(rollout, step, plan);
    return plan;
}

/* Its plan would only say that the outputs of the other are missing. */
static bool reads_any(const struct stack *stack, const json_t *names)
{
    for (size_t i = 0; stack && i < json_array_size(names); i++)
        if (json_strings_have(stack->reads_stacks, json_string_value(json_array_get(names, i))))
            return true;
    return false;
}

static json_t *already_retained(const struct rollout *rollout)
{
    json_t *retained = json_array();
    for (size_t i = 0; rollout->options.retain && i < rollout->step_count; i++) {
        json_auto_t *summary = session_summary(rollout->steps[i].session);
        json_array_extend(retained, json_object_get(summary, "retained"));
    }
    return retained;
}

bool rollout_plan(struct rollout *rollout)
{
    json_auto_t *failed = json_array();
    for (size_t i = 0; i < rollout->step_count; i++) {
        const struct step *step = &rollout->steps[i];
        if (reads_any(step->stack, failed)) {
            json_strings_add(failed, step->stack->name);
            continue;
        }
        json_t *plan = plan_step(rollout, step);
        json_array_append_new(rollout->reports, plan);
        if (!take_problems(rollout, plan))
            json_strings_add(failed, value_text(plan, "name"));
    }
    if (json_array_size(rollout->reports) < rollout->step_count)
        return false;
    json_auto_t *retained = already_retained(rollout);
    return named_nodes_check(rollout->services->invocation, rollout->reports, retained) &&
           json_is_blank(failed);
}

static void show(struct invocation *invocation, const json_t *plans)
{
    plan_write_text(&invocation->out, plans, invocation->errors,
                    arguments_has(&invocation->arguments, FLAG_VERBOSE));
}

void rollout_show_plan(struct rollout *rollout)
{
    show(rollout->services->invocation, rollout->reports);
}

static bool ask(const struct rollout *rollout, const json_t *plans)
{
    struct invocation *invocation = rollout->services->invocation;
    size_t writes = reports_count_writes(plans);
    if (writes == 0) {
        invocation_flush(invocation);
        return true;
    }

    /* Nobody should agree to a plan that went into a file or a pipe unseen. */
    bool was_seen = invocation->out.is_terminal && invocation_wants(invocation, "text");
    if (!was_seen && prompt_is_possible() && !arguments_has(&invocation->arguments, FLAG_YES)) {
        AUTO_PAGE page = page_for(STDERR_FILENO);
        plan_write_text(&page, plans, NULL, false);
        page_flush(&page);
    }
    AUTO_FREE char *question = writes == 1 ? text_copy("Make this change?")
                                           : text_format("Make these %zu changes?", writes);
    return prompt_confirm(invocation, question);
}

static json_t *run_plan(struct rollout *rollout, const struct step *step, const json_t *plan)
{
    CLEANUP(progress_stop_at) struct progress *progress = progress_start(plan);
    rollout->services->progress = progress;
    json_t *report = step->stack
                         ? session_apply(step->session, step->stack, plan, &rollout->options)
                         : session_delete(step->session, plan, &rollout->options);
    rollout->services->progress = NULL;
    pass_on_outputs(rollout, step, report);
    return report;
}

/* A later round finds unchanged what an earlier one did, but the result should tell of it. */
static void carry_over_done(json_t *report, const json_t *earlier)
{
    json_t *changes = json_object_get(report, "changes");
    json_auto_t *unchanged = json_object();
    size_t index;
    json_t *change;
    json_array_foreach (changes, index, change)
        if (value_is(change, "action", "none") && value_is(change, "state", "done"))
            json_object_set_new(unchanged, value_text(change, "node"),
                                json_integer((json_int_t)index));

    json_array_foreach (json_object_get(earlier, "changes"), index, change) {
        if (!action_of(change)->writes || !value_is(change, "state", "done"))
            continue;
        const json_t *slot = json_object_get(unchanged, value_text(change, "node"));
        if (slot)
            json_array_set(changes, (size_t)json_integer_value(slot), change);
        else
            json_array_append(changes, change);
        json_object_del(unchanged, value_text(change, "node"));
    }
}

/* The next round's plan, once it has been agreed to; else NULL. */
static json_t *plan_again(struct rollout *rollout, const struct step *step, const char *name,
                          unsigned round)
{
    struct invocation *invocation = rollout->services->invocation;
    if (rollout->is_saved || round == MOST_ROUNDS) {
        invocation_add_refusal(invocation, ERROR_REFUSED,
                               "what was done is recorded; plan again to see the rest",
                               "%s: values that are now known call for changes that the %s did "
                               "not show",
                               name, rollout->is_saved ? "saved plan" : "plan");
        return NULL;
    }

    json_auto_t *plan = plan_step(rollout, step);
    json_auto_t *plans = json_pack("[O]", plan);
    page_end_line(&invocation->out);
    page_line(&invocation->out, STYLE_YELLOW, "Values that are now known call for more changes.");
    bool ok = take_problems(rollout, plan);
    show(invocation, plans);
    return ok && ask(rollout, plans) ? TAKE(plan) : NULL;
}

static bool run_rounds(struct rollout *rollout, size_t index)
{
    const struct step *step = &rollout->steps[index];
    json_auto_t *plan = json_incref(json_array_get(rollout->reports, index));
    for (unsigned round = 1; plan; round++) {
        json_t *report = run_plan(rollout, step, plan);
        carry_over_done(report, json_array_get(rollout->reports, index));
        json_array_set_new(rollout->reports, index, report);
        if (!value_is(report, "state", "replan"))
            return take_problems(rollout, report);

        json_decref(plan);
        plan = plan_again(rollout, step, value_text(report, "name"), round);
    }
    return false;
}

static void show_outcome(const struct rollout *rollout, const struct step *step,
                         const json_t *report, int64_t elapsed_ms)
{
    struct page *page = &rollout->services->invocation->out;
    bool ok = value_is_true(report, "ok");
    if (!ok || report_count_writes(report) > 0) {
        json_auto_t *reports = json_pack("[O]", report);
        AUTO_FREE char *totals = reports_done_totals(reports);
        AUTO_FREE char *elapsed = duration_text(elapsed_ms);
        const char *verb = step->stack ? "Applied" : "Deleted";
        page_end_line(page);
        page_line(page, ok ? STYLE_GREEN : STYLE_RED, "%s %s %s %s%s%s.", ok ? verb : "Stopped",
                  value_text(report, "name"), ok ? "in" : "after", elapsed, *totals ? ": " : "",
                  totals);
    }
    if (ok)
        report_write_outputs(page, rollout->step_count > 1 ? value_text(report, "name") : NULL,
                             json_object_get(report, "outputs"));
}

/* Progress names only nodes, which several stacks may share. */
static void announce(const struct rollout *rollout, const json_t *plan)
{
    if (report_count_writes(plan) == 0)
        return;
    AUTO_PAGE page = page_for(STDERR_FILENO);
    if (page.is_terminal)
        page_end_line(&page);
    if (rollout->step_count > 1)
        page_line(&page, STYLE_BOLD, "%s", value_text(plan, "name"));
    page_flush(&page);
}

static bool carry_out_step(struct rollout *rollout, size_t index, const json_t *snapshot)
{
    struct invocation *invocation = rollout->services->invocation;
    const struct step *step = &rollout->steps[index];
    struct error err;
    if (step->stack) {
        json_auto_t *own = snapshot_of_stack(snapshot, rollout->inputs->project, step->stack);
        if (!revision_begin(step->session, own, &err))
            return invocation_fail(invocation, &err);
    }

    announce(rollout, json_array_get(rollout->reports, index));
    int64_t started_ms = clock_steady_ms();
    bool ok = run_rounds(rollout, index);
    const json_t *report = json_array_get(rollout->reports, index);
    if (step->stack && !revision_end(step->session, report, &err) && ok)
        invocation_warn(invocation, "the revision is not marked as finished: %s", err.message);

    show_outcome(rollout, step, report, clock_steady_ms() - started_ms);
    invocation_flush(invocation);
    return ok;
}

bool rollout_carry_out(struct rollout *rollout)
{
    struct invocation *invocation = rollout->services->invocation;
    if (!ask(rollout, rollout->reports))
        return false;

    json_auto_t *snapshot = rollout->inputs ? snapshot_of_inputs(rollout->inputs) : NULL;
    for (size_t i = 0; i < rollout->step_count; i++) {
        if (*interrupt_flag())
            return invocation_refuse(invocation, ERROR_CANCELLED,
                                     "run the same command again to go on", "interrupted");
        if (carry_out_step(rollout, i, snapshot))
            continue;
        size_t left = rollout->step_count - i - 1;
        if (left > 0)
            invocation_warn(invocation, "%zu later stack%s left untouched", left, plural(left));
        return false;
    }
    return true;
}

bool rollout_run(struct rollout *rollout)
{
    bool ok = rollout_plan(rollout);
    rollout_show_plan(rollout);
    return ok && rollout_carry_out(rollout);
}
