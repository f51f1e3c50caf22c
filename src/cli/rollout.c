#include "cli/rollout.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/cluster_users.h"
#include "cli/interrupt.h"
#include "cli/named_nodes.h"
#include "cli/prompt.h"
#include "cli/report.h"
#include "cli/signature.h"
#include "cli/snapshot.h"
#include "cli/templates.h"
#include "cli/view/actions.h"
#include "cli/view/plan.h"
#include "cli/view/values.h"

#include <unistd.h>

static bool take_problems(const struct rollout *rollout, const json_t *report)
{
    return report_take_problems(rollout->services->invocation, report,
                                rollout->inputs ? rollout->inputs->project : NULL);
}

void rollout_show_plan(struct rollout *rollout)
{
    report_write_plan(rollout->services->invocation, rollout->reports);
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
        const struct plan_view view = report_view(invocation, plans);
        plan_write_text(&page, &view);
        page_flush(&page);
    }
    bool has_asked = false;
    for (size_t i = 0; i < json_array_size(plans); i++) {
        const json_t *plan = json_array_get(plans, i);
        if (report_count_losses(plan) &&
            !(has_asked = prompt_confirm_loss(invocation, value_text(plan, "name"))))
            return false;
    }
    AUTO_FREE char *question = writes == 1 ? text_copy("Make this change?")
                                           : text_format("Make these %zu changes?", writes);
    return has_asked || prompt_confirm(invocation, question);
}

static void on_planning(void *context)
{
    page_show_busy("Planning...");
}

static void on_planned(void *context, size_t index, bool is_again)
{
    struct rollout *rollout = context;
    struct invocation *invocation = rollout->services->invocation;
    const struct deployed_stack *deployed = &rollout->deployment.stacks[index];
    page_show_busy(NULL);
    json_auto_t *plan = report_to_json(rollout->deployment.plan.stacks[index]);
    cluster_users_name(plan, rollout->services, deployed->session, deployed->stack);
    report_add_template_facts(plan, deployed->stack);
    cluster_name_in(plan, rollout->services);
    take_problems(rollout, plan);
    if (!is_again) {
        json_array_append(rollout->reports, plan);
        return;
    }
    json_auto_t *plans = json_pack("[O]", plan);
    page_end_line(&invocation->out);
    page_line(&invocation->out, STYLE_YELLOW,
              "Values that are now known call for more changes, or an object has changed.");
    report_write_plan(invocation, plans);
}

static bool confirm(void *context, const struct plan *plan)
{
    struct rollout *rollout = context;
    if (plan == &rollout->deployment.plan) {
        rollout_show_plan(rollout);
        return ask(rollout, rollout->reports);
    }
    json_auto_t *plans = json_pack("[o]", report_to_json(plan->stacks[0]));
    return ask(rollout, plans);
}

static bool on_applying(void *context, size_t index)
{
    struct rollout *rollout = context;
    json_auto_t *plan = rollout->deployment.stacks[index].result
                            ? report_to_json(rollout->deployment.plan.stacks[index])
                            : json_share(json_array_get(rollout->reports, index));
    rollout->services->progress = progress_start(plan);
    return true;
}

static void on_applied(void *context, size_t index)
{
    struct rollout *rollout = context;
    progress_stop(TAKE(rollout->services->progress));
    json_array_set_new(rollout->reports, index,
                       report_to_json(rollout->deployment.stacks[index].result));
    report_add_template_facts(json_array_get(rollout->reports, index),
                              rollout->deployment.stacks[index].stack);
}

static json_t *take_snapshot(void *context, size_t index)
{
    struct rollout *rollout = context;
    rollout->snapshot = rollout->snapshot ?: snapshot_of_inputs(rollout->inputs);
    return snapshot_of_stack(rollout->snapshot, rollout->inputs->project,
                             rollout->deployment.stacks[index].stack);
}

static char *summarise(const struct report *result)
{
    json_auto_t *reports = json_pack("[o]", report_to_json(result));
    return reports_done_totals(reports);
}

void rollout_start(struct rollout *rollout, struct services *services, const struct inputs *inputs)
{
    static const struct front_end front_end = {on_planning, on_planned,    confirm,  on_applying,
                                               on_applied,  take_snapshot, summarise};
    *rollout = (struct rollout){
        .services = services,
        .inputs = inputs,
        .deployment = {.front_end = &front_end,
                       .context = rollout,
                       .options = services_run_options(services)},
        .reports = json_incref(invocation_list(services->invocation, "stacks")),
        .actor = current_actor(),
    };
    rollout->deployment.actor = rollout->actor;
    rollout->deployment.options.wants_digest = true;
}

