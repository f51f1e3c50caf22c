#include "kube/cluster.h"

#include "base/json.h"
#include "base/lock.h"
#include "base/text.h"
#include "kube/config.h"
#include "kube/discovery.h"

struct kube *kube_new(const struct kube_options *options)
{
    struct kube *kube = NEW(struct kube);
    *kube = (struct kube){
        .kubeconfig = options->kubeconfig ? text_copy(options->kubeconfig) : NULL,
        .context = options->context ? text_copy(options->context) : NULL,
        .config_lock = PTHREAD_MUTEX_INITIALIZER,
        .credentials.lock = PTHREAD_MUTEX_INITIALIZER,
        .credentials.renewing = SINGLE_FLIGHT_INITIALIZER,
        .identifying = SINGLE_FLIGHT_INITIALIZER,
        .discoveries = SINGLE_FLIGHT_INITIALIZER,
        .discovery_lock = PTHREAD_MUTEX_INITIALIZER,
        .group_versions = json_object(),
        .schema_fetches = SINGLE_FLIGHT_INITIALIZER,
        .schema_lock = PTHREAD_MUTEX_INITIALIZER,
        .schemas = json_object(),
    };
    return kube;
}

struct kube *kube_new_remote(const char *server, const char *ca_pem, kube_token_source *source,
                             void *context)
{
    struct kube *kube = kube_new(&(struct kube_options){0});
    kube->config = json_pack("{s:{s:s, s:o}}", "cluster", "server", server, "caPEM",
                             json_string_nocheck(ca_pem));
    kube->credentials.source = source;
    kube->credentials.context = context;
    return kube;
}

void kube_free(struct kube *kube)
{
    if (!kube)
        return;
    for (size_t i = 0; i < kube->resource_count; i++)
        kube_resource_free(kube->resources[i]);
    free((void *)kube->resources);
    single_flight_release(&kube->credentials.renewing);
    single_flight_release(&kube->identifying);
    single_flight_release(&kube->discoveries);
    single_flight_release(&kube->schema_fetches);
    json_decref(kube->group_versions);
    json_decref(kube->schemas);
    json_decref(kube->credentials.current);
    json_decref(kube->config);
    free(kube->id);
    free(kube->context);
    free(kube->kubeconfig);
    free(kube);
}

bool kube_config(struct kube *kube, const json_t **ret, struct error *err)
{
    WITH_LOCK(&kube->config_lock);
    struct kube_options options = {.kubeconfig = kube->kubeconfig, .context = kube->context};
    if (!kube->config && !kube_config_load(&options, &kube->config, err))
        return false;
    *ret = kube->config;
    return true;
}

json_t *kube_names_of(const struct kube *kube, const char *id)
{
    return text_equal(kube->id, id)
               ? json_pack("{sO*, sO*}", "context", json_at(kube->config, "context"), "server",
                           json_at(kube->config, "cluster.server"))
               : NULL;
}

bool kube_context_namespace(struct kube *kube, const char **ret, struct error *err)
{
    const json_t *config;
    if (!kube_config(kube, &config, err))
        return false;
    *ret = json_text_at(config, "namespace");
    return true;
}
