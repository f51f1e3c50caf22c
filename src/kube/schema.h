/* The cluster's OpenAPI documents, turned into schemas of the form that a CRD has. */
#pragma once
#include <jansson.h>

/* {KIND: schema} for the kinds of `api_version` among a document's `components`, with references
 * followed and only what tells types kept. The caller owns it. */
json_t *kube_schemas_from_openapi(const json_t *components, const char *api_version);
