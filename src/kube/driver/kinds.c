/* Kinds are described without asking the cluster, which may not exist yet. */
#include "base/lock.h"
#include "base/text.h"
#include "kube/driver/parts.h"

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

static struct kind *kind_new(const struct kube_driver *driver, const char *api_version,
                             const char *name)
{
    struct kind *kind = NEW(struct kind);
    kind->api_version = text_copy(api_version);
    kind->name = text_copy(name);
    kind->traits = KIND_CREATE_IS_REPEATABLE | KIND_VIEW_IS_WHOLE;
    if (holds_data(driver, kind))
        kind->traits |= KIND_HOLDS_DATA;
    if (is_ack_kind(api_version))
        kind->traits |= KIND_PASSES_ACK_ANNOTATIONS;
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
