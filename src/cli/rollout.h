/* Several stacks, all planned before any is written, and then applied or deleted in order.
 * These functions record their errors in the invocation. */
#pragma once
#include "cli/inputs.h"
#include "cli/services.h"

struct step {
    const struct stack *stack; /* NULL to delete the session's stack */
    struct session *session;
};

/* Owns its sessions and JSON values; the rest is borrowed. */
struct rollout {
    struct services *services;
    const struct inputs *inputs; /* NULL when deleting */
    struct run_options options;
    struct step *steps;
    size_t step_count;
    json_t *reports; /* the latest for each step; also the `stacks` of the JSON result */
    json_t *outputs; /* for options.planned_outputs */
    bool is_saved;   /* a saved plan: nothing else may be done, even with consent */
};

#define AUTO_ROLLOUT CLEANUP(rollout_release) struct rollout

/* Takes its options from the flags. */
struct rollout rollout_start(struct services *services, const struct inputs *inputs);
void rollout_release(struct rollout *rollout);

/* Takes the session. */
void rollout_add(struct rollout *rollout, const struct stack *stack, struct session *session);
/* Adds every stack of the inputs, and the policies among them. */
bool rollout_add_inputs(struct rollout *rollout, enum access access) MUST_CHECK;

bool rollout_plan(struct rollout *rollout) MUST_CHECK;

void rollout_show_plan(struct rollout *rollout);
/* Asks, unless there is nothing to change, and then does what was planned. */
bool rollout_carry_out(struct rollout *rollout) MUST_CHECK;

/* All three. */
bool rollout_run(struct rollout *rollout) MUST_CHECK;
