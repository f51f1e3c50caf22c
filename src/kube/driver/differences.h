/* Lists of {path, from?, to?, replaces}, which the caller owns. */
#pragma once
#include <jansson.h>
#include <stdbool.h>

/* Between two states of one object. A list is entered only where `fields` has one as long, so that
 * a path means the same in the manifest. */
json_t *differences_between(const json_t *before, const json_t *after, const json_t *fields);

/* Without the server's help: where `live` lacks what `fields` has, or has what only `last_sent`
 * had. A value that the server writes differently counts as a difference. */
json_t *differences_estimated(const json_t *live, const json_t *fields, const json_t *last_sent);

/* If `refusal` only says that fields cannot change, sets `replaces` on the differences in them. */
bool differences_blame_immutable(json_t *differences, const json_t *refusal);

/* The server fills in members of a union, such as a Deployment's rollingUpdate, and refuses them
 * once `fields` has chosen another. Takes those causes out of `refusal`, and gives their paths. */
json_t *differences_displaced(const json_t *live, const json_t *fields, json_t *refusal);
