/* What an object's metadata.managedFields says about the applies of one field manager, ours. */
#pragma once
#include <jansson.h>
#include <stdbool.h>

/* True only if applying `fields` would change nothing: we own exactly those fields, and each has
 * the value that is wanted. False proves nothing. */
bool managed_fields_prove_applied(const json_t *live, const char *manager, const json_t *fields);

/* Whether we applied the owner reference with this UID. */
bool managed_fields_have_owner(const json_t *live, const char *manager, const json_t *uid);

/* A new managedFields in which `manager`, which is kro's or stackctl's, has what the other applied,
 * so that a field that leaves the manifest leaves the object. NULL if the other applied nothing. */
json_t *managed_fields_taken_over(const json_t *live, const char *manager);

/* A new managedFields in which the members at `paths`, which lie in no list, are ours alone. The
 * next apply that lacks them then removes them. */
json_t *managed_fields_claiming(const json_t *live, const char *manager, const json_t *paths);
