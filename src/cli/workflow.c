#include "cli/workflow.h"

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

static bool take_problems(const struct workflow *workflow, const json_t *report)
{
    return report_take_problems(workflow->services->invocation, report,
                                workflow->inputs ? workflow->inputs->project : NULL);
}

static void workflow_show_plan(struct workflow *workflow)
{
    report_write_plan(workflow->services->invocation, workflow->reports);
}

static void on_planning(void *context)
{
    page_show_busy("Planning...");
}

static void on_planned(void *context, size_t index, bool is_again)
{
    struct workflow *workflow = context;
    struct invocation *invocation = workflow->services->invocation;
    const struct deployed_stack *deployed = &workflow->deployment.stacks[index];
    page_show_busy(NULL);
    json_auto_t *plan = report_to_json(workflow->deployment.plan.stacks[index]);
    cluster_users_name(plan, workflow->services, deployed->session, deployed->stack);
    report_add_template_facts(plan, deployed->stack);
    cluster_name_in(plan, workflow->services);
    take_problems(workflow, plan);
    if (!is_again) {
        json_array_append(workflow->reports, plan);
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
    struct workflow *workflow = context;
    if (plan == &workflow->deployment.plan) {
        workflow_show_plan(workflow);
        return prompt_approve(workflow->services->invocation, workflow->reports);
    }
    json_auto_t *plans = json_pack("[o]", report_to_json(plan->stacks[0]));
    return prompt_approve(workflow->services->invocation, plans);
}

static bool on_applying(void *context, size_t index)
{
    struct workflow *workflow = context;
    const struct deployed_stack *deployed = &workflow->deployment.stacks[index];
    json_auto_t *plan = deployed->result || deployed->snapshot
                            ? report_to_json(workflow->deployment.plan.stacks[index])
                            : json_share(json_array_get(workflow->reports, index));
    workflow->services->progress = progress_start(plan);
    return true;
}

static void on_applied(void *context, size_t index)
{
    struct workflow *workflow = context;
    progress_stop(TAKE(workflow->services->progress));
    const struct deployed_stack *deployed = &workflow->deployment.stacks[index];
    json_t *report = report_to_json(deployed->result);
    report_add_template_facts(report, deployed->stack);
    cluster_name_in(report, workflow->services);
    if (deployed->snapshot)
        json_object_set_new(json_array_get(workflow->reports, index), "rollback", report);
    else
        json_array_set_new(workflow->reports, index, report);
}

static json_t *take_snapshot(void *context, size_t index)
{
    struct workflow *workflow = context;
    workflow->snapshot = workflow->snapshot ?: snapshot_of_inputs(workflow->inputs);
    return snapshot_of_stack(workflow->snapshot, workflow->inputs->project,
                             workflow->deployment.stacks[index].stack);
}

static char *summarise(const struct report *result)
{
    json_auto_t *reports = json_pack("[o]", report_to_json(result));
    return reports_done_totals(reports);
}

void workflow_start(struct workflow *workflow, struct services *services,
                    const struct inputs *inputs)
{
    static const struct front_end front_end = {on_planning, on_planned,    confirm,  on_applying,
                                               on_applied,  take_snapshot, summarise};
    *workflow = (struct workflow){
        .services = services,
        .inputs = inputs,
        .deployment = {.front_end = &front_end,
                       .context = workflow,
                       .options = services_run_options(services)},
        .reports = json_incref(invocation_list(services->invocation, "stacks")),
        .actor = current_actor(),
    };
    workflow->deployment.actor = workflow->actor;
    workflow->deployment.options.wants_digest =
        !invocation_wants(services->invocation, "text") ||
        arguments_has(&services->invocation->arguments, FLAG_OUT);
}

void workflow_release(struct workflow *workflow)
{
    for (size_t i = 0; workflow->recoveries && i < workflow->deployment.plan.count; i++)
        recovery_release(&workflow->recoveries[i]);
    free(workflow->recoveries);
    deployment_release(&workflow->deployment);
    json_decref(workflow->reports);
    json_decref(workflow->snapshot);
    free(workflow->actor);
}

static bool has_any_target(const struct stack *stack, const json_t *targets)
{
    json_auto_t *keys = stack_targeted_keys(stack, NULL, targets);
    return json_object_size(keys) > 0;
}

static bool check_targets(const struct workflow *workflow)
{
    const struct project *project = workflow->inputs->project;
    size_t index;
    json_t *target;
    json_array_foreach (workflow->deployment.options.targets, index, target) {
        json_auto_t *alone = json_pack("[O]", target);
        bool is_known = false;
        for (size_t i = 0; !is_known && i < project_stack_count(project); i++)
            is_known = has_any_target(project_stack(project, i), alone);
        if (!is_known)
            return invocation_refuse(workflow->services->invocation, ERROR_INVALID,
                                     "stackctl graph lists the nodes; one that has left the files "
                                     "goes only with a whole apply",
                                     "--target: there is no node \"%s\"",
                                     json_string_value(target));
    }
    return true;
}

bool workflow_add_inputs(struct workflow *workflow, enum access access)
{
    struct services *services = workflow->services;
    const struct project *project = workflow->inputs->project;
    if (!inputs_expect_stacks(workflow->inputs, services->invocation) ||
        !policies_add(&services->policies, services->invocation, project_policies(project)) ||
        !check_targets(workflow))
        return false;
    const struct arguments *arguments = &services->invocation->arguments;
    const json_t *targets = workflow->deployment.options.targets;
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
        deployment_add(&workflow->deployment, stack, session);
        workflow->deployment.stacks[workflow->deployment.plan.count - 1].is_revertible =
            is_revertible;
    }
    renames_notice(services, workflow->inputs, &workflow->deployment);
    return true;
}

