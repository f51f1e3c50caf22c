/* The conditions of a status. */
#pragma once
#include "base/buffer.h"

#include <jansson.h>
#include <stdbool.h>

#define CONDITION_READY "Ready"

struct condition {
    const char *type;
    const char *status; /* True, False or Unknown */
    const char *reason;
    const char *message;
};

/* Borrowed; NULL if there is none. */
const json_t *condition_find(const json_t *conditions, const char *type);
/* The same for the first that has this status. */
const json_t *condition_first(const json_t *conditions, const char *status);
void condition_remove(json_t *conditions, const char *type);
/* Whether the object's conditions speak of its present generation. */
bool conditions_are_current(const json_t *object);
bool condition_is_true(const json_t *conditions, const char *type);

/* Appends it, for the present generation of `object`. If the object's status has it already with
 * the same status, it keeps that time, so that a status that has not changed is not written. */
void condition_add(json_t *conditions, const json_t *object, struct condition condition);
/* Appends Ready, which repeats the first condition that is False, or else Unknown. */
void condition_add_ready(json_t *conditions, const json_t *object);

/* One text for errors in the form of error_to_json(), with their nodes and hints. */
void describe_errors(struct buffer *out, const json_t *errors);
