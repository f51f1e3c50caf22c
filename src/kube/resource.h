/* A kind as the API serves it, and the paths of its objects. */
#pragma once
#include "base/memory.h"

#include <stdbool.h>

/* Constant, and lives as long as its cluster. */
struct kube_resource {
    const char *api_version;
    const char *kind;
    const char *plural;
    bool is_namespaced;
};

/* These need no discovery. */
extern const struct kube_resource kube_namespaces;
extern const struct kube_resource kube_crds;
extern const struct kube_resource kube_definitions; /* kro's */

/* These give text that the caller frees. The core group is "". */
char *kube_group_of(const char *api_version) NEVER_NULL;
char *kube_api_path(const char *api_version) NEVER_NULL;
/* Without a name it is the collection, and without a namespace that of all namespaces. */
char *kube_path(const struct kube_resource *resource, const char *namespace, const char *name)
    NEVER_NULL;
