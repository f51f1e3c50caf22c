#include "cli/snapshot.h"

#include "base/json.h"
#include "base/text.h"
#include "cli/view/values.h"

json_t *snapshot_of_inputs(const struct inputs *inputs)
{
    json_t *snapshot = project_inputs(inputs->project);
    json_object_set(snapshot, "naming", inputs->naming);
    return snapshot;
}

static char *document_key(const json_t *document, const char *default_namespace)
{
    const json_t *metadata = json_object_get(document, "metadata");
    const char *namespace = json_text_at(metadata, "namespace");
    return text_format("%s %s %s %s", value_text(document, "apiVersion"),
                       value_text(document, "kind"), namespace ? namespace : default_namespace,
                       value_text(metadata, "name"));
}

static json_t *keys_of_other_stacks(const struct project *project, const struct stack *stack,
                                    const char *default_namespace)
{
    json_t *keys = json_object();
    for (size_t i = 0; i < project_stack_count(project); i++) {
        const struct stack *other = project_stack(project, i);
        if (other == stack || !other->document)
            continue;
        AUTO_FREE char *key = document_key(other->document, default_namespace);
        json_object_set_new(keys, key, json_true());
    }
    return keys;
}

static void keep_document(json_t *own, const json_t *snapshot, size_t index)
{
    json_t *documents = json_object_get(own, "documents");
    size_t position;
    json_t *secret;
    json_array_foreach (json_object_get(snapshot, "secrets"), position, secret) {
        if ((size_t)json_integer_value(json_object_get(secret, "document")) != index)
            continue;
        json_t *renumbered = json_copy(secret);
        json_put(renumbered, "document", json_integer((json_int_t)json_array_size(documents)));
        json_array_append_new(json_object_get(own, "secrets"), renumbered);
    }
    json_array_append(documents, json_array_get(json_object_get(snapshot, "documents"), index));
}

json_t *snapshot_of_stack(const json_t *snapshot, const struct project *project,
                          const struct stack *stack)
{
    const char *namespace = json_text_at(snapshot, "naming.namespace");
    namespace = namespace ? namespace : "default";
    json_auto_t *others = keys_of_other_stacks(project, stack, namespace);

    json_t *own = json_copy((json_t *)snapshot);
    json_object_set_new(own, "documents", json_array());
    json_object_set_new(own, "secrets", json_array());
    size_t index;
    json_t *document;
    json_array_foreach (json_object_get(snapshot, "documents"), index, document) {
        AUTO_FREE char *key = document_key(document, namespace);
        if (!json_object_get(others, key))
            keep_document(own, snapshot, index);
    }
    return own;
}
