/* What the driver knows of kinds. They are described without asking the cluster, which may not
 * exist yet. */
#include "base/digest.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/text.h"
#include "graph/manifest.h"
#include "kube/config.h"
#include "kube/driver/parts.h"
#include "kube/metadata.h"

#include <string.h>

static const struct {
    const char *group;
    const char *name;
} data_holders[] = {
    {"", "Namespace"},
    {"", "PersistentVolume"},
    {"", "PersistentVolumeClaim"},
    {"apiextensions.k8s.io", "CustomResourceDefinition"},
    {"snapshot.storage.k8s.io", "VolumeSnapshot"},
    {"snapshot.storage.k8s.io", "VolumeSnapshotContent"},
};

/* The last is a Secret's alone. */
static const struct field fields[] = {
    {.path = "metadata.name", .traits = FIELD_FIXED},
    {.path = "metadata.namespace", .traits = FIELD_FIXED},
    {.path = "data", .traits = FIELD_SECRET},
};

bool kube_kind_is(const struct kind *kind, const char *group, const char *name)
{
    if (!text_equal(kind->name, name))
        return false;
    AUTO_FREE char *its_group = kube_group_of(kind->api_version);
    return text_equal(its_group, group);
}

static bool holds_data(const struct kube_driver *driver, const struct kind *kind)
{
    if (is_ack_kind(kind->api_version)) {
        /* Of a kind that we do not know, the worse is assumed. */
        const struct kind *direct = ack_direct_kind(driver, kind->api_version, kind->name);
        return !direct || direct->traits & KIND_HOLDS_DATA;
    }
    for (size_t i = 0; i < COUNT_OF(data_holders); i++)
        if (kube_kind_is(kind, data_holders[i].group, data_holders[i].name))
            return true;
    return false;
}

/* Deleting a stack deletes its objects. */
static bool holds_data_within(const struct kube_driver *driver, const struct kind *kind)
{
    json_auto_t *templates = json_array();
    if (driver->options.templates_within && strchr(kind->api_version, '.'))
        driver->options.templates_within(driver->options.context, kind, templates);
    size_t index;
    json_t *template;
    json_array_foreach (templates, index, template) {
        const struct kind inner = {.api_version = json_text_at(template, "apiVersion"),
                                   .name = json_text_at(template, "kind")};
        if (holds_data(driver, &inner))
            return true;
    }
    return false;
}

static struct kind *kind_new(const struct kube_driver *driver, const char *api_version,
                             const char *name)
{
    struct kind *kind = NEW(struct kind);
    kind->api_version = text_copy(api_version);
    kind->name = text_copy(name);
    kind->traits = KIND_CREATE_IS_REPEATABLE | KIND_CREATE_MARKS | KIND_VIEW_IS_WHOLE;
    if (kube_kind_is(kind, "", "Namespace") ||
        kube_kind_is(kind, "apiextensions.k8s.io", "CustomResourceDefinition"))
        kind->traits |= KIND_IS_CONTAINER;
    if (holds_data(driver, kind) || holds_data_within(driver, kind))
        kind->traits |= KIND_HOLDS_DATA;
    if (is_ack_kind(api_version) || kube_kind_is(kind, "", "Service"))
        kind->traits |= KIND_HAS_UNIQUE_VALUES;
    if (is_ack_kind(api_version))
        kind->foreign_annotations = ACK_PREFIX;
    kind->fields = fields;
    kind->field_count = COUNT_OF(fields) - (kube_kind_is(kind, "", "Secret") ? 0 : 1);
    return kind;
}

bool kube_describe(struct driver *driver, const char *api_version, const char *kind,
                   const struct kind **ret, struct error *err)
{
    struct kube_driver *self = kube_driver_of(driver);
    WITH_LOCK(&self->lock);
    for (size_t i = 0; i < self->kind_count; i++) {
        *ret = self->kinds[i];
        if (text_equal((*ret)->name, kind) && text_equal((*ret)->api_version, api_version))
            return true;
    }
    *ret = *APPEND(self->kinds, self->kind_count) = kind_new(self, api_version, kind);
    return true;
}

void kube_kinds_release(struct kube_driver *driver)
{
    for (size_t i = 0; i < driver->kind_count; i++) {
        free((char *)driver->kinds[i]->api_version);
        free((char *)driver->kinds[i]->name);
        free(driver->kinds[i]);
    }
    free((void *)driver->kinds);
}

/* An object keeps its route, so a cluster that cannot be asked must not be passed over. */
bool kube_has_kind(struct driver *driver, const char *api_version, const char *kind)
{
    const struct kube_resource *resource;
    struct error err;
    if (!kube_discover_optional(kube_driver_of(driver)->kube, api_version, kind, &resource, &err))
        return !text_equal(err.code, KUBE_UNCONFIGURED);
    return resource != NULL;
}

json_t *kube_kind_schema(struct driver *driver, const char *api_version, const char *kind)
{
    const struct kube_driver *self = kube_driver_of(driver);
    /* Another stack is read from the store, so naming one is no reason to ask a cluster. */
    if (!self->options.has_stacks && api_is_in_group(api_version, STACKCTL_GROUP))
        return NULL;
    return kube_schema(self->kube, api_version, kind);
}

static json_t *decode_secret_entry(const json_t *secret, const char *key)
{
    const json_t *plain = json_object_get(json_object_get(secret, "stringData"), key);
    const json_t *encoded = json_object_get(json_object_get(secret, "data"), key);
    if (plain || !json_is_string(encoded))
        return json_share(plain ? plain : encoded);
    AUTO_BUFFER bytes = {0};
    if (!base64_decode(json_string_value(encoded), json_string_length(encoded), &bytes))
        return NULL;
    return json_stringn(buffer_text(&bytes), bytes.length);
}

const struct secret_kind kube_secret_kind = {
    .api_version = "v1",
    .name = "Secret",
    .paths = (const char *const[]){"data", "stringData", "metadata.annotations", NULL},
    .text = decode_secret_entry,
};
