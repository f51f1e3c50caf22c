/* How a run went, in the form that engine.h describes. */
#pragma once
#include "engine/run/run.h"

bool report_has_failures(const struct run *run);

/* Ends the tasks that are still open, and gives the run's state: `success` if all went well. */
const char *report_conclude(struct run *run, const char *success);

/* {node: why} for each task that did not get done, which the caller owns. */
json_t *report_obstacles(const struct run *run) NEVER_NULL;

/* The caller owns the result. `outputs` may be NULL, and may hold placeholders. */
json_t *report_new(struct run *run, const char *state, const json_t *outputs) NEVER_NULL;

/* Adds `digest` to a plan. `wishes` is whatever else must be the same for it to be the same plan.
 */
void report_seal(const struct run *run, json_t *plan, const json_t *wishes);
