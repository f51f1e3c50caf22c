/* Label selectors, as {matchLabels, matchExpressions}. */
#pragma once
#include "base/error.h"

/* The form that a query takes. The caller frees it. */
bool selector_to_text(const json_t *selector, char **ret, struct error *err) MUST_CHECK;
/* `selector` is one that selector_to_text() accepts. */
bool selector_matches(const json_t *selector, const json_t *labels);
