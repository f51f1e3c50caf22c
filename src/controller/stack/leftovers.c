#include "controller/stack/leftovers.h"

#include "base/json.h"
#include "base/text.h"
#include "controller/stack/applyset.h"
#include "kube/client.h"
#include "kube/discovery.h"
#include "kube/metadata.h"

#include <string.h>

static bool asks_to_stay(const json_t *object)
{
    return text_equal(kube_annotation(object, ANNOTATION_PREFIX "deletion-policy"), "retain") ||
           text_equal(kube_annotation(object, ANNOTATION_PREFIX "protect"), "true") ||
           text_equal(kube_annotation(object, ANNOTATION_PREFIX "read-only"), "true");
}

/* Labels get copied to other objects; a field manager does not. */
static bool is_leftover(const json_t *object)
{
    json_auto_t *marks = kube_marks(object);
    size_t index;
    json_t *entry;
    json_array_foreach (json_at(object, "metadata.managedFields"), index, entry)
        if (text_equal(json_text_at(entry, "manager"), KRO_FIELD_MANAGER))
            return json_is_blank(marks) && !asks_to_stay(object);
    return false;
}

/* `group_kind` is KIND or KIND.GROUP. */
static bool add_leftovers(struct kube *kube, const json_t *instance, char *group_kind,
                          json_t *found, struct error *err)
{
    const char *kind = strsep(&group_kind, ".");
    AUTO_FREE char *api_version = group_kind ? text_format("%s/v1", group_kind) : text_copy("v1");
    const struct kube_resource *resource;
    if (!kube_discover_any_version(kube, api_version, kind, &resource, err))
        return false;
    if (!resource)
        return true;

    AUTO_FREE char *path = kube_path(resource, NULL, NULL);
    AUTO_FREE char *selector =
        text_format(KRO_INSTANCE_ID_LABEL "=%s", json_text_at(instance, "metadata.uid"));
    json_auto_t *objects = NULL;
    if (!kube_list(kube, &(struct kube_request){.path = path, .selector = selector}, &objects, err))
        return false;
    size_t index;
    json_t *object;
    json_array_foreach (objects, index, object)
        if (is_leftover(object))
            json_array_append(found, object);
    return true;
}

static long order_of(const json_t *object)
{
    return strtol(kube_annotation(object, KRO_WAVE_ANNOTATION) ?: "", NULL, 10);
}

/* The object's UID serves as its token. *ret stays NULL if the object has gone meanwhile. */
static bool make_record(struct driver *driver, const json_t *object, json_t **ret,
                        struct error *err)
{
    const char *api_version = json_text_at(object, "apiVersion");
    const char *kind = json_text_at(object, "kind");
    json_auto_t *key =
        json_pack("{ss*, ss}", "namespace", kube_namespace(object), "name", kube_name(object));
    json_auto_t *place = NULL;
    struct call call = {.driver = driver};
    AUTO_OBJECTS found = {0};
    if (!driver->ops->describe(driver, api_version, kind, &call.kind, err) ||
        !driver->ops->locate(driver, call.kind, object, &(struct lifecycle){0}, NULL, &place, err))
        return false;
    call.place = place;
    call.wants_fresh = true;
    if (!driver->ops->find(&call, &(struct query){.key = key}, &found, err))
        return false;
    const json_t *uid = json_at(object, "metadata.uid");
    if (!found.count || !json_equal(json_at(found.items[0]->view, "metadata.uid"), uid))
        return true;
    *ret = json_pack(
        "{ss, sO, ss, ss, ss, ss, sO, sO, ss, sb, s[]}", "status", "superseded", "token", uid,
        "node", kube_label(object, KRO_PREFIX "node-id") ?: kube_name(object), "driver",
        driver->ops->name, "apiVersion", api_version, "kind", kind, "place", place, "identity",
        found.items[0]->identity, "id", found.items[0]->id, "seen", true, "dependencies");
    json_object_update(*ret, key);
    return true;
}

bool leftovers_find(struct kube *kube, struct driver *driver, const json_t *instance, json_t **ret,
                    struct error *err)
{
    if (asks_to_stay(instance))
        return true;
    AUTO_FREE char *kinds = text_copy(kube_annotation(instance, APPLYSET_KINDS_ANNOTATION) ?: "");
    json_auto_t *found = json_array();
    char *rest = kinds;
    for (char *group_kind; (group_kind = strsep(&rest, ","));)
        if (*group_kind && !add_leftovers(kube, instance, group_kind, found, err))
            return false;

    json_auto_t *records = json_array();
    for (size_t i = 0; i < json_array_size(found); i++) {
        json_t *record = NULL;
        if (!make_record(driver, json_array_get(found, i), &record, err))
            return false;
        for (size_t j = 0; j < json_array_size(found); j++)
            if (order_of(json_array_get(found, j)) < order_of(json_array_get(found, i)))
                json_array_append(json_object_get(record, "dependencies"),
                                  json_at(json_array_get(found, j), "metadata.uid"));
        json_array_append_new(records, record);
    }
    *ret = TAKE(records);
    return true;
}
