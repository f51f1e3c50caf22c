/* What a template's functions give. A value is plain JSON where it is known, and elsewhere an
 * expression that the graph evaluates later. Null is AWS::NoValue. Results are the caller's. */
#pragma once
#include "base/memory.h"

#include <jansson.h>
#include <stdbool.h>

enum sort { SORT_TEXT, SORT_LIST, SORT_ANY };

json_t *expression_new(enum sort sort, const char *format, ...) PRINTF_LIKE(2, 3) NEVER_NULL;
bool is_expression(const json_t *value);
bool has_expression(const json_t *value);
bool is_list_expression(const json_t *value);
/* Whether it is a list or a mapping, and no expression. */
bool is_compound(const json_t *value);

/* Any value as CEL. The caller frees it. */
char *value_to_cel(const json_t *value) NEVER_NULL;
/* A number or a boolean as text; anything else as it is. */
json_t *value_as_text(const json_t *value) NEVER_NULL;
/* `parts` are texts and expressions. */
json_t *value_concatenate(const json_t *parts) NEVER_NULL;

/* As a ResourceGraph's template writes it, converted to the types of `schema`, which may be NULL,
 * as CloudFormation converts. What cannot be converted is left for the compiler to report. */
json_t *value_to_template(const json_t *value, const json_t *schema) NEVER_NULL;
