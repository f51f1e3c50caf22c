/* The objects that leave one stack of a run and enter another, as {object_label(): {from, to}}. The
 * first stack retains such an object, and the second takes it, whichever of them goes first. */
#pragma once
#include "engine/plan/plan.h"

/* Adds those that the plans show. Returns whether there were any more, which calls for new plans.
 */
bool moves_find(json_t *moves, const struct plan *plan);

/* The name of the stack that the object goes to from `stack`, or comes from to `stack`; else NULL.
 * Borrowed from `moves`, which may be NULL. */
const char *move_destination(const json_t *moves, const char *object, const char *stack);
const char *move_origin(const json_t *moves, const char *object, const char *stack);
