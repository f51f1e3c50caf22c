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

#include "cli/renames.h"
#include "deploy/revisions.h"
#include "graph/targets.h"
#include <unistd.h>

static bool take_problems(const struct rollout *rollout, const json_t *report)
{
    return report_take_problems(rollout->services->invocation, report,
                                rollout->inputs ? rollout->inputs->project : NULL);
}

static void rollout_show_plan(struct rollout *rollout)
{
    report_write_plan(rollout->services->invocation, rollout->reports);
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
    if (deployed->result)
        page_line(&invocation->out, STYLE_YELLOW,
                  "Values that are now known call for more changes, or an object has changed.");
    const struct plan_view view = {
        .reports = plans, .is_summary = arguments_has(&invocation->arguments, FLAG_SUMMARY)};
    plan_write_text(&invocation->out, &view);
    if (deployed->snapshot)
        invocation_flush(invocation);
}

static bool confirm(void *context, const struct plan *plan)
{
    struct rollout *rollout = context;
    if (plan == &rollout->deployment.plan) {
        rollout_show_plan(rollout);
        return prompt_approve(rollout->services->invocation, rollout->reports);
    }
    json_auto_t *plans = json_pack("[o]", report_to_json(plan->stacks[0]));
    return prompt_approve(rollout->services->invocation, plans);
}

static bool on_applying(void *context, size_t index)
{
    struct rollout *rollout = context;
    const struct deployed_stack *deployed = &rollout->deployment.stacks[index];
    json_auto_t *plan = deployed->result || deployed->snapshot
                            ? report_to_json(rollout->deployment.plan.stacks[index])
                            : json_share(json_array_get(rollout->reports, index));
    rollout->services->progress = progress_start(plan);
    return true;
}

static void on_applied(void *context, size_t index)
{
    struct rollout *rollout = context;
    progress_stop(TAKE(rollout->services->progress));
    const struct deployed_stack *deployed = &rollout->deployment.stacks[index];
    json_t *report = report_to_json(deployed->result);
    report_add_template_facts(report, deployed->stack);
    cluster_name_in(report, rollout->services);
    if (deployed->snapshot)
        json_object_set_new(json_array_get(rollout->reports, index), "rollback", report);
    else
        json_array_set_new(rollout->reports, index, report);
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
    for (size_t i = 0; rollout->recoveries && i < rollout->deployment.plan.count; i++)
        recovery_release(&rollout->recoveries[i]);
    free(rollout->recoveries);
    deployment_release(&rollout->deployment);
    json_decref(rollout->reports);
    json_decref(rollout->snapshot);
    free(rollout->actor);
}

static bool has_any_target(const struct stack *stack, const json_t *targets)
{
    json_auto_t *keys = stack_targeted_keys(stack, NULL, targets);
    return json_object_size(keys) > 0;
}

static bool check_targets(const struct rollout *rollout)
{
    const struct project *project = rollout->inputs->project;
    size_t index;
    json_t *target;
    json_array_foreach (rollout->deployment.options.targets, index, target) {
        json_auto_t *alone = json_pack("[O]", target);
        bool is_known = false;
        for (size_t i = 0; !is_known && i < project_stack_count(project); i++)
            is_known = has_any_target(project_stack(project, i), alone);
        if (!is_known)
            return invocation_refuse(rollout->services->invocation, ERROR_INVALID,
                                     "stackctl graph lists the nodes; one that has left the files "
                                     "goes only with a whole apply",
                                     "--target: there is no node \"%s\"",
                                     json_string_value(target));
    }
    return true;
}

