/* The inside of `struct kube`, for this folder alone. */
#pragma once
#include "base/single_flight.h"
#include "kube/credentials.h"
#include "kube/kube.h"

struct kube_resource;

struct kube {
    char *kubeconfig;
    char *context;

    pthread_mutex_t config_lock;
    json_t *config; /* see kube_config_load(); never changes once set */
    struct kube_credentials credentials;

    struct single_flight identifying;
    char *id; /* never changes once set */

    struct single_flight discoveries; /* by API version */
    pthread_mutex_t discovery_lock;
    json_t *group_versions; /* API version to {fetched, kinds: {KIND: index into resources}} */
    struct kube_resource **resources;
    size_t resource_count;

    struct single_flight schema_fetches; /* by API version */
    pthread_mutex_t schema_lock;
    json_t *schemas; /* API version to {KIND: schema} */
};

/* A cluster that no kubeconfig names. `context` is borrowed for its life. */
struct kube *kube_new_remote(const char *server, const char *ca_pem, kube_token_source *source,
                             void *context) NEVER_NULL;

/* Loads the configuration on first use. Borrowed. */
bool kube_config(struct kube *kube, const json_t **ret, struct error *err) MUST_CHECK;
