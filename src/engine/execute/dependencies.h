/* Which records a job's object depends on, and so must go before. */
#pragma once
#include "engine/job.h"

/* Exactly those that the manifest leads to, unless the job still awaits its peers. */
void dependencies_set(struct job *job, struct record *record);
/* Until it is known to have left the old ones, an object depends on both its old and new supports.
 */
void dependencies_widen(struct job *job, struct record *record);
/* An object that was there before may use any generation of the nodes that it depends on. */
void dependencies_assume_any(struct job *job, struct record *record);

/* Sets the job's `tokens`: its own record, or else those that it depends on itself. */
void dependencies_publish(struct job *job);
