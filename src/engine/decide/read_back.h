/* For KIND_REWRITES_VALUES: what a record keeps of the form in which the service gave a value back.
 */
#pragma once
#include "base/memory.h"

#include <jansson.h>

/* A keyed hash of both values, since either may hold a secret. It passes over the order of lists in
 * `have`, and its members that `want` lacks. The caller owns it. */
json_t *read_back_entry(const json_t *want, const json_t *have, const char *hash_key) NEVER_NULL;