bool rollout_add_inputs(struct rollout *rollout, enum access access)
{
    struct services *services = rollout->services;
    const struct project *project = rollout->inputs->project;
    if (!inputs_expect_stacks(rollout->inputs, services->invocation) ||
        !policies_add(&services->policies, services->invocation, project_policies(project)) ||
        !check_targets(rollout))
        return false;
    const struct arguments *arguments = &services->invocation->arguments;
    const json_t *targets = rollout->deployment.options.targets;
    if (targets && arguments_has(arguments, FLAG_FROM_CLOUDFORMATION))
        return invocation_refuse(services->invocation, ERROR_INVALID, "leave out --target",
                                 "a CloudFormation stack can only be taken over whole");

    for (size_t i = 0; i < project_stack_count(project); i++) {
        const struct stack *stack = project_stack(project, i);
        if (targets && !has_any_target(stack, targets))
            continue;
        bool is_revertible = recovery_is_asked_for(arguments, stack);
        if (targets && is_revertible)
            return invocation_refuse(services->invocation, ERROR_INVALID, "add --on-failure stop",
                                     "a partial apply cannot be rolled back, as that would change "
                                     "nodes that are no targets");
        struct session *session = services_open(services, stack->name, access);
        if (!session)
            return false;
        deployment_add(&rollout->deployment, stack, session);
        rollout->deployment.stacks[rollout->deployment.plan.count - 1].is_revertible =
            is_revertible;
    }
    renames_notice(services, rollout->inputs, &rollout->deployment);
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

static bool prepare_recoveries(struct rollout *rollout)
{
    const struct deployment *deployment = &rollout->deployment;
    rollout->recoveries = memory_allocate(deployment->plan.count + 1, sizeof(struct recovery));
    for (size_t i = 0; i < deployment->plan.count; i++) {
        if (!deployment->stacks[i].is_revertible || !deployment->plan.stacks[i]->writes)
            continue;
        json_auto_t *snapshot = take_snapshot(rollout, i);
        if (!recovery_prepare(&rollout->recoveries[i], rollout->services, rollout->inputs,
                              &deployment->stacks[i], snapshot,
                              json_array_get(rollout->reports, i)))
            return false;
    }
    return true;
}

bool rollout_plan(struct rollout *rollout)
{
    bool ok = deployment_plan(&rollout->deployment);
    if (json_array_size(rollout->reports) < rollout->deployment.plan.count)
        return false;
    json_auto_t *retained = already_retained(rollout);
    return named_nodes_check(rollout->services->invocation, rollout->reports, retained) && ok &&
           prepare_recoveries(rollout);
}

static void show_outcome(const struct rollout *rollout, const char *verb, const json_t *report,
                         int64_t elapsed_ms)
{
    struct page *page = &rollout->services->invocation->out;
    bool ok = value_is_true(report, "ok");
    if (!ok || report_count_writes(report) > 0) {
        json_auto_t *reports = json_pack("[O]", report);
        AUTO_FREE char *totals = reports_done_totals(reports);
        AUTO_FREE char *elapsed = duration_text(elapsed_ms);
        page_end_line(page);
        page_line(page, ok ? STYLE_GREEN : STYLE_RED, "%s %s %s %s%s%s.", ok ? verb : "Stopped",
                  value_text(report, "name"), ok ? "in" : "after", elapsed, *totals ? ": " : "",
                  totals);
    }
    if (ok && value_is_true(report, "partial") && report_count_writes(report) > 0)
        page_line(page, STYLE_YELLOW, "This was partial. Apply without --target to do the rest.");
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

static void roll_back(struct rollout *rollout, size_t index)
{
    struct invocation *invocation = rollout->services->invocation;
    const struct recovery *recovery = &rollout->recoveries[index];
    json_t *failed = json_array_get(rollout->reports, index);
    const char *name = value_text(failed, "name");
    page_end_line(&invocation->out);
    page_line(&invocation->out, STYLE_YELLOW, "Rolling %s back to revision %lld.", name,
              recovery->revision);
    json_auto_t *facts =
        json_pack("{sI, sO*}", "rollbackOf",
                  revision_number(revision_newest(rollout->deployment.stacks[index].session)),
                  "failure", json_at(invocation->errors, "[0].message"));
    deployment_turn_back(&rollout->deployment, index, recovery->stack, recovery->snapshot, facts);
    int64_t started_ms = clock_steady_ms();
    bool has_run = deployment_roll_back(&rollout->deployment, index) == DEPLOYMENT_APPLIED;
    if (!json_object_get(failed, "rollback"))
        json_put(failed, "rollback", report_to_json(rollout->deployment.plan.stacks[index]));
    json_t *report = json_object_get(failed, "rollback");
    json_put(report, "revision", json_integer(recovery->revision));
    if (has_run)
        show_outcome(rollout, "Rolled back", report, clock_steady_ms() - started_ms);
    if (has_run && take_problems(rollout, report))
        invocation_warn(invocation, "%s is back at revision %lld", name, recovery->revision);
    else
        invocation_add_refusal(invocation, ERROR_FAILED,
                               "mend the cause; then apply again, or go on with stackctl rollback",
                               "%s could not be rolled back whole", name);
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
    show_outcome(rollout, rollout->deployment.stacks[index].stack ? "Applied" : "Deleted", report,
                 clock_steady_ms() - started_ms);
    if (rollout->recoveries[index].stack && !*interrupt_flag() &&
        deployment_needs_rollback(&rollout->deployment, index, end))
        roll_back(rollout, index);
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

bool rollout_show(struct rollout *rollout)
{
    bool ok = rollout_plan(rollout);
    rollout_show_plan(rollout);
    return ok;
}

bool rollout_run(struct rollout *rollout)
{
    if (rollout_plan(rollout))
        return rollout_carry_out(rollout, NULL);
    rollout_show_plan(rollout);
    return false;
}
