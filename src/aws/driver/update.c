/* Writes the settings whose fields differ. */
#include "aws/driver/openapi.h"
#include "aws/driver/operations.h"

/* After a slow write, the next must wait until the object is ready again. */
static bool send_write(struct aws_task *task, const struct aws_setting *setting,
                       const struct aws_step *step, json_t *request, struct error *err)
{
    if (task->has_sent_slow_write)
        return error_set(err, ERROR_BUSY, "it takes one change at a time");
    json_auto_t *reply = NULL;
    if (!aws_step_send(task, step, request, &reply, err)) {
        if (setting->is_slow && err->kind == ERROR_IN_USE)
            err->kind = ERROR_BUSY;
        return false;
    }
    task->has_sent_slow_write = setting->is_slow;
    if (setting->is_slow)
        aws_job_begin(task, reply);
    return true;
}

static bool run_write(struct aws_task *task, const struct aws_setting *setting,
                      const struct aws_step *step, struct error *err)
{
    json_auto_t *request = aws_bind(task, step->sends, task->spec);
    return send_write(task, setting, step, request, err);
}

/* As [{key?, item}], whether the field is a list, a map or a single value. */
static json_t *entries_of(const struct aws_setting *setting, const json_t *spec)
{
    json_t *value = json_at(spec, setting->each);
    json_t *entries = json_array();
    const char *key;
    size_t index;
    json_t *item;
    if (aws_setting_is_map(setting))
        json_object_foreach (value, key, item)
            json_array_append_new(entries, json_pack("{ss, sO}", "key", key, "item", item));
    else if (json_is_array(value))
        json_array_foreach (value, index, item)
            json_array_append_new(entries, json_pack("{sO}", "item", item));
    else if (!json_is_blank(value))
        json_array_append_new(entries, json_pack("{sO}", "item", value));
    return entries;
}

static bool is_same_item(const struct aws_setting *setting, const json_t *want, const json_t *have)
{
    if (aws_setting_is_map(setting))
        return json_same(json_at(want, "key"), json_at(have, "key"));
    const json_t *wanted_item = json_at(want, "item");
    const json_t *held_item = json_at(have, "item");
    if (!setting->item_key)
        return aws_meets(wanted_item, held_item);
    for (struct words each = {.rest = setting->item_key}; words_next(&each);)
        if (!aws_meets(json_at(wanted_item, each.word), json_at(held_item, each.word)))
            return false;
    return true;
}

static bool needs_writing(const struct aws_task *task, const struct aws_setting *setting,
                          const json_t *want, const json_t *have)
{
    if (aws_setting_is_map(setting)) {
        AUTO_BUFFER path = {0};
        buffer_add_text(&path, setting->each);
        path_add_key(&path, json_text_at(want, "key"));
        return aws_changed(task, buffer_text(&path));
    }
    const struct aws_field *row = aws_field_row(task->table, setting->each);
    bool is_exact = row && (row->traits & FIELD_EXACT);
    return !aws_meets(want, have) || (is_exact && !aws_meets(have, want));
}

static bool write_entry(struct aws_task *task, const struct aws_setting *setting,
                        const struct aws_step *step, const json_t *entry, struct error *err)
{
    aws_set_variable(task, "key", json_share(json_at(entry, "key")));
    aws_set_variable(task, "item", json_share(json_at(entry, "item")));
    return run_write(task, setting, step, err);
}

static bool remove_items(struct aws_task *task, const struct aws_setting *setting,
                         const json_t *wanted, const json_t *held, struct error *err)
{
    size_t index;
    json_t *entry;
    json_array_foreach (held, index, entry) {
        bool stays = false;
        for (size_t i = 0; !stays && i < json_array_size(wanted); i++)
            stays = is_same_item(setting, json_array_get(wanted, i), entry);
        if (!stays && !write_entry(task, setting, &setting->remove, entry, err))
            return false;
    }
    return true;
}

static bool put_items(struct aws_task *task, const struct aws_setting *setting,
                      const json_t *wanted, const json_t *held, struct error *err)
{
    size_t index;
    json_t *entry;
    json_array_foreach (wanted, index, entry) {
        const json_t *old = NULL;
        for (size_t i = 0; !old && i < json_array_size(held); i++)
            if (is_same_item(setting, entry, json_array_get(held, i)))
                old = json_array_get(held, i);
        if (old && !needs_writing(task, setting, entry, old))
            continue;
        aws_set_variable(task, "old", json_share(json_at(old, "item")));
        bool is_change = old && aws_step_exists(&setting->change);
        if (!write_entry(task, setting, is_change ? &setting->change : &setting->put, entry, err))
            return false;
    }
    return true;
}

