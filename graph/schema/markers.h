/* What follows the bar in a SimpleSchema field: `required=true default="a b"`. */
#pragma once
#include "base/error.h"

/* Changes `schema`, and sets *is_required if a marker says so. */
bool markers_apply(const char *text, json_t *schema, bool *is_required, struct error *err)
    MUST_CHECK;
