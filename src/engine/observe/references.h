/* What a manifest names rather than computes: other objects, secrets and externalRefs. */
#pragma once
#include "engine/job.h"

/* For the driver's `prepare`, which runs without the scheduler's lock; its callbacks take that. */
struct job_resolver {
    struct resolver base;
    struct job *job;
};

struct job_resolver job_resolver(struct job *job);

/* The whole attempt of an ITEM_EXTERNAL. */
bool job_read_external(struct job *job, struct error *err) MUST_CHECK;

/* The alias of a manifest, which the caller frees; NULL if its name is not known. */
char *manifest_alias(const json_t *manifest);
