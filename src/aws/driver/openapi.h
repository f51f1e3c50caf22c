/* Walking and growing OpenAPI schemas. A path passes through a list with or without `[]`, and
 * through a map with any key. */
#pragma once
#include <jansson.h>
#include <stdbool.h>

json_t *openapi_object(void);
/* The members of an object, or of a list's objects. Borrowed; NULL if there are none. */
json_t *openapi_members(const json_t *schema);
/* Borrowed; NULL if the schema has no such path. */
json_t *openapi_at(const json_t *schema, const char *path);
/* Adds what the schema lacks of `addition`, which is copied. `[]` in the path makes a list, and
 * `{}` a map. */
void openapi_add(json_t *schema, const char *path, const json_t *addition);
void openapi_remove(json_t *schema, const char *path);
/* A copy of the value with only the members that the schema has, and no null. */
json_t *openapi_prune(const json_t *schema, const json_t *value);
/* For people, as in "[]string". The caller frees it. */
char *openapi_type_name(const json_t *schema);
