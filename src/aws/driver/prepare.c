/* Turns a manifest into the fields that are compared and written. */
#include "aws/driver/openapi.h"
#include "aws/driver/operations.h"
#include "base/placeholder.h"

/* An expression can give a whole object, whose members the compiler has never seen. */
static bool refuse_strangers(const json_t *schema, const json_t *value, const char *path,
                             struct error *err)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!refuse_strangers(json_object_get(schema, "items"), json_array_get(value, i), path,
                              err))
            return false;
    const json_t *members = json_object_get(schema, "properties");
    if (!members || unknown_source(value))
        return true;

    const char *name;
    json_t *member;
    json_object_foreach ((json_t *)value, name, member) {
        AUTO_FREE char *inner = text_format("%s.%s", path, name);
        if (!json_object_get(members, name))
            return error_set(err, ERROR_INVALID, "there is no field %s", inner);
        if (!refuse_strangers(json_object_get(members, name), member, inner, err))
            return false;
    }
    return true;
}

static bool validate(const struct aws_task *task, const json_t *manifest, struct error *err)
{
    json_auto_t *problems = json_array();
    aws_check(task->description, manifest, problems);
    if (json_array_size(problems))
        return error_set(err, ERROR_INVALID, "%s: %s", json_text_at(problems, "[0].path"),
                         json_text_at(problems, "[0].message"));
    return refuse_strangers(openapi_at(task->description->schema, "spec"), task->spec, "spec", err);
}

/* Definitions write "" for a field that is not set, and AWS would take that for a value. */
static void drop_empty_texts(json_t *spec)
{
    const char *name;
    void *next;
    json_t *value;
    json_object_foreach_safe (spec, next, name, value)
        if (json_is_string(value) && !json_string_length(value))
            json_object_del(spec, name);
}

static void apply_common_forms(struct aws_task *task, const struct lifecycle *lifecycle)
{
    drop_empty_texts(task->spec);
    if (task->table->states.stopped)
        json_put(task->spec, "powerState", json_string(lifecycle->stopped ? "stopped" : "running"));

    const char *tags_path = task->description->tags_path;
    if (tags_path && json_at(task->spec, tags_path))
        json_put(task->spec, tags_path, aws_pairs_to_map(json_at(task->spec, tags_path)));

    const char *name_path = task->table->name_path;
    const char *name = name_path ? json_text_at(task->spec, name_path) : NULL;
    if (name && (task->table->traits & KIND_NAME_IS_LOWER_CASE)) {
        AUTO_FREE char *lowered = text_copy(name);
        text_make_lower(lowered);
        json_put(task->spec, name_path, json_string(lowered));
    }
}

struct normalisation {
    struct aws_task *task;
    const struct aws_field *row;
    struct error *err;
};

static bool normalise_field(json_t *parent, const char *name, const char *where, void *context)
{
    const struct normalisation *normalisation = context;
    const struct aws_field *row = normalisation->row;
    const json_t *given = json_object_get(parent, name);
    json_t *normal = row->is_pairs && given ? aws_pairs_to_map(given) : NULL;
    if (row->normalise && json_string_length(given) &&
        !row->normalise(normalisation->task, json_string_value(given), &normal, normalisation->err))
        return error_wrap(normalisation->err, "spec.%s%s", where, name);
    if (normal)
        json_object_set_new(parent, name, normal);
    return true;
}

static bool normalise_fields(struct aws_task *task, struct error *err)
{
    FOR_ROWS (row, task->table->fields, path)
        if (!aws_visit(task->spec, row->path, normalise_field,
                       &(struct normalisation){task, row, err}))
            return false;
    return true;
}

json_t *aws_delete_options_of(const struct lifecycle *lifecycle)
{
    json_auto_t *options = json_pack(
        "{so*, so*, ss*}", EMPTY_ON_DELETE, lifecycle->empty_on_delete ? json_true() : NULL,
        SKIP_FINAL_SNAPSHOT, lifecycle->skip_final_snapshot ? json_true() : NULL,
        FINAL_SNAPSHOT_NAME, lifecycle->final_snapshot_name);
    return json_is_blank(options) ? NULL : TAKE(options);
}

bool aws_prepare(const struct call *call, const json_t *manifest, const struct lifecycle *lifecycle,
                 struct resolver *resolver, struct desired *ret, struct error *err)
{
    const struct aws_driver_options *options = &aws_driver_of(call)->options;
    if (options->check_manifest &&
        !options->check_manifest(options->context, call->kind, manifest, err))
        return false;
    const json_t *given = json_at(manifest, "spec");
    if (unknown_source(given)) {
        *ret = (struct desired){.fields = json_pack("{sO}", "spec", given),
                                .delete_options = aws_delete_options_of(lifecycle)};
        return true;
    }
    AUTO_TASK task = {0};
    if (!aws_task_open(call, &task, err))
        return false;
    json_auto_t *spec = openapi_prune(NULL, given);
    json_object_update(task.spec, spec);

    json_auto_t *secret_paths = json_array();
    if (!validate(&task, manifest, err) || !aws_resolve(&task, resolver, secret_paths, err))
        return false;
    apply_common_forms(&task, lifecycle);
    if (!normalise_fields(&task, err) ||
        (task.table->prepare && !task.table->prepare(&task, lifecycle, err)))
        return false;

    json_t *key = aws_key_of(task.table, task.spec);
    json_auto_t *identity = aws_locate(&task, key);
    if (identity)
        aws_task_identify(&task, identity);
    *ret = (struct desired){
        .fields = json_pack("{sO}", "spec", task.spec),
        .key = key,
        .id = aws_task_id(&task, task.spec),
        .secret_paths = json_is_blank(secret_paths) ? NULL : TAKE(secret_paths),
        .delete_options = aws_delete_options_of(lifecycle),
    };
    return true;
}
