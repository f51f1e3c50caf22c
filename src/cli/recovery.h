/* `--on-failure rollback`: the revision that a stack returns to, compiled before anything is
 * written. */
#pragma once

#include "cli/inputs.h"
#include "cli/services.h"
#include "deploy/deployment.h"

/* Start it as {0}. It owns its members. */
struct recovery {
    struct inputs inputs;
    const struct stack *stack; /* NULL if there is nothing to return to */
    json_t *snapshot;
    json_int_t revision;
};

/* By the flag, or else by the stack's annotation. */
bool recovery_is_asked_for(const struct arguments *arguments, const struct stack *stack);
/* `snapshot` is of what is about to be applied. Says in `plan` what a failure would do, and records
 * an error if the way back cannot be compiled. */
bool recovery_prepare(struct recovery *recovery, struct services *services,
                      const struct inputs *inputs, const struct deployed_stack *deployed,
                      const json_t *snapshot, json_t *plan) MUST_CHECK;
void recovery_release(struct recovery *recovery);
