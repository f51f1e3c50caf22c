/* Seeing off a set of records together: removed nodes, superseded objects or a whole stack. */
#pragma once
#include "engine/execute/removal.h"

/* Reads every object of `leaving` before anything is written, and settles each one's action. False
 * if that could not be done for all, or a rule refuses; the tasks then say why. */
bool cleanup_assess(struct run *run, struct record_list *leaving) MUST_CHECK;

/* In a plan, notes what is to be deleted. Otherwise carries the action out, dependents first. */
void cleanup_finish(struct run *run, const struct record_list *leaving);
