/* OpenAPI schemas, as CRDs have them, and the values that they describe.
 *
 * A NULL schema allows anything. Values may hold placeholders. A returned value is the caller's,
 * and shares what did not change. Faults are appended to `problems` as {path, message, hint?,
 * isKey?}, where `isKey` blames the key rather than the value. */
#pragma once
#include "base/error.h"

#define SCHEMA_SENSITIVE "x-stackctl-sensitive"
#define SCHEMA_KEEPS_UNKNOWN "x-kubernetes-preserve-unknown-fields"
#define SCHEMA_RULES "x-kubernetes-validations"

enum schema_rigour {
    SCHEMA_SHAPE, /* types, field names and enums: what holds even of a part of an object */
    SCHEMA_WHOLE, /* also required fields, bounds, patterns and rules */
};

/* Paths in `problems` continue from `path`. No message shows a secret. */
void schema_check(const json_t *schema, const json_t *value, enum schema_rigour rigour,
                  const char *path, json_t *problems);

/* As an API server would store the value: a null field is dropped, and defaults are filled in. */
json_t *schema_with_defaults(const json_t *schema, const json_t *value);
json_t *schema_wrap_sensitive(const json_t *schema, const json_t *value);

/* Borrowed; NULL if the schema says nothing of it. */
const json_t *schema_member(const json_t *schema, const char *key);
const json_t *schema_items(const json_t *schema);
bool schema_has_type(const json_t *schema, const char *type);

/* Without stackctl's own extensions. */
json_t *schema_published(const json_t *schema) NEVER_NULL;
/* Only the types, in the form that a CRD requires. */
json_t *schema_structure(const json_t *schema) NEVER_NULL;

/* kro's SimpleSchema, as OpenAPI. Paths start with "spec" for `fields` and with "types" for
 * `types`; either may be NULL. A faulty field allows anything. The object `secret_defaults`,
 * unless NULL, gains as a key the path of each field whose text holds the default of a secret. */
json_t *simple_schema_compile(const json_t *fields, const json_t *types, json_t *secret_defaults,
                              json_t *problems) NEVER_NULL;

/* Schemas that need no CRD, borrowed for the life of the process: "String", "Boolean",
 * "ObjectMeta", "ExternalRef", "Condition", "Aws", "ConfigMap", "Secret", "ResourceGraph" and
 * "ResourceGraphDefinition". */
const json_t *schema_builtin(const char *name);

void problems_add(json_t *problems, const char *path, const struct error *err);