void rollout_release(struct rollout *rollout)
{
    deployment_release(&rollout->deployment);
    json_decref(rollout->reports);
    json_decref(rollout->snapshot);
    free(rollout->actor);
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
        deployment_add(&rollout->deployment, stack, session);
    }
    return true;
}

static json_t *already_retained(const struct rollout *rollout)
{
    json_t *retained = json_array();
    for (size_t i = 0; rollout->deployment.options.retain && i < rollout->deployment.plan.count;
         i++) {
        json_auto_t *summary = session_summary(rollout->deployment.stacks[i].session);
        json_array_extend(retained, json_object_get(summary, "retained"));
    }
    return retained;
}

bool rollout_plan(struct rollout *rollout)
{
    bool ok = deployment_plan(&rollout->deployment);
    if (json_array_size(rollout->reports) < rollout->deployment.plan.count)
        return false;
    json_auto_t *retained = already_retained(rollout);
    return named_nodes_check(rollout->services->invocation, rollout->reports, retained) && ok;
}

static void show_outcome(const struct rollout *rollout, bool is_delete, const json_t *report,
                         int64_t elapsed_ms)
{
    struct page *page = &rollout->services->invocation->out;
    bool ok = value_is_true(report, "ok");
    if (!ok || report_count_writes(report) > 0) {
        json_auto_t *reports = json_pack("[O]", report);
        AUTO_FREE char *totals = reports_done_totals(reports);
        AUTO_FREE char *elapsed = duration_text(elapsed_ms);
        const char *verb = is_delete ? "Deleted" : "Applied";
        page_end_line(page);
        page_line(page, ok ? STYLE_GREEN : STYLE_RED, "%s %s %s %s%s%s.", ok ? verb : "Stopped",
                  value_text(report, "name"), ok ? "in" : "after", elapsed, *totals ? ": " : "",
                  totals);
    }
    if (ok)
        report_write_outputs(page,
                             rollout->deployment.plan.count > 1 ? value_text(report, "name") : NULL,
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
    if (rollout->deployment.plan.count > 1)
        page_line(&page, STYLE_BOLD, "%s", value_text(plan, "name"));
    page_flush(&page);
}

static bool carry_out_stack(struct rollout *rollout, size_t index)
{
    struct invocation *invocation = rollout->services->invocation;
    announce(rollout, json_array_get(rollout->reports, index));
    int64_t started_ms = clock_steady_ms();
    enum deployment_end end = deployment_apply(&rollout->deployment, index);
    const json_t *report = json_array_get(rollout->reports, index);
    if (end == DEPLOYMENT_UNAPPROVED || end == DEPLOYMENT_UNSETTLED)
        invocation_add_refusal(
            invocation, ERROR_REFUSED, "what was done is recorded; plan again to see the rest",
            "%s needs changes that the %s did not show", value_text(report, "name"),
            end == DEPLOYMENT_UNAPPROVED ? "saved plan" : "plan");
    bool ok = !value_is(report, "state", "replan") && take_problems(rollout, report);
    show_outcome(rollout, !rollout->deployment.stacks[index].stack, report,
                 clock_steady_ms() - started_ms);
    invocation_flush(invocation);
    return ok;
}

bool rollout_carry_out(struct rollout *rollout, const char *saved)
{
    struct invocation *invocation = rollout->services->invocation;
    /* A saved plan cannot be followed by another, so what it left open has to go ahead. */
    rollout->deployment.needs_digest = rollout->deployment.covers_unknown = saved;
    const struct report *stale;
    if (!deployment_approve(&rollout->deployment, &stale))
        return stale &&
               invocation_refuse(
                   invocation, ERROR_CONFLICT,
                   "nothing was written; make a new plan, and review that",
                   "%s is stale: the state or the objects of %s have changed since it was saved",
                   saved, stale->name);

    for (size_t i = 0; i < rollout->deployment.plan.count; i++) {
        if (*interrupt_flag())
            return invocation_refuse(invocation, ERROR_CANCELLED,
                                     "run the same command again to go on", "interrupted");
        if (carry_out_stack(rollout, i))
            continue;
        size_t left = rollout->deployment.plan.count - i - 1;
        if (left > 0)
            invocation_warn(invocation, "%zu later stack%s left untouched", left, plural(left));
        return false;
    }
    return true;
}

bool rollout_run(struct rollout *rollout)
{
    if (rollout_plan(rollout))
        return rollout_carry_out(rollout, NULL);
    rollout_show_plan(rollout);
    return false;
}
