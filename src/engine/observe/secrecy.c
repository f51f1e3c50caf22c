#include "engine/observe/secrecy.h"

#include "base/placeholder.h"
#include "base/slot.h"
#include "engine/state/conceal.h"

static json_t *collect_text(const json_t *content, void *texts)
{
    secret_texts_collect(content, texts);
    return json_null();
}

void secrecy_begin(struct node_task *node)
{
    slot_take(&node->prepared.secret_texts, json_array());
    json_decref(secret_replace(node->item->manifest, collect_text, node->prepared.secret_texts));
    secret_texts_collect(node->prepared.secret_texts, node->task.run->secrets);
}

/* What the manifest says in the clear only resembles a secret, as a Secret's name may its user. */
static void trace(const struct node_task *node, const json_t *value, const json_t *texts,
                  json_t *paths)
{
    json_auto_t *suspects = json_array();
    secret_paths_trace(value, texts, suspects);
    for (size_t i = 0; i < json_array_size(suspects); i++) {
        const char *path = json_string_value(json_array_get(suspects, i));
        if (!json_same(json_at(value, path), json_at(node->item->manifest, path)))
            json_strings_add(paths, path);
    }
}

/* A driver or a service may repeat a secret elsewhere, as in the status of a rule. */
static void trace_echoes(const struct node_task *node, const json_t *value, json_t *paths)
{
    json_auto_t *telling = secret_texts_distinctive(node->prepared.secret_texts);
    trace(node, value, telling, paths);
}

static void add_declared(struct node_task *node)
{
    const struct kind *kind = node->prepared.call.kind;
    json_t *paths = node->prepared.secret_paths;
    json_array_extend(paths, node->prepared.desired.secret_paths);
    for (size_t i = 0; i < kind->field_count; i++)
        if (kind->fields[i].traits & FIELD_SECRET)
            json_strings_add(paths, kind->fields[i].path);
    for (size_t i = 0; i < json_array_size(paths); i++)
        secret_texts_collect(
            json_at(node->prepared.desired.fields, json_string_value(json_array_get(paths, i))),
            node->prepared.secret_texts);
}

static void add_wrapped(struct node_task *node)
{
    json_auto_t *wrapped = json_array();
    secret_paths_collect(node->item->manifest, wrapped);
    for (size_t i = 0; i < json_array_size(wrapped); i++) {
        const char *path = json_string_value(json_array_get(wrapped, i));
        json_strings_add(node->prepared.secret_paths, path);
        if (json_at(node->prepared.desired.fields, path))
            continue;
        /* The driver has moved it, so even a short one has to be looked for. */
        json_auto_t *texts = json_array();
        json_decref(secret_replace(json_at(node->item->manifest, path), collect_text, texts));
        trace(node, node->prepared.desired.fields, texts, node->prepared.secret_paths);
    }
}

void secrecy_track(struct node_task *node)
{
    slot_take(&node->prepared.secret_paths, json_array());
    add_declared(node);
    add_wrapped(node);
    trace_echoes(node, node->prepared.desired.fields, node->prepared.secret_paths);
    secret_texts_collect(node->prepared.secret_texts, node->task.run->secrets);
}

json_t *secrecy_paths(const struct node_task *node, const json_t *value)
{
    json_t *paths =
        node->prepared.secret_paths ? json_copy(node->prepared.secret_paths) : json_array();
    secret_paths_collect(node->item->manifest, paths);
    trace_echoes(node, value, paths);
    return paths;
}
