/* "No cluster is configured" ends a whole run, and so names no node. Someone who meant to use only
 * AWS has to be told which nodes need one, and why. */
#pragma once
#include "cli/services.h"

/* Adds them to that error, if the session's report has it. They are the stack's, which may be NULL,
 * or else those that have records. */
void cluster_users_name(json_t *report, const struct services *services,
                        const struct session *session, const struct stack *stack);

/* The place of a change has only a cluster's id. Adds the context and server that people know. */
void cluster_name_in(json_t *report, const struct services *services);
