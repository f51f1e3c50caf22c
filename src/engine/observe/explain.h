/* What a reviewer needs beyond a change's fields: a new object's values, where unknowns come from,
 * and how access widens. These do nothing unless a plan or a policy is going to read it. */
#pragma once

#include "engine/decide/node.h"
#include "engine/run/node.h"

/* Once the change has the comparison's fields. `record` may be NULL. */
void node_explain_update(struct node_task *node, const struct comparison *comparison,
                         const struct record *record, const struct object *object);
/* `replaced` may be NULL, or have no object. */
void node_explain_creation(struct node_task *node, const struct current *replaced);
/* For a record whose object is to be deleted. */
void task_explain_deletion(struct task *task, const struct record *record);

/* The change's `access` as a policy rule sees it, which the caller owns. What secrets hide from the
 * plan is in it, as a secret. */
json_t *node_access_for_rules(const struct node_task *node, const struct object *object) NEVER_NULL;
