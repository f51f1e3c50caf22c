/* What a job's steps do to the records, which is the same in a plan and in an apply. */
#pragma once
#include "engine/job.h"

/* A new record of the job's node, owned by the state. */
struct record *transition_new_record(struct job *job, enum record_status status) NEVER_NULL;
/* Makes it the node's current record, and the one that was current superseded. */
void transition_promote(struct job *job, struct record *record);

/* The record that the candidate is claimed under: its own, or a new intent. *marks, which the
 * caller owns, are those that the object is to get. */
struct record *transition_begin_claim(struct job *job, json_t **marks) NEVER_NULL;
void transition_end_claim(struct job *job, struct record *record, const json_t *marks);
/* Records the job's `older` objects as superseded. */
void transition_take_older(struct job *job);

/* The held object is as the manifest says. */
void transition_confirm(struct job *job);
/* The node only reads; gives the object that dependents are to see, or NULL if none is known. */
const struct object *transition_read(struct job *job);
/* Another holder has the node's object; gives the object that dependents are to see. */
const struct object *transition_release(struct job *job) NEVER_NULL;

/* The annotation's value will take nothing in a later run. */
void transition_use_up_take_over(struct job *job);
void transition_take_policies(struct job *job);
bool transition_was_evicted(const struct job *job);
json_t *transition_marks(const struct job *job, const struct record *record) NEVER_NULL;