static json_t *already_retained(const struct workflow *workflow)
{
    json_t *retained = json_array();
    for (size_t i = 0; workflow->deployment.options.retain && i < workflow->deployment.plan.count;
         i++) {
        json_auto_t *summary = session_summary(workflow->deployment.stacks[i].session);
        json_array_extend(retained, json_object_get(summary, "retained"));
    }
    return retained;
}

static bool prepare_recoveries(struct workflow *workflow)
{
    const struct deployment *deployment = &workflow->deployment;
    workflow->recoveries = memory_allocate(deployment->plan.count + 1, sizeof(struct recovery));
    for (size_t i = 0; i < deployment->plan.count; i++) {
        if (!deployment->stacks[i].is_revertible || !deployment->plan.stacks[i]->writes)
            continue;
        json_auto_t *snapshot = take_snapshot(workflow, i);
        if (!recovery_prepare(&workflow->recoveries[i], workflow->services, workflow->inputs,
                              &deployment->stacks[i], snapshot,
                              json_array_get(workflow->reports, i)))
            return false;
    }
    return true;
}

bool workflow_plan(struct workflow *workflow)
{
    bool ok = deployment_plan(&workflow->deployment);
    if (json_array_size(workflow->reports) < workflow->deployment.plan.count)
        return false;
    json_auto_t *retained = already_retained(workflow);
    return named_nodes_check(workflow->services->invocation, workflow->reports, retained) && ok &&
           prepare_recoveries(workflow);
}

static void show_outcome(const struct workflow *workflow, const char *verb, const json_t *report,
                         int64_t elapsed_ms)
{
    struct page *page = &workflow->services->invocation->out;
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
        report_write_outputs(
            page, workflow->deployment.plan.count > 1 ? value_text(report, "name") : NULL,
            json_object_get(report, "outputs"));
}

/* Progress names only nodes, which several stacks may share. */
static void announce(const struct workflow *workflow, const json_t *plan)
{
    if (report_count_writes(plan) == 0)
        return;
    AUTO_PAGE page = page_for(STDERR_FILENO);
    if (page.is_terminal)
        page_end_line(&page);
    if (workflow->deployment.plan.count > 1)
        page_line(&page, STYLE_BOLD, "%s", value_text(plan, "name"));
    page_flush(&page);
}

