/* The CustomResourceDefinition that a definition stands for. */
#pragma once
#include "graph/project.h"
#include "kube/metadata.h"

#define DEFINITION_NAME_LABEL KRO_PREFIX "resource-graph-definition-name"
#define DEFINITION_ID_LABEL KRO_PREFIX "resource-graph-definition-id"

/* `plural` is NULL for the one that kro would choose. The caller owns the result. */
json_t *crd_for(const struct definition *definition, const char *plural);
/* The lower-case plural of a kind. The caller frees it. */
char *crd_plural(const char *kind) NEVER_NULL;

/* A text for each change from one CRD to the other that could make an instance invalid or lose a
 * part of it. The caller owns the array. */
json_t *crd_breaking_changes(const json_t *old, const json_t *new);
