/* Helpers over jansson. All of them accept NULL for a value that they only read.
 *
 * A path is written as people read it: spec.rules[0].port, metadata.labels["app.io/name"]. */
#pragma once
#include "base/buffer.h"

#include <jansson.h>
#include <stdbool.h>

/* Borrowed; NULL if there is nothing at the path. The empty path is the root. */
json_t *json_at(const json_t *root, const char *path);
/* Borrowed; NULL unless there is a string at the path. */
const char *json_text_at(const json_t *root, const char *path);
/* 0 unless there is an integer at the path. */
json_int_t json_integer_at(const json_t *root, const char *path);
/* Stores a value, making the objects on the way, and takes the caller's reference to it. NULL
 * removes the member. Does nothing if the path runs through an array element that is missing. */
void json_put(json_t *root, const char *path, json_t *value);

void path_add_key(struct buffer *path, const char *key);
void path_add_index(struct buffer *path, size_t index);
/* Whether `path` is `ancestor` or lies below it. */
bool path_is_within(const char *path, const char *ancestor);

/* Absent, null, "", [] or {}. */
bool json_is_blank(const json_t *value);
/* As json_equal, but 1 and 1.0 are the same, and so are two NULLs. */
bool json_same(const json_t *left, const json_t *right);
/* Compact text with sorted keys, for hashing and for use as a key. The caller frees it. */
char *json_canonical(const json_t *value) NEVER_NULL;
/* A new reference to a value that is shared read-only. */
json_t *json_share(const json_t *value);
/* A new value: `over` laid on `base`, objects merged at every depth. Shares with both. */
json_t *json_overlay(const json_t *base, const json_t *over);

/* Arrays of strings used as small sets. */
bool json_strings_have(const json_t *strings, const char *text);
void json_strings_add(json_t *strings, const char *text);
/* A new array, in the order of strcmp(); what is not a string is left out. */
json_t *json_strings_sorted(const json_t *strings) NEVER_NULL;
json_t *json_keys_sorted(const json_t *object) NEVER_NULL;
/* The caller frees the result. */
char *json_strings_join(const json_t *strings, const char *separator) NEVER_NULL;
