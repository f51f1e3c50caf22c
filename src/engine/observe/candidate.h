/* An object that a search has found: who holds it, and whether it could be the node's. */
#pragma once
#include "engine/observe/observe.h"

enum fit { FIT_NEEDED, FIT_NOT_NEEDED };

/* Takes the object, and makes it the node's candidate unless it would have to be replaced and `fit`
 * is needed. An earlier object of the node's own always has to fit. */
bool candidate_consider(struct node_task *node, struct observed *observed, struct object *found,
                        enum fit fit, struct error *err) MUST_CHECK;

/* Whether the record is of the node's kind, place and driver. */
bool candidate_could_be(const struct node_task *node, const struct record *record);
/* NULL if the state has none of this very object. */
struct record *candidate_record_of(const struct node_task *node, const struct object *object);
/* Puts what the node has come upon into its change, for the other stacks of the run to see. */
void candidate_report(struct node_task *node, const struct candidate *candidate);
/* After that. The stack of this run that gives the candidate up, or NULL. Borrowed. */
const char *candidate_origin(const struct node_task *node, const struct candidate *candidate);
