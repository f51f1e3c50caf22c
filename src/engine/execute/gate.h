/* The gate that every write passes. A write is sent only if the approved plan showed it, no policy
 * denies it, no earlier refusal of it still stands, and what the run knows has been stored. */
#pragma once
#include "engine/decide/node.h"
#include "engine/execute/removal.h"
#include "engine/run/node.h"

/* Ends the task unless the step is approved and may be tried now. */
bool gate_check_step(struct task *task, const struct step *step, struct error *err) MUST_CHECK;

/* That, and then the policies. In a dry run only the policies. */
bool gate_check_node(struct node_task *node, const struct observed *observed,
                     const struct decision *decision, struct error *err) MUST_CHECK;
/* The same, and also refuses to delete what is protected, or data that is guarded. */
bool gate_check_removal(struct removal_task *removal, struct error *err) MUST_CHECK;

/* Only the policies, for a change that needs no manifest. */
bool gate_check_record(struct task *task, const struct record *record, struct error *err)
    MUST_CHECK;
/* The last thing before a driver's write: commits, and tells the front end that work has begun. */
bool gate_open(struct task *task, struct error *err) MUST_CHECK;

/* The only way to a driver's `destroy`. `object` has just been read, and is ours. */
bool gate_delete(struct removal_task *removal, const struct object *object, struct error *err)
    MUST_CHECK;
