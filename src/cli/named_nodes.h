/* A misspelt node after --retain would have its object deleted, so none may pass unnoticed. */
#pragma once
#include "cli/invocation.h"

/* Records an error for each node that a flag such as --retain names and that is in
 * none of the plans. One among `retained` passes, so that a delete can be run again as it was. */
bool named_nodes_check(struct invocation *invocation, const json_t *plans, const json_t *retained)
    MUST_CHECK;
