/* What the compiler knows of Kubernetes-style documents in general. */
#pragma once
#include "base/memory.h"

#include <jansson.h>
#include <stdbool.h>

#define STACKCTL_GROUP "stackctl.dev"
#define KRO_GROUP "kro.run"
#define CRD_GROUP "apiextensions.k8s.io"
#define ACK_GROUP_SUFFIX ".services.k8s.aws"
#define CC_GROUP_SUFFIX ".aws.stackctl.dev"

/* "" for the core group. The caller frees it. */
char *api_group(const char *api_version) NEVER_NULL;
bool api_is_in_group(const char *api_version, const char *group);
bool api_groups_are_same(const char *api_version, const char *other);
/* Whether this is one of ACK's groups, or one of those for Cloud Control's types. */
bool api_is_aws(const char *api_version);
bool api_is_cloud_control(const char *api_version);
/* For the kinds that every cluster has. */
bool api_is_cluster_scoped(const char *api_version, const char *kind);

bool manifest_is(const json_t *manifest, const char *group, const char *kind);
/* Borrowed; NULL if absent. */
json_t *manifest_metadata(const json_t *manifest, const char *key);
json_t *manifest_annotation(const json_t *manifest, const char *key);

/* A copy that the caller owns, in which `metadata` and its annotations may be changed. */
json_t *manifest_editable(const json_t *manifest) NEVER_NULL;
/* For an editable manifest. Takes the caller's reference to `value`. */
void manifest_annotate(json_t *manifest, const char *key, json_t *value);

/* The caller owns the result, in which each value of a Secret's data and stringData is wrapped. */
json_t *secret_object_wrap(const json_t *secret);
/* The same for a manifest of any kind, of which only a Secret changes. */
json_t *manifest_wrap_secret_data(const json_t *manifest);

/* A UUID that depends only on `name`. The caller owns it. */
json_t *derived_uid(const char *name) NEVER_NULL;
