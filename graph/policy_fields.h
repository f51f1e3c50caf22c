/* ACK's kinds take a policy as JSON text. A manifest may write it as a mapping. */
#pragma once

#include <jansson.h>

#include "base/memory.h"

/* Whether a member of an ACK kind's `spec` is such a text, or a map of them. */
bool field_takes_policy(const char *name);
/* The manifest with each such mapping as text, which the caller owns. One that holds an unknown or
 * a secret becomes one as a whole. `schema` is the kind's. */
json_t *manifest_with_policy_texts(const json_t *manifest, const json_t *schema) NEVER_NULL;
