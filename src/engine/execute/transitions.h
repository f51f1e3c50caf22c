/* What a node's steps do to the records, which is the same in a plan and in an apply. */
#pragma once
#include "engine/observe/observe.h"

/* A new record for the node, owned by the state. */
struct record *transition_new_record(struct node_task *node, enum record_status status) NEVER_NULL;
/* Makes it the node's current record, and the one that was current superseded. */
void transition_promote(struct node_task *node, const struct observed *observed,
                        struct record *record);

/* The record that the candidate is claimed under: its own, or a new intent. *marks, which the
 * caller owns, are those that the object is to get. */
struct record *transition_begin_claim(struct node_task *node, const struct observed *observed,
                                      json_t **marks) NEVER_NULL;
void transition_end_claim(struct node_task *node, const struct observed *observed,
                          struct record *record, const json_t *marks);
/* Records the older objects that a search has found as superseded. */
void transition_take_older(struct node_task *node, const struct observed *observed);

/* Takes in what a read has shown of the current object. Fails if that turns out to be another's. */
bool transition_observed(struct node_task *node, struct current *current, struct error *err)
    MUST_CHECK;
/* The current object is as the manifest says. */
void transition_confirm(struct node_task *node, const struct observed *observed);
/* The node only reads; gives the object that dependents are to see, or NULL if none is known. */
const struct object *transition_read(struct node_task *node, const struct observed *observed);
/* Another holder has the node's object; gives the object that dependents are to see. */
const struct object *transition_release(struct node_task *node, const struct observed *observed)
    NEVER_NULL;

/* The annotation's value will take nothing in a later run. */
void transition_use_up_take_over(struct node_task *node);
void transition_take_policies(struct node_task *node);
bool transition_has_gone_first(const struct node_task *node);
json_t *transition_marks(const struct node_task *node, const struct record *record) NEVER_NULL;
/* For KIND_REWRITES_VALUES: records the forms in which the service has given the values back. */
void transition_accept_read_back(struct node_task *node, const struct current *current);
/* The stack has converged, so no rollback may undo what has been done. */
void transition_accept(struct state *state);
