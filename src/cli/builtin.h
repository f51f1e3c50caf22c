/* The definitions of stacks/, which are part of the binary. */
#pragma once
#include "graph/project.h"

/* They live as long as the process. Not for several threads at once. */
const struct fallback *builtin_definitions(size_t *count);
