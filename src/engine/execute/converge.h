/* The rounds by which one node converges: observe, decide, and hand the step to the executor. */
#pragma once
#include "engine/run/node.h"

struct node_task *node_task_new(struct walk *walk, struct item *item) NEVER_NULL;
/* Ends an attempt whose object needs no more writing: waits until it is ready, and lets the node's
 * dependents come. `object` may be NULL. */
bool node_conclude(struct node_task *node, const struct object *object, bool is_provisional,
                   struct error *err) MUST_CHECK;
/* The same for an item that is the same object as an earlier one, once that is done. */
bool node_follow_twin(struct node_task *node, struct error *err) MUST_CHECK;
