/* "No cluster is configured" ends a whole run, and so names no node. Someone who meant to use only
 * AWS has to be told which nodes need one, and why. */
#pragma once
#include "cli/services.h"

/* Adds them to that error, if the report of this stack has it. */
void cluster_users_name(json_t *report, const struct services *services, const struct stack *stack);
