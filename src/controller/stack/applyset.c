#include "controller/stack/applyset.h"

#include "base/digest.h"
#include "base/json.h"
#include "base/text.h"
#include "controller/definition/compiled.h"
#include "controller/definition/crd.h"
#include "controller/runtime.h"

#include <string.h>

#define ID_LABEL APPLYSET_PREFIX "id"
#define TOOLING_ANNOTATION APPLYSET_PREFIX "tooling"
#define NAMESPACES_ANNOTATION APPLYSET_PREFIX "additional-namespaces"
#define HASH_ANNOTATION "internal." KRO_PREFIX "applyset-inventory-hash"

/* Both are sets of texts. */
struct inventory {
    json_t *kinds;
    json_t *namespaces;
};

static void inventory_release(struct inventory *inventory)
{
    json_decref(inventory->kinds);
    json_decref(inventory->namespaces);
}

static char *hash_of(const char *bytes, size_t length)
{
    uint8_t hash[SHA256_SIZE];
    digest_sha256(bytes, length, hash);
    char *text = base64_encode(hash, sizeof(hash));
    base64_make_url_safe(text);
    return text;
}

char *applyset_id(const json_t *instance)
{
    AUTO_FREE char *group = kube_group_of(json_text_at(instance, "apiVersion"));
    AUTO_FREE char *name =
        text_format("%s.%s.%s.%s", kube_name(instance), kube_namespace(instance) ?: "",
                    json_text_at(instance, "kind"), group);
    AUTO_FREE char *hash = hash_of(name, strlen(name));
    return text_format("applyset-%s-v1", hash);
}

bool applyset_is_kros(const json_t *instance)
{
    const char *tooling = kube_annotation(instance, TOOLING_ANNOTATION);
    return tooling ? text_starts_with(tooling, "kro/")
                   : kube_annotation(instance, APPLYSET_KINDS_ANNOTATION) != NULL;
}

static struct inventory inventory_of(const json_t *instance)
{
    return (struct inventory){lifecycle_split(kube_annotation(instance, APPLYSET_KINDS_ANNOTATION)),
                              lifecycle_split(kube_annotation(instance, NAMESPACES_ANNOTATION))};
}

static void add_kind(struct inventory *inventory, const char *api_version, const char *kind)
{
    AUTO_FREE char *group = kube_group_of(api_version);
    AUTO_FREE char *name = text_format("%s%s%s", kind, *group ? "." : "", group);
    json_strings_add(inventory->kinds, name);
}

static char *listed(const json_t *set)
{
    json_auto_t *sorted = json_strings_sorted(set);
    return json_strings_join(sorted, ",");
}

static json_t *metadata_for(const struct controller *controller, const json_t *instance,
                            const struct inventory *inventory)
{
    AUTO_FREE char *id = applyset_id(instance);
    AUTO_FREE char *kinds = listed(inventory->kinds);
    AUTO_FREE char *namespaces = listed(inventory->namespaces);
    AUTO_BUFFER hashed = {0};
    /* kro deletes no instance whose hash is wrong. A NUL separates the three parts. */
    buffer_add(&hashed, id, strlen(id) + 1);
    buffer_add(&hashed, kinds, strlen(kinds) + 1);
    buffer_add_text(&hashed, namespaces);
    AUTO_FREE char *hash = hash_of(hashed.data, hashed.length);
    /* kro takes only an ApplySet whose tooling begins with its own name. */
    AUTO_FREE char *tooling = controller->options->is_as_kro || applyset_is_kros(instance)
                                  ? text_format("kro/%s", controller->version_label)
                                  : text_format("stackctl/v%s", controller->options->version);
    const char *kept =
        applyset_is_kros(instance) ? kube_annotation(instance, TOOLING_ANNOTATION) : NULL;
    return json_pack("{s:{s:s}, s:{s:s, s:s, s:s, s:s+}}", "labels", ID_LABEL, id, "annotations",
                     TOOLING_ANNOTATION, kept ?: tooling, APPLYSET_KINDS_ANNOTATION, kinds,
                     NAMESPACES_ANNOTATION, namespaces, HASH_ANNOTATION, "sha256:", hash);
}

static bool is_for_aws(const struct controller *controller, const char *api_version,
                       const char *kind)
{
    struct driver *direct = controller->registry.drivers[DRIVER_DIRECT];
    struct driver *other = controller->registry.drivers[DRIVER_CLOUD_CONTROL];
    return direct->ops->has_kind(direct, api_version, kind) ||
           other->ops->has_kind(other, api_version, kind);
}

