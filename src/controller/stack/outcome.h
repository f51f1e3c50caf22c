/* What a pass over a stack came to. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"
#include "engine/plan/plan.h"

enum stack_state {
    STACK_READY,
    STACK_WORKING, /* on a new generation */
    STACK_WAITING,
    STACK_TERMINATING, /* waiting for an object that someone else has deleted */
    STACK_UNAPPROVED,
    STACK_SUSPENDED,
    /* These are errors. */
    STACK_UNRESOLVED, /* there is no graph to run */
    STACK_FAILED,
    STACK_ROLLING_BACK,
    STACK_ROLLED_BACK, /* its last good revision runs, not what its document says */
};

/* It owns its members. */
struct outcome {
    enum stack_state state;
    struct buffer message;       /* for any state but the first */
    const struct report *report; /* borrowed: the engine's latest; may be NULL */
};

#define AUTO_OUTCOME CLEANUP(outcome_release) struct outcome

void outcome_release(struct outcome *outcome);
/* Borrows `report`, and reads the state and the message from it. */
void outcome_from_report(struct outcome *outcome, const struct report *report);
void outcome_from_errors(struct outcome *outcome, enum stack_state state, const json_t *errors);
void outcome_from_error(struct outcome *outcome, const struct error *err);
/* Gives a wait the reason and the words that kro gives it. */
void outcome_as_kro(struct outcome *outcome);

/* As kro names them: status.state, and the reason in a condition or an event. */
const char *outcome_state(const struct outcome *outcome);
const char *outcome_reason(const struct outcome *outcome);
