/* Values in few words, for a reviewer. They hold no placeholder. The caller owns each result. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "base/memory.h"

/* A string as it is, and anything else as JSON. */
char *wording_bare(const json_t *value) NEVER_NULL;
/* On one line, in YAML's flow style. A long text is cut, and then has its length and a hash. */
char *wording_flow(const json_t *value) NEVER_NULL;
/* "a, b and c". */
char *wording_list(const json_t *texts) NEVER_NULL;

/* The value as a list: itself, a list of it alone, or an empty one for what is blank. */
json_t *value_as_list(const json_t *value) NEVER_NULL;
/* The object or array that a text spells in JSON, or else the value itself. */
json_t *value_as_document(const json_t *value);
/* Whether a text stands for a value that is secret or not known yet, or has such a part. */
bool text_is_opaque(const char *text);
