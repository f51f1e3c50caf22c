/* A fresh look at applied stacks. These record their errors in the invocation. */
#pragma once

#include "cli/invocation.h"

/* The engine's inspection of the stack that `given` names, with its `summary`, borrowed from the
 * `stacks` of the invocation's result; NULL if it could not be made at all. `views` gains the view
 * of each node. */
const json_t *inspection_run(struct invocation *invocation, const char *given, json_t *views);
/* The same for the stacks that the operands name or, with none, for every living stack within -n
 * and --scope. Calls `show` with each report as it comes. One that fails does not stop the rest. */
bool inspection_run_each(struct invocation *invocation,
                         void (*show)(struct invocation *invocation, const json_t *report))
    MUST_CHECK;
