/* Which kinds a cluster serves. A resource that is given is borrowed from its cluster. */
#pragma once
#include "kube/kube.h"
#include "kube/resource.h"

#define KUBE_UNKNOWN_KIND "UnknownKind"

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

/* For kube_free(). */
void kube_resource_free(struct kube_resource *resource);
