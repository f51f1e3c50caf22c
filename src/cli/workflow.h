/* A deployment as the command line shows it: plans, the question, progress and results.
 * These functions record their errors in the invocation. */
#pragma once
#include "cli/inputs.h"
#include "cli/recovery.h"
#include "cli/services.h"
#include "deploy/deployment.h"

/* Owns its members, but for the first two. It must not move once it is started. */
struct workflow {
    struct services *services;
    const struct inputs *inputs; /* NULL when deleting */
    struct deployment deployment;
    json_t *reports; /* the latest for each stack; also the `stacks` of the JSON result */
    json_t *snapshot;
    char *actor;
    struct recovery *recoveries; /* one for each stack, once they are planned */
};

#define AUTO_WORKFLOW CLEANUP(workflow_release) struct workflow

/* Takes its options from the flags. */
void workflow_start(struct workflow *workflow, struct services *services,
                    const struct inputs *inputs);
void workflow_release(struct workflow *workflow);

/* Adds every stack of the inputs, and the policies among them. */
bool workflow_add_inputs(struct workflow *workflow, enum access access) MUST_CHECK;

bool workflow_plan(struct workflow *workflow) MUST_CHECK;
/* Shows the plan; asks, unless there is nothing to change; and does what was planned. `saved` is
 * the path of the saved plan whose digests must match, or NULL. */
bool workflow_carry_out(struct workflow *workflow, const char *saved) MUST_CHECK;

/* Plans, and only shows that. */
bool workflow_show(struct workflow *workflow) MUST_CHECK;
/* Plans, and carries that out. */
bool workflow_run(struct workflow *workflow) MUST_CHECK;
