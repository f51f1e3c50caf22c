#include "engine/observe/explain.h"

#include <string.h>

#include "base/buffer.h"
#include "base/json.h"
#include "base/placeholder.h"
#include "base/slot.h"
#include "base/words.h"
#include "engine/observe/secrecy.h"
#include "engine/state/conceal.h"
#include "review/access.h"
#include "review/statement.h"

static bool is_wanted(const struct run *run)
{
    return run_wants_details(run) || run_has_rules(run);
}

static void add_origins(const struct node_task *node, const struct comparison *comparison,
                        const json_t *fields)
{
    for (size_t i = 0; run_wants_details(node->task.run) && i < comparison->count; i++) {
        json_auto_t *keys = json_array();
        item_add_origins_of(node->item, comparison->differences[i].to, keys);
        if (!json_is_blank(keys))
            json_object_set(json_array_get(fields, i), "comesFrom", keys);
    }
}

/* The object's fields with every secret masked, whether the manifest or the record tells of it. */
static json_t *masked_fields(const struct node_task *node, const struct record *record,
                             const struct object *object)
{
    json_auto_t *paths = secrecy_paths(node, object->fields);
    concealed_paths_collect(record ? record->sent : NULL, paths);
    json_auto_t *wrapped = conceal_by_wrapping(object->fields, paths);
    return placeholder_display(wrapped);
}

/* `base` may be NULL. */
static json_t *with_fields(const json_t *base, const json_t *fields)
{
    json_t *changed = json_deep_copy(base) ?: json_object();
    size_t index;
    json_t *field;
    json_array_foreach (fields, index, field) {
        const json_t *value = json_object_get(field, "to");
        json_put(changed, json_text_at(field, "path"),
                 json_is_null(value) ? NULL : json_deep_copy(value));
    }
    return changed;
}

static void set_access(struct change *change, const json_t *before, const json_t *after)
{
    slot_take(&change->access, access_widened(change->api_version, change->kind, before, after));
}

/* The expression may be a nested stack's, and mean nothing outside it. */
static void name_origins_of_access(const struct node_task *node)
{
    size_t index;
    json_t *entry;
    json_array_foreach (node->task.change->access, index, entry) {
        json_auto_t *keys = json_array();
        const char *source, *text = json_text_at(entry, "text");
        json_t *origins;
        json_object_foreach (node->item->origins, source, origins)
            for (size_t i = 0; strstr(text, source) && i < json_array_size(origins); i++)
                if (!strstr(source, json_string_value(json_array_get(origins, i))))
                    json_strings_add(keys, json_string_value(json_array_get(origins, i)));
        AUTO_FREE char *listed = json_strings_join(keys, ", ");
        if (*listed)
            json_object_set_new(entry, "text", json_sprintf("%s, from %s", text, listed));
    }
}

void node_explain_update(struct node_task *node, const struct comparison *comparison,
                         const struct record *record, const struct object *object)
{
    struct change *change = node->task.change;
    if (!is_wanted(node->task.run) || !comparison->count || !object)
        return;
    add_origins(node, comparison, change->fields);
    json_auto_t *before = masked_fields(node, record, object);
    json_auto_t *after = with_fields(before, change->fields);
    set_access(change, before, after);
    name_origins_of_access(node);
}

/* Adds each value as a difference from nothing. A list or a policy is one value. */
static void add_values(const struct kind *kind, const json_t *value, struct buffer *path,
                       struct comparison *ret)
{
    if (text_is_one_of(path->data, "apiVersion kind metadata.name metadata.namespace"))
        return;
    const struct field *field = kind && path->length ? kind_field(kind, path->data) : NULL;
    unsigned traits = field ? field->traits : 0;
    if (!json_object_size(value) || unknown_source(value) || secret_content(value) ||
        document_is_policy(value) || (traits & FIELD_SECRET)) {
        if (path->length && !json_is_null(value))
            comparison_add(ret, (struct difference){.path = path->data,
                                                    .to = (json_t *)value,
                                                    .traits = traits,
                                                    .is_unknown = unknown_within(value)});
        return;
    }
    size_t length = path->length;
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member) {
        path_add_key(path, key);
        add_values(kind, member, path, ret);
        buffer_truncate(path, length);
    }
}

static json_t *secret_paths_of_blind(const struct node_task *node)
{
    const struct kind *kind = node->prepared.call.kind;
    json_t *paths = json_array();
    for (size_t i = 0; kind && i < kind->field_count; i++)
        if (kind->fields[i].traits & FIELD_SECRET)
            json_strings_add(paths, kind->fields[i].path);
    return paths;
}

void node_explain_creation(struct node_task *node, const struct current *replaced)
{
    const struct prepared *prepared = &node->prepared;
    struct change *change = node->task.change;
    if (!is_wanted(node->task.run))
        return;
    AUTO_COMPARISON values = {0};
    AUTO_BUFFER path = {0};
    add_values(prepared->call.kind,
               prepared->is_blind ? node->item->manifest : prepared->desired.fields, &path,
               &values);
    json_auto_t *secret_paths =
        prepared->is_blind ? secret_paths_of_blind(node) : json_share(prepared->secret_paths);
    json_auto_t *fields = fields_to_show(node->task.run, &values, secret_paths,
                                         prepared->is_blind ? NULL : prepared->concealed, NULL);
    add_origins(node, &values, fields);

    bool has_predecessor =
        replaced && replaced->object && node_shares_kind_and_place(node, replaced->record);
    json_auto_t *before =
        has_predecessor ? masked_fields(node, replaced->record, replaced->object) : NULL;
    json_auto_t *after = with_fields(NULL, fields);
    set_access(change, before, after);
    name_origins_of_access(node);
    for (size_t i = 0; i < json_array_size(fields); i++) {
        json_object_del(json_array_get(fields, i), "from");
        json_object_del(json_array_get(fields, i), "replaces");
    }
    slot_share(&change->new_fields, run_wants_details(node->task.run) ? fields : NULL);
}

void task_explain_deletion(struct task *task, const struct record *record)
{
    if (is_wanted(task->run) && record->sent && record->status == RECORD_CURRENT)
        set_access(task->change, record->sent, NULL);
}

json_t *node_access_for_rules(const struct node_task *node, const struct object *object)
{
    const struct prepared *prepared = &node->prepared;
    const struct change *change = node->task.change;
    if (prepared->is_blind)
        return unknown_new("what it allows");
    if (unknown_within(prepared->desired.fields))
        return access_with_unknowns(change->access);
    if (!concealed_within(prepared->concealed))
        return json_share(change->access) ?: json_array();
    json_auto_t *after = json_overlay(object ? object->fields : NULL, prepared->desired.fields);
    json_auto_t *access =
        access_widened(change->api_version, change->kind, object ? object->fields : NULL, after);
    return secret_new(access);
}
