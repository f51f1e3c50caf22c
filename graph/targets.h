/* The part of a stack that a run with targets covers: those nodes, and all that they depend on. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "base/memory.h"

struct stack;

/* {key: true}, which the caller owns; empty if no target names a node. A key stands for all that
 * is within it. `aws` is as for an expansion. */
json_t *stack_targeted_keys(const struct stack *stack, const json_t *aws, const json_t *targets)
    NEVER_NULL;
/* Whether the key is within one of those, or one of those within it. */
bool targeted_keys_touch(const json_t *keys, const char *key);
