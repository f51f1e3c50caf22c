/* The forward walk over a stack, as a whole. */
#pragma once
#include "engine/job.h"

#define AUTO_WALK CLEANUP(walk_release) struct walk

void walk_init(struct walk *walk, struct run *run, const struct stack *stack);
void walk_release(struct walk *walk);

/* Runs every job that can be reached. */
void walk_stack(struct walk *walk);

/* The records that can go now: those of removed nodes, and those that a ready node has left behind.
 * The caller releases the list. */
struct record_list walk_leftovers(struct walk *walk);
