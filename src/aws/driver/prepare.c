/* Turns a manifest into the fields that are compared and written. */
#include "aws/driver/openapi.h"
#include "aws/driver/operations.h"
#include "graph/base/placeholder.h"

#include <ctype.h>

struct resolution {
    struct resolver *resolver;
    const struct aws_reference *reference;
    json_t *secret_paths;
    struct error *err;
};

json_t *aws_key_of(const struct aws_table *table, const json_t *spec)
{
    if (table->make_key)
        return table->make_key(spec);

    json_auto_t *key = json_object();
    for (struct words each = {.rest = table->key}; words_next(&each);) {
        const struct aws_field *row = aws_field_row(table, each.word);
        json_t *value = json_share(json_at(spec, each.word));
        if (!value && row && row->default_json)
            value = json_loads(row->default_json, JSON_DECODE_ANY, NULL);
        if (!value)
            return NULL;
        json_object_set_new(key, each.word, value);
    }
    return table->key ? TAKE(key) : NULL;
}

void aws_put_key(json_t *spec, const json_t *key)
{
    const char *path;
    json_t *value;
    json_object_foreach ((json_t *)key, path, value)
        json_put(spec, path, json_deep_copy(value));
}

json_t *aws_locate(const struct aws_task *task, const json_t *key)
{
    json_auto_t *spec = json_object();
    aws_put_key(spec, key);
    return key ? aws_identity_from(task, task->table->locate, spec) : NULL;
}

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

static json_t *unknown_part(const json_t *value)
{
    json_auto_t *shown = placeholder_display(value);
    const char *name = json_text_at(shown, "from.name");
    return unknown_new(name ? name : "a reference");
}

static bool follow(const struct resolution *resolution, const json_t *given, json_t **ret)
{
    if (unknown_within(given)) {
        *ret = unknown_part(given);
        return true;
    }
    const struct aws_reference *reference = resolution->reference;
    const char *name = json_text_at(given, "from.name");
    if (!name)
        return error_set(resolution->err, ERROR_INVALID, "spec.%s needs from.name",
                         reference->path);

    size_t length = strcspn(reference->kind, "/");
    AUTO_FREE char *api_version =
        text_format("%.*s" AWS_GROUP_SUFFIX "/" AWS_VERSION, (int)length, reference->kind);
    return resolution->resolver->field(
        resolution->resolver, api_version, reference->kind + length + 1,
        json_text_at(given, "from.namespace"), name,
        reference->value ? reference->value : "status.ackResourceMetadata.arn", ret,
        resolution->err);
}

static bool resolve_reference(json_t *parent, const char *name, const char *where, void *context)
{
    const struct resolution *resolution = context;
    json_auto_t *given = json_incref(json_object_get(parent, name));
    json_object_del(parent, name);
    const char *fills = resolution->reference->fills;
    if (!given || (json_is_blank(given) && (!json_is_array(given) || json_at(parent, fills))))
        return true;

    json_auto_t *value = json_is_array(given) ? json_array() : NULL;
    if (!value && !follow(resolution, given, &value))
        return false;
    for (size_t i = 0; i < json_array_size(given); i++) {
        json_t *element = NULL;
        if (!follow(resolution, json_array_get(given, i), &element))
            return false;
        json_array_append_new(value, element);
    }
    json_object_set(parent, fills, value);
    return true;
}

static bool resolve_secret(json_t *parent, const char *name, const char *where, void *context)
{
    const struct resolution *resolution = context;
    const json_t *selector = json_object_get(parent, name);
    if (!selector)
        return true;

    const char *secret = json_text_at(selector, "name");
    const char *key = json_text_at(selector, "key");
    json_t *text = NULL;
    if (unknown_within(selector))
        text = unknown_new("a Secret");
    else if (!secret || !key)
        return error_set(resolution->err, ERROR_INVALID,
                         "spec.%s%s needs the name and key of a Secret", where, name);
    else if (!resolution->resolver->secret(resolution->resolver,
                                           json_text_at(selector, "namespace"), secret, key, &text,
                                           resolution->err))
        return false;
    json_object_set_new(parent, name, text);
    json_array_append_new(resolution->secret_paths, json_sprintf("spec.%s%s", where, name));
    return true;
}

static bool resolve(struct aws_task *task, struct resolution *resolution)
{
    FOR_ROWS (row, task->table->references, fills) {
        resolution->reference = row;
        if (row->path && !aws_visit(task->spec, row->path, resolve_reference, resolution))
            return false;
    }
    FOR_ROWS (row, task->table->fields, path)
        if (row->is_selector && !aws_visit(task->spec, row->path, resolve_secret, resolution))
            return false;
    return true;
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

static void normalise(struct aws_task *task, const struct lifecycle *lifecycle)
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
        for (char *at = lowered; *at; at++)
            *at = (char)tolower((unsigned char)*at);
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

bool aws_prepare(const struct call *call, const json_t *manifest, const struct lifecycle *lifecycle,
                 struct resolver *resolver, struct desired *ret, struct error *err)
{
    const json_t *given = json_at(manifest, "spec");
    if (unknown_source(given)) {
        *ret = (struct desired){.fields = json_pack("{sO}", "spec", given)};
        return true;
    }
    AUTO_TASK task = {0};
    if (!aws_task_open(call, &task, err))
        return false;
    json_auto_t *spec = openapi_prune(NULL, given);
    json_object_update(task.spec, spec);

    json_auto_t *secret_paths = json_array();
    struct resolution resolution = {.resolver = resolver, .secret_paths = secret_paths, .err = err};
    if (!validate(&task, manifest, err) || !resolve(&task, &resolution))
        return false;
    normalise(&task, lifecycle);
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
    };
    return true;
}
