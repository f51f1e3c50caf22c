/* A plan in a file: its inputs without their secrets, its options and policies, and the reports
 * with their digests. Applying it plans again from those, and goes on only if every digest is the
 * same. These functions record their errors in the invocation. */
#pragma once
#include "cli/workflow.h"

bool saved_plan_write(const struct workflow *workflow, const char *path) MUST_CHECK;
bool saved_plan_apply(struct invocation *invocation, const char *path) MUST_CHECK;
/* Says how to apply it, if --out was given. */
void saved_plan_announce(struct invocation *invocation);
/* The caller owns *ret. */
bool saved_plan_read(struct invocation *invocation, const char *path, json_t **ret) MUST_CHECK;
