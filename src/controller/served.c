#include "controller/served.h"

#include "graph/base/clock.h"
#include "graph/base/json.h"
#include "graph/base/text.h"
#include "graph/project.h"
#include "kube/client.h"
#include "kube/metadata.h"

#include <string.h>

#define KRO_FINALIZER KRO_PREFIX "finalizer"

enum { EVENT_MESSAGE_LIMIT = 1024 };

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

bool hold_document(struct controller *controller, struct document *document, const json_t *labels,
                   struct error *err)
{
    json_auto_t *patch = json_object();
    const json_t *present = json_at(document->object, "metadata.finalizers");
    if (!json_strings_have(present, FINALIZER) || json_strings_have(present, KRO_FINALIZER)) {
        json_t *finalizers = finalizers_of_others(document->object);
        json_strings_add(finalizers, FINALIZER);
        json_put(patch, "metadata.finalizers", finalizers);
    }
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)labels, name, value)
        if (!text_equal(kube_label(document->object, name), json_string_value(value)))
            kube_set_metadata(patch, "labels", name, json_incref(value));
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

json_t *document_for_compiler(const json_t *object)
{
    json_t *document = kube_copy(object);
    json_object_del(document, "status");
    kube_remove_marks(document);
    kube_set_metadata(document, "annotations", APPROVE_ANNOTATION, NULL);
    return document;
}

/* A schema that we have kept may be older than the CRD that the document was written for. */
static void forget_custom_schemas(struct kube *kube, const json_t *object)
{
    size_t index;
    json_t *node;
    json_array_foreach (json_at(object, "spec.resources"), index, node) {
        AUTO_FREE char *group = kube_group_of(json_text_at(node, "template.apiVersion")
                                                  ?: json_text_at(node, "externalRef.apiVersion")
                                                  ?: "");
        if (strchr(group, '.'))
            kube_forget_group(kube, group);
    }
}

struct project *compile_document(const struct controller *controller, const json_t *object,
                                 json_t *errors)
{
    struct project_options options = {.catalog = &controller->catalog,
                                      .keeps_nested_instances = true};
    CLEANUP(project_free_at) struct project *project = project_new(&options);
    json_auto_t *document = document_for_compiler(object);
    if (project_add_document(project, document, errors) && project_compile(project, errors))
        return TAKE(project);
    forget_custom_schemas(controller->kube, object);
    return NULL;
}

void record_event(const struct controller *controller, const json_t *object, const char *type,
                  const char *reason, const char *message)
{
    static const struct kube_resource events = {"v1", "Event", "events", true};
    char short_message[EVENT_MESSAGE_LIMIT];
    text_copy_into(short_message, sizeof(short_message), message);
    json_auto_t *now = clock_to_json(clock_wall_ms());
    json_auto_t *subject =
        json_pack("{s:O, s:O, s:s*, s:s, s:O}", "apiVersion", json_at(object, "apiVersion"), "kind",
                  json_at(object, "kind"), "namespace", kube_namespace(object), "name",
                  kube_name(object), "uid", json_at(object, "metadata.uid"));
    json_auto_t *event =
        json_pack("{s:{s:s+}, s:O, s:s, s:s, s:s, s:{s:s}, s:O, s:O, s:i}", "metadata",
                  "generateName", kube_name(object), "-", "involvedObject", subject, "type", type,
                  "reason", reason, "message", short_message, "source", "component", "stackctl",
                  "firstTimestamp", now, "lastTimestamp", now, "count", 1);

    AUTO_FREE char *path = kube_path(&events, kube_namespace(object) ?: "default", NULL);
    struct kube_request request = {.method = "POST",
                                   .path = path,
                                   .body = event,
                                   .accept = KUBE_METADATA,
                                   .is_sent_once = true};
    struct error err;
    /* A namespace that is being deleted denies it, and nobody would read it there. */
    if (!kube_call(controller->kube, &request, NULL, &err) && err.kind != ERROR_DENIED)
        log_setback(controller->log, "cannot record an event", kube_name(object), &err);
}
