/* Which records a node's object depends on, and so must go before. */
#pragma once
#include "engine/run/node.h"

/* Exactly those that the manifest leads to, unless the node still awaits its peers. */
void dependencies_set(struct node_task *node, struct record *record);
/* Until it is known to have left the old ones, an object has its old dependencies too. */
void dependencies_widen(struct node_task *node, struct record *record);
/* An object that was there before may use any generation of the nodes that it depends on. */
void dependencies_assume_any(struct node_task *node, struct record *record);

/* Sets the node's `tokens`: its own record, or else those that it depends on itself. */
void dependencies_publish(struct node_task *node);
