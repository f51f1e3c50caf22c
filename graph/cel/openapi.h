/* What an OpenAPI schema means to CEL. A schema may be NULL; results are borrowed. */
#pragma once
#include "graph/cel/value.h"

/* Names, in a schema of a result, a type that JSON cannot hold. */
#define OPAQUE_TYPE_KEY "x-cel-type"
/* An optional has the schema of its content, with this key. */
#define OPTIONAL_TYPE_KEY "x-cel-optional"

/* KIND_DYN if the schema allows several kinds. */
enum cel_kind cel_openapi_kind(const json_t *schema);
/* The schemas of an object's fields by name; NULL if it declares none. */
const json_t *cel_openapi_fields(const json_t *schema);
/* The schema of a field or of a map's entry; NULL if there is none. */
const json_t *cel_openapi_member(const json_t *schema, struct span key);
/* Whether an object may have only the fields that it declares. */
bool cel_openapi_is_closed(const json_t *schema);
/* Undoes Kubernetes' spelling of field names that are not identifiers: a__dash__b, __namespace__.
 * The result is `key` or lies in `storage`. */
struct span cel_openapi_unescape(struct span key, struct buffer *storage);
