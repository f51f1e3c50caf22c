/* The kinds that the built-in definitions give, in the form in which the registry lists its own. */
#pragma once
#include "graph/catalog.h"

/* [{apiVersion, kind, service, fields: [{path, type, default?, values?, required?}]}], which
 * the caller owns. */
json_t *builtin_kinds(const struct catalog *catalog) NEVER_NULL;
