/* Secrets inside a list. A driver or a service may reorder a list, so a place in it is known by its
 * member path, which has no index: "spec.containers.env.value". Results are the caller's. */
#pragma once

#include "base/memory.h"

#include <jansson.h>

struct secret_list {
    const char *path;
    const json_t *value;    /* as the driver will send it */
    const json_t *written;  /* as the manifest has it, with its secrets wrapped */
    const json_t *declared; /* paths that are secret, whatever the manifest says */
    const json_t *texts;    /* of the secrets */
};

/* The list with a hash for each secret in it. NULL if the driver has moved one of them. */
json_t *conceal_list_by_hash(const struct secret_list *list, const char *key);

/* `value`, which lies at `path`, in or at a list, with a mask for whatever may be secret. `known`
 * is an array of fields with hashes, as records keep them. NULL if they cannot tell. */
json_t *conceal_list_by_mask(const json_t *value, const char *path, const json_t *known);

/* `sent`, with the value from `observed` for each hash. A hash at a member that `observed` never
 * has is left out. NULL if another has no match. */
json_t *conceal_list_recall(const json_t *sent, const json_t *observed, const char *key);
