/* Writes to a served object, whose own events must not bring its key up again. */
#include "base/json.h"
#include "base/lock.h"
#include "base/text.h"
#include "controller/watch/copies.h"
#include "kube/client.h"
#include "kube/metadata.h"

static void begin_write(struct documents *documents, const char *key)
{
    WITH_LOCK(&documents->lock);
    struct copy *copy = table_get(&documents->copies, key);
    if (copy)
        copy->is_being_written = true;
}

/* `known` is the object as written, or as it was before if the write failed. */
static void end_write(struct documents *documents, const char *key, json_t *known)
{
    WITH_LOCK(&documents->lock);
    struct copy *copy = table_get(&documents->copies, key);
    if (!copy)
        return;
    copy->is_being_written = false;
    if (copy->version > kube_version(known))
        queue_add(documents->queue, key);
    else
        copy_fill(copy, known);
}

static bool send_patch(struct documents *documents, struct document *document, const char *suffix,
                       const char *content_type, const json_t *patch, struct error *err)
{
    const char *namespace = kube_namespace(document->object);
    const char *name = kube_name(document->object);
    AUTO_FREE char *key = document_key(document->resource, namespace, name);
    AUTO_FREE char *object_path = kube_path(document->resource, namespace, name);
    AUTO_FREE char *path = text_format("%s%s", object_path, suffix);
    struct kube_request request = {.method = "PATCH",
                                   .path = path,
                                   .query = "fieldManager=" KUBE_FIELD_MANAGER "-controller",
                                   .body = patch,
                                   .content_type = content_type};
    json_t *written = NULL;
    begin_write(documents, key);
    bool is_done = kube_call(documents->kube, &request, &written, err);
    if (is_done) {
        json_decref(document->object);
        document->object = written;
    } else if (kube_is_not_found(err)) {
        err->kind = ERROR_CONFLICT;
    }
    end_write(documents, key, document->object);
    return is_done;
}

bool documents_patch(struct documents *documents, struct document *document, json_t *merge_patch,
                     struct error *err)
{
    json_put(merge_patch, "metadata.resourceVersion",
             json_share(json_at(document->object, "metadata.resourceVersion")));
    return send_patch(documents, document, "", KUBE_MERGE_PATCH, merge_patch, err);
}

bool documents_set_status(struct documents *documents, struct document *document,
                          const json_t *status, struct error *err)
{
    if (json_same(json_object_get(document->object, "status"), status))
        return true;
    json_auto_t *patch = json_pack("[{s:s, s:s, s:O}, {s:s, s:s, s:O}]", "op", "replace", "path",
                                   "/metadata/resourceVersion", "value",
                                   json_at(document->object, "metadata.resourceVersion"), "op",
                                   "add", "path", "/status", "value", status);
    return send_patch(documents, document, "/status", KUBE_JSON_PATCH, patch, err);
}