/* A good guess saves a write. */
static void foresee_kinds(const struct controller *controller, const struct definition *definition,
                          struct inventory *inventory)
{
    size_t index;
    json_t *node;
    json_array_foreach (json_at(definition->document, "spec.resources"), index, node) {
        const char *api_version = json_text_at(node, "template.apiVersion");
        const char *kind = json_text_at(node, "template.kind");
        if (api_version && kind && json_is_blank(json_at(node, "includeWhen")) &&
            json_is_blank(json_at(node, "forEach")) && !is_for_aws(controller, api_version, kind))
            add_kind(inventory, api_version, kind);
    }
}

json_t *applyset_foreseen(const struct controller *controller, const struct document *instance)
{
    CLEANUP(inventory_release) struct inventory inventory = inventory_of(instance->object);
    AUTO_COMPILED *newest = compiled_set_definition(controller->compiled_set, instance->definition);
    if (newest && !kube_annotation(instance->object, APPLYSET_KINDS_ANNOTATION))
        foresee_kinds(controller, newest->definition, &inventory);

    json_t *metadata = metadata_for(controller, instance->object, &inventory);
    json_t *labels = json_object_get(metadata, "labels");
    json_object_update_new(
        labels, json_pack("{s:s, s:s, s:O*}", KRO_PREFIX "owned", "true", DEFINITION_NAME_LABEL,
                          instance->definition, DEFINITION_ID_LABEL,
                          newest ? json_at(newest->definition->document, "metadata.uid") : NULL));
    if (!kube_label(instance->object, KRO_VERSION_LABEL))
        json_object_set_new(labels, KRO_VERSION_LABEL, json_string(controller->version_label));
    return metadata;
}

/* One that is in another cluster, or in none, is no member. */
static void add_object(struct inventory *inventory, const json_t *instance, const json_t *at,
                       const char *api_version, const char *kind, const char *id)
{
    const char *cluster = json_text_at(at, "cluster");
    if (!cluster || text_starts_with(cluster, "arn:") || !api_version)
        return;
    add_kind(inventory, api_version, kind);
    const char *slash = id ? strchr(id, '/') : NULL;
    AUTO_FREE char *namespace = slash ? text_copy_part(id, (size_t)(slash - id)) : NULL;
    if (namespace && !text_equal(namespace, kube_namespace(instance)))
        json_strings_add(inventory->namespaces, namespace);
}

static void remove_all(json_t *set, const json_t *unwanted)
{
    for (size_t i = json_array_size(set); i-- > 0;)
        if (json_strings_have(unwanted, json_string_value(json_array_get(set, i))))
            json_array_remove(set, i);
}

/* What else it lists may be something that kro left, which only that list can lead to. */
json_t *applyset_reported(const struct controller *controller, const json_t *instance,
                          const struct report *report, const json_t *recorded)
{
    CLEANUP(inventory_release) struct inventory inventory = inventory_of(instance);
    CLEANUP(inventory_release) struct inventory gone = inventory_of(NULL);
    for (size_t i = 0; i < report->change_count; i++) {
        const struct change *change = report->changes[i];
        bool has_gone = change->action > ACTION_REPLACE && change->state == CHANGE_DONE;
        bool is_coming = report->is_plan && action_writes(change->action);
        if (has_gone || is_coming)
            add_object(has_gone ? &gone : &inventory, instance, change->place, change->api_version,
                       change->kind, change->id);
    }
    remove_all(inventory.kinds, gone.kinds);
    remove_all(inventory.namespaces, gone.namespaces);
    size_t index;
    json_t *object;
    json_array_foreach ((json_t *)recorded, index, object)
        if (!json_is_true(json_at(object, "isRetained")))
            add_object(&inventory, instance, json_at(object, "place"),
                       json_text_at(object, "apiVersion"), json_text_at(object, "kind"),
                       json_text_at(object, "id"));
    return metadata_for(controller, instance, &inventory);
}

void remove_bookkeeping(json_t *instance, enum bookkeeping which)
{
    static const char *const unreleased[][2] = {
        {"labels", ID_LABEL},
        {"labels", APPLYSET_MEMBER_LABEL},
        {"labels", KRO_VERSION_LABEL},
        {"labels", DEFINITION_ID_LABEL},
        {"annotations", TOOLING_ANNOTATION},
        {"annotations", APPLYSET_KINDS_ANNOTATION},
        {"annotations", NAMESPACES_ANNOTATION},
        {"annotations", HASH_ANNOTATION},
    };
    for (size_t i = 0; i < COUNT_OF(unreleased); i++)
        kube_set_metadata(instance, unreleased[i][0], unreleased[i][1], NULL);
    if (which == BOOKKEEPING_UNRELEASED)
        return;
    json_auto_t *labels = json_copy(json_at(instance, "metadata.labels"));
    const char *name;
    json_t *value;
    json_object_foreach (labels, name, value)
        if (kube_is_bookkeeping(name, value))
            kube_set_metadata(instance, "labels", name, NULL);
}
