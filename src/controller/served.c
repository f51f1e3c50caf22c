#include "controller/served.h"

#include "base/json.h"
#include "base/text.h"
#include "kube/metadata.h"

bool is_being_deleted(const json_t *object)
{
    return json_at(object, "metadata.deletionTimestamp") != NULL;
}

bool has_finalizer(const json_t *object)
{
    const json_t *finalizers = json_at(object, "metadata.finalizers");
    return json_strings_have(finalizers, FINALIZER) || json_strings_have(finalizers, KRO_FINALIZER);
}

static json_t *finalizers_of_others(const json_t *object)
{
    json_t *others = json_array();
    size_t index;
    json_t *name;
    json_array_foreach (json_at(object, "metadata.finalizers"), index, name)
        if (!text_equal(json_string_value(name), FINALIZER) &&
            !text_equal(json_string_value(name), KRO_FINALIZER))
            json_array_append(others, name);
    return others;
}

bool is_as_kro(const struct controller *controller, const struct document *document)
{
    return controller->options->is_as_kro && document->resource != controller->graph_kind;
}

static void add_missing(json_t *patch, const json_t *object, const json_t *metadata,
                        const char *map)
{
    const json_t *present = json_object_get(json_object_get(object, "metadata"), map);
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(metadata, map), name, value)
        if (!json_equal(json_object_get(present, name), value))
            kube_set_metadata(patch, map, name, json_incref(value));
}

bool hold_document(struct controller *controller, struct document *document, const json_t *metadata,
                   struct error *err)
{
    json_auto_t *patch = json_object();
    const json_t *present = json_at(document->object, "metadata.finalizers");
    const char *own = is_as_kro(controller, document) ? KRO_FINALIZER : FINALIZER;
    const char *other = is_as_kro(controller, document) ? FINALIZER : KRO_FINALIZER;
    if (!json_strings_have(present, own) || json_strings_have(present, other)) {
        json_t *finalizers = finalizers_of_others(document->object);
        json_strings_add(finalizers, own);
        json_put(patch, "metadata.finalizers", finalizers);
    }
    add_missing(patch, document->object, metadata, "labels");
    add_missing(patch, document->object, metadata, "annotations");
    return json_is_blank(patch) || documents_patch(controller->documents, document, patch, err);
}

bool release_document(struct controller *controller, struct document *document, struct error *err)
{
    json_auto_t *patch = json_object();
    json_put(patch, "metadata.finalizers", finalizers_of_others(document->object));
    return documents_patch(controller->documents, document, patch, err);
}

struct pause pause_after_failed_write(const struct controller *controller,
                                      const struct document *document, const struct error *err)
{
    if (err->kind != ERROR_CONFLICT) {
        AUTO_FREE char *key = document_key(document->resource, kube_namespace(document->object),
                                           kube_name(document->object));
        log_setback(controller->log, "cannot write", key, err);
    }
    return RETRY_PAUSE;
}
