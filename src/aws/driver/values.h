/* Helpers over specs, requests and replies that need no task. All accept NULL for what they only
 * read, and a returned value is the caller's. */
#pragma once
#include <jansson.h>
#include <stdbool.h>

/* These three allow for unknowns, so they suit `check` hooks. Whether one of the paths surely has a
 * value, and whether one may have. */
bool aws_has(const json_t *spec, const char *paths);
bool aws_may_have(const json_t *spec, const char *paths);
/* Whether the text at `path`, which is `fallback` if left out, may be `word`. */
bool aws_may_be(const json_t *spec, const char *path, const char *fallback, const char *word);

/* For a kind that has POWER_STATE_FIELD. */
bool aws_is_stopped(const json_t *spec);

/* Whether `have` has all that `want` has, with lists taken as sets and blanks as alike. */
bool aws_meets(const json_t *want, const json_t *have);

/* Lists of strings, taken as sets. */
json_t *aws_texts_not_in(const json_t *texts, const json_t *others);
bool aws_texts_overlap(const json_t *left, const json_t *right);

/* A map, from tags or attributes in any of the APIs' forms. */
json_t *aws_pairs_to_map(const json_t *pairs);

/* As json_put(), for a member that the API refuses when it is empty. */
void aws_put_unless_blank(json_t *root, const char *path, json_t *value);

/* Calls `visit` for each object that may hold the last name of `path`, through lists, and stops at
 * the first that gives false. `where` is what comes before the name: "" or "rules[2]." */
typedef bool aws_visitor(json_t *parent, const char *name, const char *where, void *context);
bool aws_visit(json_t *spec, const char *path, aws_visitor *visit, void *context);
