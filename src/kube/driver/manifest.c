/* From a rendered manifest to what is sent. */
#include "base/digest.h"
#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "kube/driver/parts.h"
#include "kube/metadata.h"

json_t *kube_key_of(const json_t *object)
{
    return json_pack("{s:O*, s:O*}", "namespace", json_at(object, "metadata.namespace"), "name",
                     json_at(object, "metadata.name"));
}

char *kube_id_of(const json_t *object)
{
    const char *namespace = kube_namespace(object);
    return text_format("%s%s%s", namespace ?: "", namespace ? "/" : "", kube_name(object) ?: "");
}

static json_t *without_nulls(const json_t *value)
{
    json_t *member;
    if (json_is_array(value)) {
        json_t *copy = json_array();
        size_t index;
        json_array_foreach (value, index, member)
            json_array_append_new(copy, without_nulls(member));
        return copy;
    }
    if (!json_is_object(value))
        return json_share(value);

    json_t *copy = json_object();
    const char *key;
    json_object_foreach ((json_t *)value, key, member)
        if (!json_is_null(member))
            json_object_set_new_nocheck(copy, key, without_nulls(member));
    return copy;
}

/* The server keeps only `data`, so a key that was applied as `stringData` could never be compared
 * or removed. */
static bool fold_string_data(json_t *fields, struct error *err)
{
    json_auto_t *plain = json_share(json_object_get(fields, "stringData"));
    json_object_del(fields, "stringData");
    if (!plain || unknown_source(json_object_get(fields, "data")))
        return true;
    if (unknown_source(plain)) {
        json_object_set(fields, "data", plain);
        return true;
    }
    if (!json_is_object(plain))
        return error_set(err, ERROR_INVALID, "stringData must be a mapping");

    const char *key;
    json_t *value;
    json_object_foreach (plain, key, value) {
        if (!json_is_string(value) && !unknown_source(value))
            return error_set(err, ERROR_INVALID, "stringData.%s must be a string", key);
        AUTO_FREE char *encoded =
            base64_encode(json_string_value(value) ?: "", json_string_length(value));
        AUTO_BUFFER path = {0};
        buffer_add_text(&path, "data");
        path_add_key(&path, key);
        json_put(fields, path.data,
                 json_is_string(value) ? json_string(encoded) : json_incref(value));
    }
    return true;
}

static void trim_metadata(json_t *fields, const struct kube_resource *resource,
                          const struct lifecycle *lifecycle)
{
    static const char *const set_by_server[] = {
        "uid",           "resourceVersion",           "generation",
        "managedFields", "creationTimestamp",         "deletionTimestamp",
        "selfLink",      "deletionGracePeriodSeconds"};
    json_t *metadata = json_object_get(fields, "metadata");
    for (size_t i = 0; i < COUNT_OF(set_by_server); i++)
        json_object_del(metadata, set_by_server[i]);
    if (!resource->is_namespaced)
        json_object_del(metadata, "namespace");
    if (json_is_blank(json_object_get(metadata, "labels")))
        json_object_del(metadata, "labels");

    /* The garbage collector could take it before we had the chance to cut the tie. */
    if (lifecycle->retain)
        json_object_del(metadata, "ownerReferences");

    /* These name nodes of this stack, and would mislead where the object is a stack itself. */
    kube_set_metadata(fields, "annotations", ANNOTATION_CLUSTER, NULL);
    kube_set_metadata(fields, "annotations", ANNOTATION_DEPENDS_ON, NULL);
    kube_set_metadata(fields, "annotations", ANNOTATION_MOVED_FROM, NULL);
}

static bool check_name(const json_t *fields, const char *path, struct error *err)
{
    const json_t *name = json_at(fields, path);
    if (json_string_length(name) || unknown_source(name))
        return true;
    error_format(err, ERROR_INVALID, "%s is missing", path);
    if (json_at(fields, "metadata.generateName"))
        error_format_hint(err, "an object with a generated name could not be found again");
    return false;
}

bool kube_prepare(const struct call *call, const json_t *manifest,
                  const struct lifecycle *lifecycle, struct resolver *resolver, struct desired *ret,
                  struct error *err)
{
    struct site site;
    if (!site_open(call, &site, err))
        return false;

    json_auto_t *revealed = secret_reveal(manifest);
    json_auto_t *fields = without_nulls(revealed);
    trim_metadata(fields, site.resource, lifecycle);
    if (!check_name(fields, "metadata.name", err) ||
        (site.resource->is_namespaced && !check_name(fields, "metadata.namespace", err)))
        return false;
    if (kube_kind_is(call->kind, "", "Secret") && !fold_string_data(fields, err))
        return false;
    if (is_ack_kind(call->kind->api_version) && !ack_translate_lifecycle(lifecycle, fields, err))
        return false;

    /* Labels that are not known yet must stay so. */
    if (!unknown_source(json_at(fields, "metadata.labels")) &&
        !unknown_source(json_at(fields, "metadata.annotations")))
        kube_add_membership(call, fields);

    *ret = (struct desired){.key = kube_key_of(fields)};
    ret->id = unknown_within(ret->key) ? NULL : kube_id_of(fields);
    ret->fields = TAKE(fields);
    return true;
}

static void keep_bookkeeping(json_t *body, const json_t *live, const char *map)
{
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(json_object_get(live, "metadata"), map), name, value) {
        bool is_set = json_object_get(json_object_get(json_at(body, "metadata"), map), name);
        if (!is_set && kube_is_bookkeeping(name, value))
            kube_set_metadata(body, map, name, json_incref(value));
    }
}

json_t *kube_applied_body(const json_t *fields, const json_t *marks, const json_t *live)
{
    json_t *body = without_nulls(fields);
    keep_bookkeeping(body, live, "labels");
    keep_bookkeeping(body, live, "annotations");
    kube_add_marks(body, marks, false);
    return body;
}
