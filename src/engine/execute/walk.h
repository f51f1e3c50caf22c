/* The forward walk over a stack, as a whole. */
#pragma once
#include "engine/run/node.h"

#define AUTO_WALK CLEANUP(walk_release) struct walk

/* `stack` is NULL when the stack is being deleted. */
void walk_init(struct walk *walk, struct run *run, const struct stack *stack);
void walk_release(struct walk *walk);

/* Runs every node that can be reached. */
void walk_stack(struct walk *walk);

/* Lets the node's dependents come. */
void walk_settle(struct walk *walk, struct node_task *node);

/* After that: whether every node of the stack is as it should be. */
bool walk_has_converged(struct walk *walk);
/* The records that can go now: those of removed nodes, and those that a ready node has left behind.
 * The caller releases the list. */
struct record_list walk_leftovers(struct walk *walk);
/* As a plan ends: fails each node whose replacement it has shown without consent. */
void walk_demand_consents(struct walk *walk);
