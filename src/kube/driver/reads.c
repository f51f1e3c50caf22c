#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "kube/driver/parts.h"
#include "kube/metadata.h"
#include "kube/observer.h"
#include "kube/selector.h"

/* How far the observer is believed. */
enum trust {
    TRUST_NOTHING = 0,
    TRUST_CONTENT = 1 << 0,
    TRUST_ABSENCE = 1 << 1,
};

/* A path that is not served may be that of a CRD that has changed or gone. */
static bool notice_stale_discovery(const struct site *site, struct error *err)
{
    if (err->kind != ERROR_ABSENT)
        return false;
    AUTO_FREE char *group = kube_group_of(site->resource->api_version);
    kube_forget_group(site->kube, group);
    return error_set(err, ERROR_BUSY, "the cluster does not serve %s just now",
                     site->resource->plural);
}

bool site_fetch(const struct site *site, const char *namespace, const char *name, json_t **ret,
                struct error *err)
{
    AUTO_FREE char *path = kube_path(site->resource, namespace, name);
    if (!kube_get(site->kube, &(struct kube_request){.path = path, .user = site->user}, ret, err))
        return notice_stale_discovery(site, err);
    if (site->observer)
        site->observer->saw(site->observer, site->resource, namespace, name, *ret);
    return true;
}

static bool get(const struct site *site, const char *given_namespace, const char *name,
                unsigned trust, json_t **ret, struct error *err)
{
    const char *namespace = site->resource->is_namespaced ? given_namespace : NULL;
    if (!name || !*name || (site->resource->is_namespaced && (!namespace || !*namespace)))
        return error_set(err, ERROR_INVALID, "a %s is found by its name%s", site->resource->kind,
                         site->resource->is_namespaced ? " and namespace" : "");

    /* What the observer knows was read with other rights than a tenant's. */
    json_auto_t *known = NULL;
    if (site->observer &&
        site->observer->recall(site->observer, site->resource, namespace, name,
                               site->user ? NULL : &known) &&
        trust & (known ? TRUST_CONTENT : TRUST_ABSENCE)) {
        site->observer->saw(site->observer, site->resource, namespace, name, known);
        *ret = TAKE(known);
        return true;
    }
    return site_fetch(site, namespace, name, ret, err);
}

/* A key of the object's own must not pass for a placeholder. */
static json_t *without_reserved_keys(const json_t *value)
{
    json_t *copy = NULL;
    size_t index;
    const char *key;
    json_t *member;
    json_array_foreach (value, index, member) {
        copy = copy ?: json_array();
        json_array_append_new(copy, without_reserved_keys(member));
    }
    json_object_foreach ((json_t *)value, key, member) {
        copy = copy ?: json_object();
        if (!placeholder_key_is_reserved(key))
            json_object_set_new(copy, key, without_reserved_keys(member));
    }
    return copy ?: json_share(value);
}

static json_t *content_of(const json_t *live)
{
    json_auto_t *content = kube_copy(live);
    kube_remove_marks(content);
    json_put(content, "metadata.managedFields", NULL);
    /* It repeats the whole object, a Secret's data included. */
    kube_set_metadata(content, "annotations", KUBE_LAST_APPLIED, NULL);
    if (unknown_within(content) || secret_within(content))
        return without_reserved_keys(content);
    return TAKE(content);
}

/* The object may be a stack, whose status has a mask for each secret output. */
static json_t *with_masks_wrapped(const json_t *content)
{
    json_auto_t *status = masks_wrap(json_object_get(content, "status"));
    if (status == json_object_get(content, "status"))
        return json_share(content);
    json_t *view = json_copy((json_t *)content);
    json_object_set(view, "status", status);
    return view;
}

static json_t *view_of(const struct kind *kind, const json_t *content)
{
    const json_t *data = json_object_get(content, "data");
    if (!data || !kube_kind_is(kind, "", "Secret"))
        return with_masks_wrapped(content);

    json_t *hidden = json_object();
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)data, key, value)
        json_object_set_new(hidden, key, secret_new(value));
    json_t *view = json_copy((json_t *)content);
    json_object_set_new(view, "data", hidden);
    return view;
}

/* Objects of a CRD's kind can follow only once discovery shows it. */
static bool is_kind_served(const struct site *site, const json_t *definition)
{
    size_t index;
    json_t *version;
    json_array_foreach (json_at(definition, "spec.versions"), index, version) {
        if (!json_is_true(json_object_get(version, "served")))
            continue;
        AUTO_FREE char *api_version =
            text_format("%s/%s", json_text_at(definition, "spec.group") ?: "",
                        json_text_at(version, "name") ?: "");
        const struct kube_resource *resource;
        struct error ignored;
        return kube_discover(site->kube, api_version,
                             json_text_at(definition, "spec.names.kind") ?: "", &resource,
                             &ignored);
    }
    return true;
}

static void judge(struct object *object, const struct call *call, const struct site *site)
{
    if (json_at(object->memo, "metadata.deletionTimestamp")) {
        const json_t *finalizers = json_at(object->memo, "metadata.finalizers");
        AUTO_FREE char *names = json_strings_join(finalizers, ", ");
        object->state = OBJECT_DELETING;
        object->reason = text_format("being deleted%s%s", *names ? ", held by " : "", names);
    } else if (kube_kind_is(call->kind, "apiextensions.k8s.io", "CustomResourceDefinition") &&
               !is_kind_served(site, object->memo)) {
        object->state = OBJECT_UNREADY;
        object->reason = text_copy("its kind is not served yet");
        site_lose_sight(site);
    }
}

