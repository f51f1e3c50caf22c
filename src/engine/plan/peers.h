/* What each stack of a run is about to read and delete, which the store does not know yet:
 * {stack: {reads: {other stack: [object]}, deletes: {object: true}}}, by object_label(). */
#pragma once

#include "engine/plan/plan.h"

/* Of the plans that are ok. The caller owns the result. */
json_t *peers_of_plan(const struct plan *plan) NEVER_NULL;
/* Whether knowing of its peers could change any of the plans. */
bool peers_matter(const struct plan *plan);

/* Borrowed; NULL if it reads nothing of `stack`. */
const json_t *peer_reads_of(const json_t *peer, const char *stack);
/* `peers` may be NULL. */
bool peers_delete(const json_t *peers, const char *object);
