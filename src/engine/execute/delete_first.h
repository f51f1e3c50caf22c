/* Deleting old objects before a new one is made, because they cannot exist together. */
#pragma once
#include "engine/job.h"

/* In a plan, once the fates are settled: spreads going first from the walk's victims to whatever
 * rests on them, and refuses where that would lose or break something. */
void eviction_plan(struct walk *walk);

/* In an apply: starts those deletes, and yields true once the job's way is clear. */
bool eviction_clear_way(struct job *job, bool evicts_held, struct error *err) MUST_CHECK;
