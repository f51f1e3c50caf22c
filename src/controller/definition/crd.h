/* The CustomResourceDefinition that a definition stands for. */
#pragma once
#include "graph/project.h"
#include "kube/metadata.h"

#define DEFINITION_NAME_LABEL KRO_PREFIX "resource-graph-definition-name"
#define DEFINITION_ID_LABEL KRO_PREFIX "resource-graph-definition-id"
#define CRD_SCHEMA "spec.versions[0].schema.openAPIV3Schema"

/* `plural` is NULL for the one that kro would choose. The caller owns the result. */
json_t *crd_for(const struct definition *definition, const char *plural);
/* kro refuses to take back a CRD that has a field which it would not write, or would give another
 * type. This cuts the outputs down to the types on which kro is sure to agree. */
void crd_narrow_for_kro(json_t *crd, const struct definition *definition);
/* The lower-case plural of a kind. The caller frees it. */
char *crd_plural(const char *kind) NEVER_NULL;

/* One CRD serves every revision, and the API server drops a field that it does not know. So the
 * first copies into `wanted` the fields that it lacks, and notes them. The second gives a CRD
 * without those, which the caller owns. */
void crd_keep_fields(json_t *wanted, const json_t *existing);
json_t *crd_without_kept_fields(const json_t *crd) NEVER_NULL;

/* A text for each change from one CRD to the other that could make an instance invalid or lose a
 * part of it. The caller owns the array. */
json_t *crd_breaking_changes(const json_t *old, const json_t *new);