struct object *kube_object_from(const struct call *call, const struct site *site, json_t *live)
{
    struct object *object = NEW(struct object);
    object->memo = json_incref(live);
    object->id = kube_id_of(live);
    object->key = kube_key_of(live);
    object->identity = kube_key_of(live);
    json_put(object->identity, "uid", json_share(json_at(live, "metadata.uid")));
    object->fields = content_of(live);
    object->view = view_of(call->kind, object->fields);
    object->marks = kube_marks_of(call, live);
    object->goes_unmarked = kube_driver_of(call->driver)->options.is_as_kro;
    /* kro takes what nobody owns. What holds data would then go with the instance. */
    bool is_free = object->goes_unmarked && !kube_label(live, KRO_INSTANCE_ID_LABEL) &&
                   !(call->kind->traits & (KIND_HOLDS_DATA | KIND_IS_CONTAINER));
    object->is_inherited =
        json_is_blank(object->marks) && (is_free || kube_is_inherited(call, live));
    judge(object, call, site);
    return object;
}

/* A stack that is being deleted may have lost its rights along with its namespace. */
static bool open_for_reading(const struct call *call, struct site *ret, struct error *err)
{
    if (!site_reopen(call, ret, err))
        return false;
    if (kube_driver_of(call->driver)->options.is_deleting)
        ret->user = NULL;
    return true;
}

static bool check_adoption_fields(const json_t *given, struct error *err)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)given, key, value)
        if (!text_equal(key, "name") && !text_equal(key, "namespace"))
            return error_set(err, ERROR_INVALID,
                             "adoption-fields of a Kubernetes object has only \"name\" and "
                             "\"namespace\", not \"%s\"",
                             key);
    return true;
}

bool kube_find(const struct call *call, const struct query *query, struct object_list *ret,
               struct error *err)
{
    /* Every object has a name, so none is ever looked for by its marks. */
    const json_t *key = query->key ?: query->adoption_fields;
    if (!key)
        return true;
    struct site site;
    if (!check_adoption_fields(query->adoption_fields, err) || !open_for_reading(call, &site, err))
        return false;
    if (!site.resource)
        return true;

    /* A wrong absence does no harm, as `create` never overwrites. */
    unsigned trust = TRUST_ABSENCE | (call->wants_fresh ? TRUST_NOTHING : TRUST_CONTENT);
    const char *namespace = json_text_at(key, "namespace") ?: kube_namespace(call->document);
    json_auto_t *live = NULL;
    if (!get(&site, namespace, json_text_at(key, "name"), trust, &live, err))
        return false;
    if (live)
        *APPEND(ret->items, ret->count) = kube_object_from(call, &site, live);
    return true;
}

bool kube_read(const struct call *call, const json_t *identity, struct object **ret,
               struct error *err)
{
    struct site site;
    if (!open_for_reading(call, &site, err))
        return false;

    const char *namespace = json_text_at(identity, "namespace");
    const char *name = json_text_at(identity, "name");
    const json_t *uid = json_object_get(identity, "uid");
    json_auto_t *live = NULL;
    if (site.resource &&
        !get(&site, namespace, name, call->wants_fresh ? TRUST_NOTHING : TRUST_CONTENT, &live, err))
        return false;
    /* An object that has taken the name is not ours. */
    bool is_same = live && json_equal(json_at(live, "metadata.uid"), uid);
    *ret = is_same ? kube_object_from(call, &site, live) : NULL;
    return true;
}

static json_t *external_view(const struct call *call, const json_t *live)
{
    json_auto_t *content = content_of(live);
    return view_of(call->kind, content);
}

static bool look_up_all(const struct call *call, const struct site *site, const char *namespace,
                        const json_t *selector, json_t **ret, struct error *err)
{
    AUTO_FREE char *text = NULL;
    if (!selector_to_text(selector, &text, err))
        return false;
    if (site->observer)
        site->observer->select(site->observer, site->resource, namespace, selector);

    AUTO_FREE char *path = kube_path(site->resource, namespace, NULL);
    struct kube_request request = {.path = path, .selector = text, .user = site->user};
    json_auto_t *items = NULL;
    if (!kube_list(site->kube, &request, &items, err))
        return notice_stale_discovery(site, err);

    *ret = json_array();
    size_t index;
    json_t *live;
    json_array_foreach (items, index, live) {
        if (site->observer)
            site->observer->saw(site->observer, site->resource, kube_namespace(live),
                                kube_name(live), live);
        json_array_append_new(*ret, external_view(call, live));
    }
    return true;
}

bool kube_look_up(const struct call *call, const json_t *reference, json_t **ret,
                  struct object_list *named, struct error *err)
{
    struct site site;
    if (!site_open(call, &site, err))
        return false;
    bool is_scoped = site.resource->is_namespaced && !text_equal(kube_namespace(reference), "");
    const char *namespace = is_scoped ? kube_namespace(reference) : NULL;
    const json_t *selector = json_at(reference, "metadata.selector");
    if (selector)
        return look_up_all(call, &site, namespace, selector, ret, err);

    json_auto_t *live = NULL;
    if (!get(&site, namespace, kube_name(reference),
             call->wants_fresh ? TRUST_NOTHING : TRUST_CONTENT, &live, err))
        return false;
    if (!live)
        return error_set(err, ERROR_ABSENT, "there is no %s \"%s\"%s%s", call->kind->name,
                         kube_name(reference), namespace ? " in " : "", namespace ?: "");
    *ret = external_view(call, live);
    struct object *object = *APPEND(named->items, named->count) = NEW(struct object);
    *object = (struct object){.id = kube_id_of(live), .marks = kube_marks(live)};
    return true;
}