static void roll_back(struct workflow *workflow, size_t index)
{
    struct invocation *invocation = workflow->services->invocation;
    const struct recovery *recovery = &workflow->recoveries[index];
    json_t *failed = json_array_get(workflow->reports, index);
    const char *name = value_text(failed, "name");
    page_end_line(&invocation->out);
    page_line(&invocation->out, STYLE_YELLOW, "Rolling %s back to revision %lld.", name,
              recovery->revision);
    json_auto_t *facts =
        json_pack("{sI, sO*}", "rollbackOf",
                  revision_number(revision_newest(workflow->deployment.stacks[index].session)),
                  "failure", json_at(invocation->errors, "[0].message"));
    deployment_turn_back(&workflow->deployment, index, recovery->stack, recovery->snapshot, facts);
    int64_t started_ms = clock_steady_ms();
    bool has_run = deployment_roll_back(&workflow->deployment, index) == DEPLOYMENT_APPLIED;
    if (!json_object_get(failed, "rollback"))
        json_put(failed, "rollback", report_to_json(workflow->deployment.plan.stacks[index]));
    json_t *report = json_object_get(failed, "rollback");
    json_put(report, "revision", json_integer(recovery->revision));
    if (has_run)
        show_outcome(workflow, "Rolled back", report, clock_steady_ms() - started_ms);
    if (has_run && take_problems(workflow, report))
        invocation_warn(invocation, "%s is back at revision %lld", name, recovery->revision);
    else
        invocation_add_refusal(invocation, ERROR_FAILED,
                               "fix the cause; then apply again, or go on with stackctl rollback",
                               "%s could not be rolled back whole", name);
}

static bool carry_out_stack(struct workflow *workflow, size_t index)
{
    struct invocation *invocation = workflow->services->invocation;
    announce(workflow, json_array_get(workflow->reports, index));
    int64_t started_ms = clock_steady_ms();
    enum deployment_end end = deployment_apply(&workflow->deployment, index);
    const json_t *report = json_array_get(workflow->reports, index);
    if (end == DEPLOYMENT_UNAPPROVED || end == DEPLOYMENT_UNSETTLED)
        invocation_add_refusal(
            invocation, ERROR_REFUSED, "what was done is recorded; plan again to see the rest",
            "%s needs changes that the %s did not show", value_text(report, "name"),
            end == DEPLOYMENT_UNAPPROVED ? "saved plan" : "plan");
    bool ok = !value_is(report, "state", "replan") && take_problems(workflow, report);
    show_outcome(workflow, workflow->deployment.stacks[index].stack ? "Applied" : "Deleted", report,
                 clock_steady_ms() - started_ms);
    if (workflow->recoveries[index].stack && !*interrupt_flag() &&
        deployment_needs_rollback(&workflow->deployment, index, end))
        roll_back(workflow, index);
    invocation_flush(invocation);
    return ok;
}

bool workflow_carry_out(struct workflow *workflow, const char *saved)
{
    struct invocation *invocation = workflow->services->invocation;
    /* A saved plan cannot be followed by another, so what it left open has to go ahead. */
    workflow->deployment.needs_digest = workflow->deployment.covers_unknown = saved;
    const struct report *stale;
    if (!deployment_approve(&workflow->deployment, &stale))
        return stale &&
               invocation_refuse(
                   invocation, ERROR_CONFLICT,
                   "nothing was written; make a new plan, and review that",
                   "%s is stale: the state or the objects of %s have changed since it was saved",
                   saved, stale->name);

    for (size_t i = 0; i < workflow->deployment.plan.count; i++) {
        if (*interrupt_flag())
            return invocation_refuse(invocation, ERROR_CANCELLED,
                                     "run the same command again to go on", "interrupted");
        if (carry_out_stack(workflow, i))
            continue;
        size_t left = workflow->deployment.plan.count - i - 1;
        if (left > 0)
            invocation_warn(invocation, "%zu later stack%s left untouched", left, plural(left));
        return false;
    }
    return true;
}

bool workflow_show(struct workflow *workflow)
{
    bool ok = workflow_plan(workflow);
    workflow_show_plan(workflow);
    return ok;
}

bool workflow_run(struct workflow *workflow)
{
    if (workflow_plan(workflow))
        return workflow_carry_out(workflow, NULL);
    workflow_show_plan(workflow);
    return false;
}
