/* Which of a job's values are secret, before and after its driver has had them in the clear. */
#pragma once
#include "engine/job.h"

/* Starts the job's `secret_texts` from its manifest. */
void secrecy_begin(struct job *job);
/* Sets its `secret_paths` by finding the secrets again in the driver's normal form. */
void secrecy_track(struct job *job);

/* Where a manifest or a view of the job's object is secret. The caller owns the result. */
json_t *secrecy_paths(const struct job *job, const json_t *value) NEVER_NULL;
