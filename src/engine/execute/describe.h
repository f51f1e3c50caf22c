/* Putting a node's decision into its change. */
#pragma once

#include "engine/decide/node.h"
#include "engine/run/node.h"

void node_describe(struct node_task *node, const struct observed *observed,
                   const struct decision *decision);
void node_warn_of_kept_fields(const struct node_task *node, const struct decision *decision);
