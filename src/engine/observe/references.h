/* What a manifest names rather than computes: other objects, secrets and externalRefs. */
#pragma once
#include "engine/observe/observe.h"

/* For the driver's `prepare`, which runs without the scheduler's lock; its callbacks take that. */
struct node_resolver {
    struct resolver base;
    struct node_task *node;
};

struct node_resolver node_resolver(struct node_task *node);
