/* cmocka, with assertions on JSON. JSON text in tests may use ' for ". */
#pragma once
#include <jansson.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* The caller owns the result. Fails the test if the text is not JSON. */
json_t *parse_json(const char *text);

#define assert_json(actual, expected) check_json(actual, expected, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)

void check_json(const json_t *actual, const char *expected, const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);
