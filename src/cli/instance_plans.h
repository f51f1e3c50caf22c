/* `plan --instances`. */
#pragma once
#include "cli/invocation.h"

/* Plans the live instances of each definition in the input, and shows those with like changes as
 * one. The result's `stacks` has one plan of each such group, which names them all in `instances`.
 */
bool plan_instances(struct invocation *invocation) MUST_CHECK;
