/* Which kinds a cluster serves, and at what paths. */
#pragma once
#include "kube/kube.h"

#define KUBE_UNKNOWN_KIND "UnknownKind"

/* Constant, and lives as long as its cluster. */
struct kube_resource {
    const char *api_version;
    const char *kind;
    const char *plural;
    bool is_namespaced;
};

/* A kind that is not served is ERROR_ABSENT with the code KUBE_UNKNOWN_KIND. */
bool kube_discover(struct kube *kube, const char *api_version, const char *kind,
                   const struct kube_resource **ret, struct error *err) MUST_CHECK;
/* Falls back on the other versions of the group, and gives NULL if none has the kind. */
bool kube_discover_any_version(struct kube *kube, const char *api_version, const char *kind,
                               const struct kube_resource **ret, struct error *err) MUST_CHECK;
/* For what is asked often: gives NULL for a kind that is not served, or was not a moment ago. */
bool kube_discover_optional(struct kube *kube, const char *api_version, const char *kind,
                            const struct kube_resource **ret, struct error *err) MUST_CHECK;

/* Forgets the kinds and schemas of an API group, which may have changed. */
void kube_forget_group(struct kube *kube, const char *group);

/* These give text that the caller frees. The core group is "". */
char *kube_group_of(const char *api_version) NEVER_NULL;
char *kube_api_path(const char *api_version) NEVER_NULL;
/* Without a name it is the collection, and without a namespace that of all namespaces. */
char *kube_path(const struct kube_resource *resource, const char *namespace, const char *name)
    NEVER_NULL;

void kube_resource_free(struct kube_resource *resource);
