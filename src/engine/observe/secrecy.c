#include "engine/observe/secrecy.h"

#include "base/placeholder.h"
#include "base/slot.h"
#include "engine/state/conceal.h"
#include "engine/state/conceal_list.h"

#include <string.h>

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

/* Appends each value at a path that may run through lists with no index. */
static void collect_through_lists(const json_t *value, const char *path, json_t *found)
{
    size_t length = strcspn(path, ".");
    if (!*path || unknown_source(value))
        json_array_append(found, (json_t *)value);
    else if (json_is_object(value))
        collect_through_lists(json_object_getn(value, path, length),
                              path + length + (path[length] == '.'), found);
    for (size_t i = 0; *path && i < json_array_size(value); i++)
        collect_through_lists(json_array_get(value, i), path, found);
}

/* A write-only field that is not set holds no secret, so the list that it would be in has none. */
static json_t *declared_paths(struct node_task *node)
{
    const struct kind *kind = node->prepared.call.kind;
    const struct desired *desired = &node->prepared.desired;
    json_auto_t *values = json_array();
    json_t *paths = json_array();
    json_array_extend(paths, desired->secret_paths);
    for (size_t i = 0; i < json_array_size(paths); i++)
        json_array_append(values,
                          json_at(desired->fields, json_string_value(json_array_get(paths, i))));
    for (const struct field *field = kind->fields; field < kind->fields + kind->field_count;
         field++) {
        if (!(field->traits & FIELD_SECRET))
            continue;
        size_t before = json_array_size(values);
        collect_through_lists(desired->fields, field->path, values);
        if (json_array_size(values) > before || !(field->traits & FIELD_WRITE_ONLY))
            json_strings_add(paths, field->path);
        if ((field->traits & FIELD_WRITE_ONLY) && json_text_at(node->item->manifest, field->path))
            run_warn(
                node->task.run, node->item->key,
                "%s is not given as a secret, so it is stored with the revision; use --set-secret",
                field->path);
    }
    secret_texts_collect(values, node->prepared.secret_texts);
    return paths;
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
    slot_take(&node->prepared.secret_paths, declared_paths(node));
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

json_t *secrecy_conceal(struct node_task *node)
{
    const struct prepared *prepared = &node->prepared;
    const char *key = json_text_at(node->task.run->state.header, "hashKey");
    json_t *concealed = conceal_by_hash(prepared->desired.fields, prepared->secret_paths, key);
    if (concealed == prepared->desired.fields)
        return concealed;

    json_auto_t *hashed = json_array();
    json_auto_t *declared = declared_paths(node);
    concealed_paths_collect(concealed, hashed);
    for (size_t i = 0; i < json_array_size(hashed); i++) {
        const char *path = json_string_value(json_array_get(hashed, i));
        const struct secret_list list = {path, json_at(prepared->desired.fields, path),
                                         json_at(node->item->manifest, path), declared,
                                         prepared->secret_texts};
        json_auto_t *finer = json_is_array(list.value) ? conceal_list_by_hash(&list, key) : NULL;
        if (concealed_within(finer))
            json_put(concealed, path, TAKE(finer));
    }
    return concealed;
}
