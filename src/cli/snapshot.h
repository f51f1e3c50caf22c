/* All that is needed to compile a project again but its secrets, for saved plans and revisions:
 * {naming, documents, secrets}. The caller owns what is returned. */
#pragma once
#include "cli/inputs.h"

json_t *snapshot_of_inputs(const struct inputs *inputs) NEVER_NULL;

/* A project's snapshot without the documents of its other stacks. */
json_t *snapshot_of_stack(const json_t *snapshot, const struct project *project,
                          const struct stack *stack) NEVER_NULL;
