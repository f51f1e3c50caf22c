#include "controller/stack/outcome.h"

#include "base/json.h"
#include "base/text.h"
#include "controller/conditions.h"

static const struct {
    const char *state;
    const char *reason;
} states[] = {
    [STACK_READY] = {"ACTIVE", "AllResourcesReady"},
    [STACK_WORKING] = {"IN_PROGRESS", "NotReady"},
    [STACK_WAITING] = {"IN_PROGRESS", "NotReady"},
    [STACK_TERMINATING] = {"IN_PROGRESS", "ResourceDeleting"},
    [STACK_UNAPPROVED] = {"IN_PROGRESS", "AwaitingApproval"},
    [STACK_SUSPENDED] = {"IN_PROGRESS", "ReconciliationSuspended"},
    [STACK_UNRESOLVED] = {"ERROR", "ResolutionFailed"},
    [STACK_FAILED] = {"ERROR", "Failed"},
    [STACK_ROLLING_BACK] = {"ERROR", "RollingBack"},
    [STACK_ROLLED_BACK] = {"ERROR", "RolledBack"},
};

void outcome_release(struct outcome *outcome)
{
    buffer_release(&outcome->message);
}

const char *outcome_state(const struct outcome *outcome)
{
    return states[outcome->state].state;
}

const char *outcome_reason(const struct outcome *outcome)
{
    return states[outcome->state].reason;
}

void outcome_from_errors(struct outcome *outcome, enum stack_state state, const json_t *errors)
{
    outcome->state = state;
    buffer_truncate(&outcome->message, 0);
    describe_errors(&outcome->message, errors);
}

void outcome_from_error(struct outcome *outcome, const struct error *err)
{
    json_auto_t *errors = json_pack("[o]", error_to_json(err));
    bool is_passing =
        err->kind == ERROR_LOCKED || err->kind == ERROR_BUSY || err->kind == ERROR_CONFLICT;
    outcome_from_errors(outcome, is_passing ? STACK_WAITING : STACK_FAILED, errors);
}

static void describe_waits(struct buffer *out, const struct report *report)
{
    json_auto_t *waits = json_array();
    for (size_t i = 0; i < report->change_count; i++) {
        const struct change *change = report->changes[i];
        if (change->state == CHANGE_WAITING)
            json_array_append_new(waits, json_pack("{s:s, s:s}", "node", change->node, "message",
                                                   change->waiting_for ?: "not ready"));
    }
    buffer_add_text(out, json_array_size(waits) ? "waiting for " : "in progress");
    describe_errors(out, waits);
}

void outcome_from_report(struct outcome *outcome, const struct report *report)
{
    outcome->report = report;
    outcome_from_errors(outcome, STACK_FAILED, report->errors);
    if (json_array_size(report->errors) || report->state == RUN_FAILED)
        return;
    outcome->state = report_is_ok(report) ? STACK_READY : STACK_WAITING;
    if (!report_is_ok(report))
        describe_waits(&outcome->message, report);
}

void outcome_as_kro(struct outcome *outcome)
{
    const struct report *report = outcome->report;
    if (!report || outcome->state != STACK_WAITING)
        return;
    bool is_unresolved = false;
    AUTO_FREE char *own = buffer_take(&outcome->message);
    for (size_t i = 0; i < report->change_count; i++) {
        const struct change *change = report->changes[i];
        is_unresolved |= change->state == CHANGE_BLOCKED;
        if (change->is_terminating && change->state == CHANGE_WAITING && change->id) {
            outcome->state = STACK_TERMINATING;
            buffer_printf(&outcome->message, "resource \"%s\" of node %s is being deleted",
                          change->id, change->node);
            return;
        }
    }
    buffer_printf(&outcome->message, "%s%s", is_unresolved ? "some nodes are unresolved: " : "",
                  own);
}
