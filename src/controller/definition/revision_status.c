/* A GraphRevision's status says whether it compiles, and shows its graph as a definition's does. */
#include "base/json.h"
#include "base/text.h"
#include "controller/conditions.h"
#include "controller/definition/graph_revisions.h"
#include "controller/served.h"
#include "graph/describe.h"

#include <string.h>

#define CONDITION_VERIFIED "GraphVerified"

static json_t *with_ids(const json_t *names)
{
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(names); i++)
        json_array_append_new(list, json_pack("{s:O}", "id", json_array_get(names, i)));
    return list;
}

void status_describe_graph(json_t *status, const struct definition *definition)
{
    json_auto_t *nodes = definition_describe(definition);
    json_t *order = json_array();
    json_t *resources = json_array();
    size_t index;
    json_t *node;
    json_array_foreach (nodes, index, node) {
        json_t *id = json_object_get(node, "id");
        const json_t *dependencies = json_object_get(node, "dependencies");
        json_array_append(order, id);
        if (json_array_size(dependencies))
            json_array_append_new(resources, json_pack("{s:O, s:o}", "id", id, "dependencies",
                                                       with_ids(dependencies)));
    }
    json_object_set_new(status, "topologicalOrder", order);
    json_object_set_new(status, "resources", resources);
}

static bool verify(struct controller *controller, struct document *document, struct error *err)
{
    const json_t *revision = document->object;
    const char *name = json_text_at(revision, "spec.snapshot.name");
    json_auto_t *shell =
        json_pack("{s:s, s:s, s:{s:s*}}", "apiVersion", kube_definitions.api_version, "kind",
                  kube_definitions.kind, "metadata", "name", name);
    json_auto_t *errors = json_array(), *status = json_pack("{s:[]}", "conditions");
    AUTO_COMPILED *compiled = graph_revision_compile(controller, shell, revision, errors);
    AUTO_BUFFER message = {0};
    describe_errors(&message, errors);
    json_t *conditions = json_object_get(status, "conditions");
    condition_add(conditions, revision,
                  compiled
                      ? (struct condition){CONDITION_VERIFIED, "True", "Verified", "it compiles"}
                      : (struct condition){CONDITION_VERIFIED, "False", "InvalidGraph",
                                           buffer_text(&message)});
    condition_add_ready(conditions, revision);
    if (compiled)
        status_describe_graph(status, compiled->definition);
    return documents_set_status(controller->documents, document, status, err);
}

static bool is_verified(const struct document *document)
{
    return condition_is_true(json_at(document->object, "status.conditions"), CONDITION_VERIFIED);
}

/* Its definition has to hear of one that someone else has made or deleted. */
struct pause reconcile_graph_revision(struct controller *controller, const char *name,
                                      struct document *document)
{
    const char *ending = strrchr(name, '-');
    AUTO_FREE char *stem = text_copy_part(name, ending ? (size_t)(ending - name) : 0);
    const json_t *revision = document ? document->object : NULL;
    AUTO_FREE char *key = document_key(controller->definition_kind, NULL,
                                       json_text_at(revision, "spec.snapshot.name") ?: stem);
    if (!graph_revision_is_ours(revision) || !json_at(revision, "metadata.ownerReferences"))
        queue_add(controller->queue, key);
    if (!document)
        return (struct pause){0};

    struct error err;
    if (is_being_deleted(revision)
            ? has_finalizer(revision) && !release_document(controller, document, &err)
            : !is_verified(document) && !verify(controller, document, &err))
        return pause_after_failed_write(controller, document, &err);
    return is_verified(document) || is_being_deleted(document->object) ? (struct pause){0}
                                                                       : RETRY_PAUSE;
}
