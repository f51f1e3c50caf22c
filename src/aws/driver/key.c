/* Natural keys: {path below the spec: value}. */
#include "aws/driver/operations.h"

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
