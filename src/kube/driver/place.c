/* Which cluster an object lives in: the configured one, or an EKS cluster of the same stack. */
#include "base/digest.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "kube/cluster.h"
#include "kube/driver/parts.h"
#include "kube/metadata.h"
#include "kube/observer.h"

#include <string.h>

struct remote {
    struct kube_driver *driver;
    json_t *via;
    struct kube *kube;
};

bool kube_home(struct driver *driver, json_t **ret, struct error *err)
{
    const char *id;
    if (!kube_id(kube_driver_of(driver)->kube, &id, err))
        return false;
    *ret = json_pack("{s:s}", "cluster", id);
    return true;
}

static bool locate_in_eks(const struct lifecycle *lifecycle, const json_t *cluster, json_t **ret,
                          struct error *err)
{
    const char *arn = json_text_at(cluster, "status.ackResourceMetadata.arn");
    const char *endpoint = json_text_at(cluster, "status.endpoint");
    const char *authority = json_text_at(cluster, "status.certificateAuthority.data");
    const char *kind = json_text_at(cluster, "kind") ?: "Cluster";
    if (text_equal(kind, "Cluster") && (!arn || !endpoint || !authority)) {
        *ret = json_pack("{s:{s:o}, s:{}}", "at", "cluster", unknown_new("the cluster's endpoint"),
                         "via");
        return true;
    }

    char region[64], name[128];
    if (!text_equal(kind, "Cluster") ||
        sscanf(arn, "arn:%*[^:]:eks:%63[^:]:%*[^:]:cluster/%127s", region, name) != 2)
        return error_set(err, ERROR_INVALID,
                         "%scluster must name an EKS Cluster, and \"%s\" is none",
                         ANNOTATION_PREFIX, lifecycle->cluster);
    if (!text_starts_with(endpoint, "https://"))
        return error_set(err, ERROR_INVALID, "the endpoint of %s is not an https URL", name);

    const char *role = lifecycle->role_arn ?: kube_annotation(cluster, ANNOTATION_ROLE_ARN);
    *ret = json_pack("{s:{s:s}, s:{s:s, s:s, s:s, s:s, s:s*}}", "at", "cluster", arn, "via",
                     "endpoint", endpoint, "authority", authority, "name", name, "region", region,
                     "role", role);
    return true;
}

bool kube_locate(struct driver *driver, const struct kind *kind, const json_t *manifest,
                 const struct lifecycle *lifecycle, const json_t *cluster, json_t **ret,
                 struct error *err)
{
    if (cluster)
        return locate_in_eks(lifecycle, cluster, ret, err);
    json_t *home;
    if (!kube_home(driver, &home, err))
        return false;
    *ret = json_pack("{s:o}", "at", home);
    return true;
}

static bool get_token(void *context, char **ret, struct error *err)
{
    const struct remote *remote = context;
    const struct kube_driver_options *options = &remote->driver->options;
    struct eks_target target = {.name = json_text_at(remote->via, "name"),
                                .region = json_text_at(remote->via, "region"),
                                .role_arn = json_text_at(remote->via, "role")};
    if (!options->eks_token)
        return error_set(err, ERROR_CREDENTIALS, "there is no way to sign in to %s", target.name);
    return options->eks_token(options->context, &target, ret, err);
}

static bool reach_remote(struct kube_driver *driver, const json_t *via, struct kube **ret,
                         struct error *err)
{
    WITH_LOCK(&driver->lock);
    for (size_t i = 0; i < driver->remote_count; i++) {
        *ret = driver->remotes[i]->kube;
        if (json_equal(driver->remotes[i]->via, via))
            return true;
    }
    const char *endpoint = json_text_at(via, "endpoint");
    const char *encoded = json_text_at(via, "authority");
    if (!endpoint || !encoded) {
        error_format(err, ERROR_ABSENT, "the cluster has no endpoint yet");
        text_copy_into(err->code, sizeof(err->code), KUBE_UNKNOWN_KIND);
        return false;
    }
    AUTO_BUFFER authority = {0};
    if (!base64_decode(encoded, strlen(encoded), &authority) || !authority.length)
        return error_set(err, ERROR_INVALID, "the certificate authority of %s is not base64",
                         endpoint);

    struct remote *remote = NEW(struct remote);
    *remote = (struct remote){driver, json_share(via),
                              kube_new_remote(endpoint, authority.data, get_token, remote)};
    *APPEND(driver->remotes, driver->remote_count) = remote;
    *ret = remote->kube;
    return true;
}

void kube_remotes_release(struct kube_driver *driver)
{
    for (size_t i = 0; i < driver->remote_count; i++) {
        kube_free(driver->remotes[i]->kube);
        json_decref(driver->remotes[i]->via);
        free(driver->remotes[i]);
    }
    free((void *)driver->remotes);
}

void site_lose_sight(const struct site *site)
{
    if (site->observer)
        site->observer->lose_sight(site->observer);
}

static bool reach(const struct call *call, struct site *ret, struct error *err)
{
    struct kube_driver *driver = kube_driver_of(call->driver);
    *ret = (struct site){
        .kube = driver->kube, .user = driver->options.user, .observer = driver->options.observer};
    const json_t *via = json_object_get(call->place, "via");
    if (!via)
        return true;
    site_lose_sight(ret);
    *ret = (struct site){0};
    return reach_remote(driver, via, &ret->kube, err);
}

bool site_open(const struct call *call, struct site *ret, struct error *err)
{
    if (!reach(call, ret, err))
        return false;
    if (kube_discover(ret->kube, call->kind->api_version, call->kind->name, &ret->resource, err))
        return true;
    site_lose_sight(ret);
    return false;
}

bool site_reopen(const struct call *call, struct site *ret, struct error *err)
{
    return reach(call, ret, err) &&
           kube_discover_any_version(ret->kube, call->kind->api_version, call->kind->name,
                                     &ret->resource, err);
}
