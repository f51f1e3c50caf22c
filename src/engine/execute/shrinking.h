/* The part of an update that has to wait for deletes, as when a VPC loses the range of a subnet
 * that is leaving. See FIELD_SHRINKS_LAST. */
#pragma once

#include "engine/decide/node.h"
#include "engine/run/node.h"

/* After an update that failed with `err`. True if the node now aims to keep what the service would
 * not take from its object. */
bool shrinking_defer(struct node_task *node, const struct current *current,
                     const struct error *err);
/* After the removals: runs those nodes again, with their whole manifests. */
void shrinking_finish(struct walk *walk);
