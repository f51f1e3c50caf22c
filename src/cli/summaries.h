/* What the store alone tells of stacks, as session_summary() gives it. These record their errors in
 * the invocation. */
#pragma once
#include "cli/services.h"

/* The caller owns it. An error, and NULL, if the stack has been deleted or moved. */
json_t *stack_summary_if_applied(struct services *services, const struct session *session);

/* The summary of each selected stack, deleted ones too, which the caller owns. A stack that cannot
 * be read is an error, and does not hide the others. */
json_t *stack_summaries_selected(struct services *services);
