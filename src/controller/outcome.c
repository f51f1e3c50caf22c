#include "controller/outcome.h"

#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "controller/conditions.h"

static const struct {
    const char *state;
    const char *reason;
} states[] = {
    [STACK_READY] = {"ACTIVE", "AllResourcesReady"},
    [STACK_WORKING] = {"IN_PROGRESS", "NotReady"},
    [STACK_WAITING] = {"IN_PROGRESS", "NotReady"},
    [STACK_UNAPPROVED] = {"IN_PROGRESS", "AwaitingApproval"},
    [STACK_SUSPENDED] = {"IN_PROGRESS", "ReconciliationSuspended"},
    [STACK_UNRESOLVED] = {"ERROR", "ResolutionFailed"},
    [STACK_FAILED] = {"ERROR", "Failed"},
};

void outcome_release(struct outcome *outcome)
{
    buffer_release(&outcome->message);
    json_decref(outcome->report);
}

const char *outcome_state(const struct outcome *outcome)
{
    return states[outcome->state].state;
}

const char *outcome_reason(const struct outcome *outcome)
{
    return states[outcome->state].reason;
}

bool change_is_write(const json_t *change)
{
    return !text_is_one_of(json_text_at(change, "action"), "none read skip");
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
    bool is_passing = err->kind == ERROR_LOCKED || err->kind == ERROR_BUSY;
    outcome_from_errors(outcome, is_passing ? STACK_WAITING : STACK_FAILED, errors);
}

static void describe_waits(struct buffer *out, const json_t *changes)
{
    json_auto_t *waits = json_array();
    size_t index;
    json_t *change;
    json_array_foreach (changes, index, change)
        if (text_equal(json_text_at(change, "state"), "waiting"))
            json_array_append_new(
                waits, json_pack("{s:O, s:s}", "node", json_at(change, "node"), "message",
                                 json_text_at(change, "waitingFor") ?: "not ready"));
    buffer_add_text(out, json_array_size(waits) ? "waiting for " : "in progress");
    describe_errors(out, waits);
}

void outcome_from_report(struct outcome *outcome, json_t *report)
{
    json_decref(outcome->report);
    outcome->report = report;
    const json_t *errors = json_object_get(report, "errors");
    const char *state = json_text_at(report, "state");
    outcome_from_errors(outcome, STACK_FAILED, errors);
    if (json_array_size(errors) || text_equal(state, "failed"))
        return;

    outcome->state = STACK_READY;
    if (!text_is_one_of(state, "planned converged deleted")) {
        outcome->state = STACK_WAITING;
        describe_waits(&outcome->message, json_object_get(report, "changes"));
    }
}
