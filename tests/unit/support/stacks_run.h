/* One run of several stacks together, and what the world may then hold their writes to. */
#pragma once

#include "tests/unit/support/layout.h"

struct stacks {
    struct world world;
    struct layout layout;
};

struct stacks_attempt {
    int order[ACTOR_COUNT]; /* the stacks that are given */
    int count;
    bool is_delete;
    bool adopts;
    bool never_waits;
};

enum stacks_end {
    STACKS_DONE,
    STACKS_REFUSED, /* by a rule, before any write */
    STACKS_FAILED,
};

enum stacks_end stacks_run(struct stacks *stacks, const struct stacks_attempt *attempt);
/* The object that the plot's stack last gave as its output, or NULL. */
struct thing *stacks_thing_of(const struct stacks *stacks, int plot);
