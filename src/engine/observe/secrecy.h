/* Which of a node's values are secret, before and after its driver has had them in the clear. */
#pragma once
#include "engine/run/node.h"

/* Starts the node's `secret_texts` from its manifest. */
void secrecy_begin(struct node_task *node);
/* Sets its `secret_paths` by finding the secrets again in the driver's normal form. */
void secrecy_track(struct node_task *node);

/* Where a manifest or a view of the node's object is secret. The caller owns the result. */
json_t *secrecy_paths(const struct node_task *node, const json_t *value) NEVER_NULL;
/* Its desired fields with hashes for secrets, as a record keeps them. The caller owns the result.
 */
json_t *secrecy_conceal(struct node_task *node) NEVER_NULL;
