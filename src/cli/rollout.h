/* A deployment as the command line shows it: plans, the question, progress and results.
 * These functions record their errors in the invocation. */
#pragma once
#include "cli/inputs.h"
#include "cli/recovery.h"
#include "cli/services.h"
#include "deploy/deployment.h"

/* Owns its members, but for the first two. It must not move once it is started. */
struct rollout {
    struct services *services;
    const struct inputs *inputs; /* NULL when deleting */
    struct deployment deployment;
    json_t *reports; /* the latest for each stack; also the `stacks` of the JSON result */
    json_t *snapshot;
    char *actor;
    struct recovery *recoveries; /* one for each stack, once they are planned */
};

#define AUTO_ROLLOUT CLEANUP(rollout_release) struct rollout

/* Takes its options from the flags. */
void rollout_start(struct rollout *rollout, struct services *services, const struct inputs *inputs);
void rollout_release(struct rollout *rollout);

/* Adds every stack of the inputs, and the policies among them. */
bool rollout_add_inputs(struct rollout *rollout, enum access access) MUST_CHECK;

bool rollout_plan(struct rollout *rollout) MUST_CHECK;
/* Shows the plan; asks, unless there is nothing to change; and does what was planned. `saved` is
 * the path of the saved plan whose digests must match, or NULL. */
bool rollout_carry_out(struct rollout *rollout, const char *saved) MUST_CHECK;

/* Plans, and only shows that. */
bool rollout_show(struct rollout *rollout) MUST_CHECK;
/* Plans, and carries that out. */
bool rollout_run(struct rollout *rollout) MUST_CHECK;
