/* Kubernetes, as the front ends see it: a cluster, its schemas and its driver. */
#pragma once
#include "driver/driver.h"

/* Texts are copied. */
struct kube_options {
    const char *kubeconfig; /* NULL: $KUBECONFIG, else ~/.kube/config, else the pod's own account */
    const char *context;    /* NULL: the current one */
};

/* One cluster. Nothing is read or sent until it is first used. Safe to share between threads. */
struct kube;

struct kube *kube_new(const struct kube_options *options) NEVER_NULL;
void kube_free(struct kube *kube);
DEFINE_CLEANUP(struct kube, kube_free)

/* For catalog.schema: the cluster's schema of a kind, which the caller owns. NULL if the cluster
 * does not know the kind or cannot be asked. */
json_t *kube_schema(struct kube *kube, const char *api_version, const char *kind);

/* An EKS cluster that a `cluster` annotation names. */
struct eks_target {
    const char *name;
    const char *region;
    const char *role_arn; /* the node's `role-arn`, or NULL */
};

struct kube_observer;

/* {0} is a sound default. Everything is borrowed for the driver's life. */
struct kube_driver_options {
    struct driver *direct; /* describes the kinds that are handed to ACK; may be NULL */

    /* A bearer token for the cluster, valid for ten minutes or more. The caller frees it. */
    bool (*eks_token)(void *context, const struct eks_target *target, char **ret,
                      struct error *err);
    /* Optional, for a kind whose objects are stacks: appends the template of each node that such a
     * stack may have, at any depth. */
    void (*templates_within)(void *context, const struct kind *kind, json_t *templates);
    void *context;

    /* The rest is for the controller. */
    bool has_stacks;      /* stacks are objects of this cluster */
    const char *user;     /* to impersonate, except in deleting and retaining what `stack` marked */
    const char *stack;    /* the one stack that this driver serves */
    bool is_deleting;     /* the stack is being deleted, so reads do not impersonate either */
    const json_t *labels; /* kro's, for every object */
    const char *applyset; /* the id of an instance's ApplySet, of which each object is part */
    /* Objects are left as kro would leave them: with its field manager and no marks, since the
     * ApplySet says whose they are. `waves` is definition_waves(). */
    bool is_as_kro;
    const json_t *waves;
    struct kube_observer *observer; /* told of every object that is read or written */
};

/* Borrows `kube`. */
struct driver *kube_driver_new(struct kube *kube, const struct kube_driver_options *options)
    NEVER_NULL;
void kube_driver_free(struct driver *driver);

/* {context?, server}, which the caller owns, if the cluster has been found to have this id; else
 * NULL. Not while requests are in flight. */
json_t *kube_names_of(const struct kube *kube, const char *id);
/* That of the kubeconfig's context, borrowed; NULL if it names none. */
bool kube_context_namespace(struct kube *kube, const char **ret, struct error *err) MUST_CHECK;
