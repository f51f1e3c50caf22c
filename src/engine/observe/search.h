/* The places in which job_search() looks. Each may set the job's candidate. */
#pragma once
#include "engine/observe/candidate.h"

/* Among the node's superseded and retained objects, then those of nodes that it may have been. */
bool search_records(struct job *job, struct error *err) MUST_CHECK;

/* For a natural key or adoption-fields, which only one object should match. */
bool search_exactly(struct job *job, struct query query, struct error *err) MUST_CHECK;
bool search_by_marks(struct job *job, struct error *err) MUST_CHECK;
/* Sets the job's `older` instead. */
bool search_older(struct job *job, struct error *err) MUST_CHECK;
