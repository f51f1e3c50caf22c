#include "kube/discovery.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/text.h"
#include "kube/client.h"
#include "kube/cluster.h"

#include <string.h>

enum { ABSENCE_LIFE_MS = 30 * 1000 };

void kube_resource_free(struct kube_resource *resource)
{
    free((char *)resource->api_version);
    free((char *)resource->kind);
    free((char *)resource->plural);
    free(resource);
}

/* Resources are never dropped, so that those handed out stay valid. */
static size_t intern(struct kube *kube, const struct kube_resource *wanted)
{
    for (size_t i = 0; i < kube->resource_count; i++) {
        const struct kube_resource *known = kube->resources[i];
        if (text_equal(known->kind, wanted->kind) && text_equal(known->plural, wanted->plural) &&
            text_equal(known->api_version, wanted->api_version) &&
            known->is_namespaced == wanted->is_namespaced)
            return i;
    }
    struct kube_resource *resource = NEW(struct kube_resource);
    *resource = (struct kube_resource){text_copy(wanted->api_version), text_copy(wanted->kind),
                                       text_copy(wanted->plural), wanted->is_namespaced};
    *APPEND(kube->resources, kube->resource_count) = resource;
    return kube->resource_count - 1;
}

static void remember(struct kube *kube, const char *api_version, const json_t *listing)
{
    WITH_LOCK(&kube->discovery_lock);
    json_t *kinds = json_object();
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(listing, "resources"), index, item) {
        struct kube_resource resource = {api_version, json_text_at(item, "kind"),
                                         json_text_at(item, "name"),
                                         json_is_true(json_at(item, "namespaced"))};
        if (resource.kind && resource.plural && !strchr(resource.plural, '/'))
            json_object_set_new(kinds, resource.kind,
                                json_integer((json_int_t)intern(kube, &resource)));
    }
    json_object_set_new(
        kube->group_versions, api_version,
        json_pack("{s:I, s:o}", "fetched", (json_int_t)clock_steady_ms(), "kinds", kinds));
}

/* Gives NULL if the path is not served. */
static bool get_listing(struct kube *kube, const char *path, json_t **ret, struct error *err)
{
    return kube_call(kube, &(struct kube_request){.path = path}, ret, err) ||
           err->kind == ERROR_ABSENT;
}

/* Whether there is an answer. A kind's absence counts only if it was seen since `since_ms`. */
static bool recall(struct kube *kube, const char *api_version, const char *kind, int64_t since_ms,
                   const struct kube_resource **ret)
{
    WITH_LOCK(&kube->discovery_lock);
    const json_t *known = json_object_get(kube->group_versions, api_version);
    const json_t *index = json_object_get(json_object_get(known, "kinds"), kind);
    *ret = index ? kube->resources[json_integer_value(index)] : NULL;
    return index || (known && json_integer_value(json_object_get(known, "fetched")) >= since_ms);
}

static bool fetch_kinds(void *kube, const char *api_version, struct error *err)
{
    AUTO_FREE char *path = kube_api_path(api_version);
    json_auto_t *listing = NULL;
    if (!get_listing(kube, path, &listing, err))
        return false;
    remember(kube, api_version, listing);
    return true;
}

static bool look_up(struct kube *kube, const char *api_version, const char *kind, int64_t since_ms,
                    const struct kube_resource **ret, struct error *err)
{
    for (bool is_first = true; !recall(kube, api_version, kind, since_ms, ret); is_first = false) {
        bool is_own;
        if (!single_flight_do(&kube->discoveries, api_version, fetch_kinds, kube, &is_own, err))
            return false;
        /* A request that was already under way may be older than the kind. The next one is not. */
        if (is_own || !is_first)
            since_ms = INT64_MIN;
    }
    return true;
}

bool kube_discover(struct kube *kube, const char *api_version, const char *kind,
                   const struct kube_resource **ret, struct error *err)
{
    if (!look_up(kube, api_version, kind, INT64_MAX, ret, err))
        return false;
    if (*ret)
        return true;
    error_format(err, ERROR_ABSENT, "the cluster serves no kind %s in %s", kind, api_version);
    text_copy_into(err->code, sizeof(err->code), KUBE_UNKNOWN_KIND);
    return error_hint(err, "check the spelling, or install the kind's CustomResourceDefinition");
}

bool kube_discover_optional(struct kube *kube, const char *api_version, const char *kind,
                            const struct kube_resource **ret, struct error *err)
{
    return look_up(kube, api_version, kind, clock_steady_ms() - ABSENCE_LIFE_MS, ret, err);
}

bool kube_discover_any_version(struct kube *kube, const char *api_version, const char *kind,
                               const struct kube_resource **ret, struct error *err)
{
    if (!look_up(kube, api_version, kind, INT64_MAX, ret, err))
        return false;
    if (*ret || !strchr(api_version, '/'))
        return true;

    AUTO_FREE char *path = kube_api_path(api_version);
    *strrchr(path, '/') = '\0';
    json_auto_t *group = NULL;
    if (!get_listing(kube, path, &group, err))
        return false;
    const json_t *versions = json_object_get(group, "versions");
    for (size_t i = 0; i < json_array_size(versions) && !*ret; i++) {
        const char *other = json_text_at(json_array_get(versions, i), "groupVersion");
        if (other && !look_up(kube, other, kind, INT64_MAX, ret, err))
            return false;
    }
    return true;
}

static void drop_group(pthread_mutex_t *lock, json_t *by_api_version, const char *group)
{
    WITH_LOCK(lock);
    const char *api_version;
    json_t *value;
    void *next;
    json_object_foreach_safe (by_api_version, next, api_version, value) {
        AUTO_FREE char *its_group = kube_group_of(api_version);
        if (text_equal(its_group, group))
            json_object_del(by_api_version, api_version);
    }
}

void kube_forget_group(struct kube *kube, const char *group)
{
    drop_group(&kube->discovery_lock, kube->group_versions, group);
    drop_group(&kube->schema_lock, kube->schemas, group);
}
