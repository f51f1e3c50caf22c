/* Deleting old objects before a new one is made, because they cannot exist together. */
#pragma once
#include "engine/job.h"

/* In a plan, once the action are settled: spreads going first from the walk's victims to whatever
 * depends on them, and refuses where that would lose or break something. */
void delete_first_plan(struct walk *walk);

/* In an apply: starts those deletes, and yields true once the job's way is clear. */
bool delete_first_clear_way(struct job *job, bool evicts_held, struct error *err) MUST_CHECK;
