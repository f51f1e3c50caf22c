/* The stricter of the stored and the given policy holds, whether or not a run reaches the node. */
#pragma once
#include "engine/execute/removal.h"

/* Adds to each record the safeguards that it has in `known`, from stack_known_annotations(). They
 * go out with the run's first commit, and so before any write. */
void safeguards_tighten(struct run *run, const json_t *known);

/* Makes a changed policy part of the node's change. */
void safeguards_describe(struct node_task *node, const struct record *record);

/* Marks the change that tells of a delete which destroys data, and refuses that delete if a guard
 * is on and there is no consent. */
bool safeguards_check_data_loss(struct removal_task *removal, struct error *err) MUST_CHECK;

/* For a plan: refuses to delete an object that may never be replaced, if a new one of its kind
 * comes in the same plan. That is how a rename looks where the name is also the node's key. */
bool safeguards_check_rename(const struct walk *walk, const struct record *record,
                             struct error *err) MUST_CHECK;
