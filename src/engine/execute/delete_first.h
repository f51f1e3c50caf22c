/* Deleting old objects before a new one is made, because they cannot exist together. */
#pragma once
#include "engine/run/node.h"

/* Starts the deletes of `obstacles` and of their dependents, as far as the plan showed them to go
 * first, and yields true once all are gone. */
bool delete_first(struct node_task *node, const struct record_list *obstacles, struct error *err)
    MUST_CHECK;
