/* The status that shows a stack's outcome. */
#pragma once
#include "controller/documents.h"
#include "controller/outcome.h"

/* The whole status, in kro's shape, and its conditions alone. The caller owns them. */
json_t *status_conditions(const struct document *document, const struct outcome *outcome);
json_t *status_for(const struct document *document, const struct outcome *outcome);
/* Puts a definition's own conditions, [{type, status, reason, message}], in place of ours. */
void status_use_conditions(json_t *status, const json_t *object, const json_t *authored);
