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

bool aws_write_step(struct aws_task *task, const struct aws_setting *setting,
                    const struct aws_step *step, struct error *err)
{
    json_auto_t *request = aws_bind(task, step->sends, task->spec);
    return send_write(task, setting, step, request, err);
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
        return aws_write_step(task, setting, &setting->remove, err);
    if (setting->sending == SEND_CHANGED)
        return put_changes(task, setting, err);
    if (setting->sending == SEND_EACH_CHANGE)
        return put_each_change(task, setting, err);
    return aws_write_step(task, setting, &setting->put, err);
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

bool aws_check_update(const struct call *call, const struct update *update, struct error *err)
{
    const struct aws_table *table = ((const struct aws_description *)call->kind)->table;
    if (!table->check_update)
        return true;
    AUTO_TASK task = {0};
    if (!aws_task_resume(call, update->object, &task, err))
        return false;
    task.paths = update->paths;
    json_object_update(task.spec, json_at(update->fields, "spec"));
    return table->check_update(&task, err);
}

bool aws_update(const struct call *call, const struct update *update, struct receipt *receipt,
                struct error *err)
{
    AUTO_TASK task = {0};
    if (!aws_task_resume(call, update->object, &task, err))
        return false;
    task.paths = update->paths;
    task.receipt = receipt;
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
