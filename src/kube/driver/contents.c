/* What deleting a Namespace or a CustomResourceDefinition would delete with it. */
#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "graph/lifecycle.h"
#include "kube/client.h"
#include "kube/driver/parts.h"
#include "kube/metadata.h"
#include "kube/resource.h"

struct search {
    const struct call *call;
    struct kube *kube;
    const char *namespace; /* NULL for the objects of a CustomResourceDefinition */
    json_t *found;
};

static bool is_part_of_another(const json_t *item)
{
    size_t index;
    json_t *owner;
    json_array_foreach (json_at(item, "metadata.ownerReferences"), index, owner)
        if (json_is_true(json_object_get(owner, "controller")))
            return true;
    return false;
}

/* Deleting a stack deletes its objects, wherever they are. */
static bool is_stack(const json_t *item)
{
    size_t index;
    json_t *finalizer;
    json_array_foreach (json_at(item, "metadata.finalizers"), index, finalizer)
        if (text_starts_with(json_string_value(finalizer), ANNOTATION_PREFIX) ||
            text_starts_with(json_string_value(finalizer), KRO_PREFIX))
            return true;
    return false;
}

/* Kubernetes and operators fill every namespace with small unmarked objects of their own. */
static bool is_of_value(const struct search *search, const struct kind *kind, const json_t *item)
{
    return json_is_blank(json_at(item, "metadata.ownerReferences")) &&
           (!search->namespace || (kind->traits & KIND_HOLDS_DATA) || is_stack(item));
}

static bool search_resource(const struct search *search, const struct kube_resource *resource,
                            struct error *err)
{
    AUTO_FREE char *path = kube_path(resource, search->namespace, NULL);
    json_auto_t *items = NULL;
    const struct kind *kind;
    if (!kube_describe(search->call->driver, resource->api_version, resource->kind, &kind, err))
        return false;
    if (!kube_list(search->kube, &(struct kube_request){.path = path, .accept = KUBE_METADATA_LIST},
                   &items, err)) {
        if (err->kind == ERROR_DENIED)
            json_array_append_new(search->found, json_pack("{ss}", "kind", resource->kind));
        return err->kind == ERROR_DENIED || err->kind == ERROR_ABSENT;
    }

    size_t index;
    json_t *item;
    json_array_foreach (items, index, item) {
        json_auto_t *marks = kube_marks_of(search->call, item);
        bool is_inherited = json_is_blank(marks) && kube_is_inherited(search->call, item);
        AUTO_FREE char *id = kube_id_of(item);
        if (!json_at(item, "metadata.deletionTimestamp") && !is_part_of_another(item) &&
            (!json_is_blank(marks) || is_of_value(search, kind, item)))
            json_array_append_new(search->found,
                                  json_pack("{ss, ss, sO?, sb}", "kind", resource->kind, "id", id,
                                            "marks", marks, "isInherited", is_inherited));
    }
    return true;
}

/* Events are many, and Endpoints copy their Service's metadata. */
static bool search_group(const struct search *search, const char *api_version, struct error *err)
{
    AUTO_FREE char *path = kube_api_path(api_version);
    json_auto_t *listing = NULL;
    if (!kube_call(search->kube, &(struct kube_request){.path = path}, &listing, err))
        return err->kind == ERROR_ABSENT;
    size_t index;
    json_t *item;
    json_array_foreach (json_at(listing, "resources"), index, item) {
        const struct kube_resource resource = {api_version, json_text_at(item, "kind"),
                                               json_text_at(item, "name"), true};
        if (resource.kind && resource.plural && json_is_true(json_at(item, "namespaced")) &&
            json_strings_have(json_at(item, "verbs"), "list") &&
            json_strings_have(json_at(item, "verbs"), "delete") &&
            !text_is_one_of(resource.plural, "events endpoints") &&
            !search_resource(search, &resource, err))
            return false;
    }
    return true;
}

static bool search_namespace(const struct search *search, struct error *err)
{
    json_auto_t *listing = NULL;
    if (!search_group(search, "v1", err) ||
        !kube_call(search->kube, &(struct kube_request){.path = "/apis"}, &listing, err))
        return false;
    /* Not every kind of a group is in its preferred version. */
    json_auto_t *versions = json_array();
    size_t index;
    json_t *entry;
    json_array_foreach (json_at(listing, "groups"), index, entry)
        json_array_extend(versions, json_object_get(entry, "versions"));
    json_array_foreach (versions, index, entry) {
        const char *api_version = json_text_at(entry, "groupVersion");
        if (api_version && !search_group(search, api_version, err))
            return false;
    }
    return true;
}

static bool search_definition(const struct search *search, const json_t *definition,
                              struct error *err)
{
    size_t index;
    json_t *version;
    json_array_foreach (json_at(definition, "spec.versions"), index, version) {
        if (!json_is_true(json_object_get(version, "served")))
            continue;
        AUTO_FREE char *api_version = text_format("%s/%s", json_text_at(definition, "spec.group"),
                                                  json_text_at(version, "name"));
        const struct kube_resource resource = {
            api_version, json_text_at(definition, "spec.names.kind"),
            json_text_at(definition, "spec.names.plural"), false};
        return search_resource(search, &resource, err);
    }
    return true;
}

/* With the driver's own rights, as a tenant may not see all that it could destroy. */
bool kube_contents(const struct call *call, const struct object *object, json_t *ret,
                   struct error *err)
{
    struct site site;
    if (!site_reopen(call, &site, err))
        return false;
    bool is_namespace = kube_kind_is(call->kind, "", "Namespace");
    const struct search search = {call, site.kube, is_namespace ? kube_name(object->memo) : NULL,
                                  ret};
    return is_namespace ? search_namespace(&search, err)
                        : search_definition(&search, object->memo, err);
}
