/* Evaluates CEL in tests.
 *
 * Variables are JSON text such as "{'a': {'value': 1, 'schema': {...}, 'provisional': true}}", in
 * which the strings "?" and "!text" stand for an unknown and a secret. */
#pragma once
#include "graph/cel/cel.h"
#include "tests/unit/support/check.h"

struct expression_case {
    const char *text;
    /* JSON in which ' may stand for ", an unknown is its source and a secret is {'secret': ...}.
     * Or "omit"; or "missing: ", "error: " or "limit: " and a part of the message. */
    const char *expected;
};

/* The caller owns the result. Fails the test if the text does not parse. */
struct cel_program *parse_expression(const char *text);
json_t *parse_variables(const char *text);
/* Borrows what parse_variables() gave. */
struct cel_scope scope_of(json_t *variables);

/* In the form of `expected`, with the whole message. The caller frees it. */
char *describe_outcome(const char *text, json_t *variables);

#define assert_outcomes(variables, cases) check_outcomes(variables, cases, COUNT_OF(cases))
void check_outcomes(const char *variables, const struct expression_case *cases, size_t count);
