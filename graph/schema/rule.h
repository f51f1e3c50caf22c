/* The parts of a schema that are judged by CEL: validation rules and patterns. */
#pragma once
#include "base/error.h"

/* Whether the rule is sound for values of this schema. */
bool rule_check(const char *rule, const json_t *schema, struct error *err) MUST_CHECK;
/* True too if the answer hangs on an unknown, or on `oldSelf`, which only an API server has. */
bool rule_holds(const char *rule, const json_t *schema, const json_t *value, struct error *err)
    MUST_CHECK;

/* Fails if the pattern is not a regular expression. */
bool pattern_test(const char *pattern, const json_t *text, bool *ret, struct error *err) MUST_CHECK;
