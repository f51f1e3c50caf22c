/* How a run went. */
#pragma once
#include "engine/run/run.h"

bool run_has_failures(const struct run *run);

/* Ends the tasks that are still open, and completes the run's report. Its state is `success` if all
 * went well. */
void run_conclude(struct run *run, enum run_state success);

/* {node: {kind, state, why}} for each task that did not get done, which the caller owns. */
json_t *run_obstacles(const struct run *run) NEVER_NULL;
