/* How a change widens access, told from one object's fields alone. Pure. */
#pragma once

#include <jansson.h>

#include "base/memory.h"

/* `before` is NULL for a new object, and `after` for one that is deleted. Neither holds a
 * placeholder. The caller owns the result:
 *
 *   [{type, text, public, broad, who: [], actions: [], resources: [], protocol?, fromPort?,
 *     toPort?}]
 *
 * docs/reference/plans.md explains the members. */
json_t *access_widened(const char *api_version, const char *kind, const json_t *before,
                       const json_t *after) NEVER_NULL;

/* The same for a policy rule, which must wait for a value that is not known and not take it for
 * text: an expression becomes an unknown. */
json_t *access_with_unknowns(const json_t *access) NEVER_NULL;