bool aws_write_items(struct aws_task *task, const struct aws_setting *setting, struct error *err)
{
    json_auto_t *wanted = entries_of(setting, task->spec);
    json_auto_t *held = entries_of(setting, task->observed);
    if (setting->puts_first)
        return put_items(task, setting, wanted, held, err) &&
               remove_items(task, setting, wanted, held, err);
    return remove_items(task, setting, wanted, held, err) &&
           put_items(task, setting, wanted, held, err);
}

static bool is_changed_source(const struct aws_task *task, const char *source)
{
    AUTO_FREE char *field = source_field(source);
    return source_is_path(source) && aws_changed(task, field);
}

/* The part of a request that does not come from the spec. */
static json_t *request_frame(const struct aws_task *task, const struct aws_step *step)
{
    json_t *request = json_object();
    for (struct bindings each = {.words.rest = step->sends}; bindings_next(&each);)
        if (!source_is_path(each.source))
            binding_apply(&each, task->spec, task->variables, request);
    return request;
}

static bool put_changes(struct aws_task *task, const struct aws_setting *setting, struct error *err)
{
    const struct aws_step *put = &setting->put;
    json_auto_t *request = request_frame(task, put);
    for (struct bindings each = {.words.rest = put->sends}; bindings_next(&each);)
        if (is_changed_source(task, each.source))
            binding_apply(&each, task->spec, task->variables, request);
    return send_write(task, setting, put, request, err);
}

static bool put_each_change(struct aws_task *task, const struct aws_setting *setting,
                            struct error *err)
{
    const struct aws_step *put = &setting->put;
    for (struct bindings each = {.words.rest = put->sends}; bindings_next(&each);) {
        if (!is_changed_source(task, each.source))
            continue;
        json_auto_t *request = request_frame(task, put);
        if (binding_apply(&each, task->spec, task->variables, request) &&
            !send_write(task, setting, put, request, err))
            return false;
    }
    return true;
}

static bool write_setting(struct aws_task *task, const struct aws_setting *setting,
                          struct error *err)
{
    const json_t *fields = aws_setting_fields(task->description, setting);
    bool is_changed = false;
    bool is_blank = true;
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const char *path = json_string_value(json_array_get(fields, i));
        is_changed |= aws_changed(task, path);
        is_blank &= json_is_blank(json_at(task->spec, path));
    }
    if (!is_changed)
        return true;
    if (setting->each)
        return aws_write_items(task, setting, err);
    if (is_blank && aws_step_exists(&setting->remove))
        return run_write(task, setting, &setting->remove, err);
    if (setting->sending == SEND_CHANGED)
        return put_changes(task, setting, err);
    if (setting->sending == SEND_EACH_CHANGE)
        return put_each_change(task, setting, err);
    return run_write(task, setting, &setting->put, err);
}

static json_t *without_nulls(const json_t *value)
{
    return openapi_prune(NULL, value);
}

/* The engine's fields, with the keys that others added to each map. Nulls stand for removals. */
static json_t *wanted_spec(const struct aws_task *task, const json_t *fields)
{
    const struct kind *kind = task->call->kind;
    json_t *wanted = json_deep_copy(json_at(fields, "spec"));
    for (size_t i = 0; i < kind->field_count; i++) {
        const char *path = kind->fields[i].path + strlen("spec.");
        const json_t *given = json_at(wanted, path);
        const json_t *held = json_at(task->observed, path);
        if ((kind->fields[i].traits & FIELD_MAP) && !json_is_blank(held))
            json_put(wanted, path, json_overlay(held, json_is_object(given) ? given : NULL));
    }
    return wanted;
}

static json_t *merged_spec(const struct aws_task *task, const json_t *wanted)
{
    const struct kind *kind = task->call->kind;
    json_auto_t *overlaid = json_overlay(task->observed, wanted);
    json_t *merged = without_nulls(overlaid);
    for (size_t i = 0; i < kind->field_count; i++) {
        const char *path = kind->fields[i].path + strlen("spec.");
        if ((kind->fields[i].traits & FIELD_WHOLE) && json_is_object(json_at(wanted, path)))
            json_put(merged, path, without_nulls(json_at(wanted, path)));
    }
    return merged;
}

bool aws_update(const struct call *call, const struct update *update, struct error *err)
{
    AUTO_TASK task = {0};
    if (!aws_task_resume(call, update->object, &task, err))
        return false;
    task.paths = update->paths;
    json_auto_t *wanted = wanted_spec(&task, update->fields);

    const char *tags_path = task.description->tags_path;
    if (tags_path && aws_changed(&task, tags_path)) {
        json_auto_t *user_tags = without_nulls(json_at(wanted, tags_path));
        if (!aws_write_tags(&task, user_tags, update->marks, err))
            return false;
    }
    FOR_SETTINGS (setting, task.table) {
        json_decref(task.spec);
        task.spec =
            setting->sending == SEND_MERGED ? merged_spec(&task, wanted) : without_nulls(wanted);
        if (!write_setting(&task, setting, err))
            return false;
    }
    return true;
}
