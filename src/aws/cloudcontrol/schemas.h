/* CloudFormation's resource schemas: those that are built in, and those that were fetched since. */
#pragma once
#include "base/error.h"
#include "graph/manifest.h"

#define CC_VERSION "v1alpha1"

/* `name` is as in "ecs/Service". The caller owns the result, which is NULL if there is no such
 * type, and a JSON null if it cannot be provisioned. One that was fetched comes before the built-in
 * one. */
json_t *cc_schema_load(const char *name);
/* {name: its type, as in "AWS::ECS::Service"} for all that can be provisioned, in order. The caller
 * owns it. */
json_t *cc_schema_names(void) NEVER_NULL;
/* Keeps a schema from the registry, in the user's cache. */
bool cc_schema_store(const json_t *schema, struct error *err) MUST_CHECK;

/* These give the name, which the caller frees, or NULL for what is not of that form. */
char *cc_name_of_kind(const char *api_version, const char *kind);
char *cc_name_of_type(const char *type);
