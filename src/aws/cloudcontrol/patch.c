/* Cloud Control applies a patch to a fresh read, and hands the whole result to the type's handler.
 */
#include "aws/cloudcontrol/model.h"
#include "base/json.h"
#include "base/text.h"
#include "base/words.h"

#include <string.h>

static void add_operation(json_t *patch, const struct buffer *pointer, const json_t *value)
{
    json_array_append_new(patch, json_pack("{ss, ss, sO*}", "op", value ? "add" : "remove", "path",
                                           pointer->data, "value", value));
}

static void add_segment(struct buffer *pointer, const char *key)
{
    buffer_add_char(pointer, '/');
    for (; *key; key++)
        if (*key == '~' || *key == '/')
            buffer_add_text(pointer, *key == '~' ? "~0" : "~1");
        else
            buffer_add_char(pointer, *key);
}

static void add_differences(json_t *patch, struct buffer *pointer, const json_t *from,
                            const json_t *to)
{
    if (!json_is_object(from) || !json_is_object(to)) {
        if (!json_same(from, to))
            add_operation(patch, pointer, to);
        return;
    }
    json_auto_t *both = json_copy((json_t *)from);
    json_object_update(both, (json_t *)to);
    size_t length = pointer->length;
    const char *key;
    json_t *value;
    json_object_foreach (both, key, value) {
        add_segment(pointer, key);
        add_differences(patch, pointer, json_object_get(from, key), json_object_get(to, key));
        buffer_truncate(pointer, length);
    }
}

/* One that is also fixed must not be sent. */
static bool is_resent(const struct cc_type *type, const char *property)
{
    return !cc_is_within_any(property, type->fixed) &&
           !cc_is_within_any(property, type->read_only) &&
           !text_is_one_of(property, type->override->sent_once);
}

bool cc_resends_values(const struct cc_type *type)
{
    for (size_t i = 0; i < json_array_size(type->write_only); i++)
        if (is_resent(type, json_string_value(json_array_get(type->write_only, i))))
            return true;
    return false;
}

static bool has_value(const json_t *value, const char *property)
{
    const char *list = strstr(property, "[]");
    AUTO_FREE char *head =
        text_copy_part(property, list ? (size_t)(list - property) : strlen(property));
    const json_t *found = json_at(value, head);
    for (size_t i = 0; list && i < json_array_size(found); i++)
        if (has_value(json_array_get(found, i), list + 2 + (list[2] == '.')))
            return true;
    return !list && found;
}

static void add_write_only(const struct cc_type *type, const json_t *wanted, json_t *target)
{
    for (size_t i = 0; i < json_array_size(type->write_only); i++) {
        const char *property = json_string_value(json_array_get(type->write_only, i));
        AUTO_FREE char *outside_lists = text_copy_part(property, strcspn(property, "["));
        if (is_resent(type, property) && has_value(wanted, property))
            json_put(target, outside_lists, json_deep_copy(json_at(wanted, outside_lists)));
    }
}

/* A property that is written whole may have parts that are not ours to remove. */
static void keep_read_only(const struct cc_type *type, const json_t *model, json_t *target)
{
    for (size_t i = 0; i < json_array_size(type->read_only); i++) {
        const char *property = json_string_value(json_array_get(type->read_only, i));
        const char *dot = strrchr(property, '.');
        AUTO_FREE char *parent = dot ? text_copy_part(property, (size_t)(dot - property)) : NULL;
        if (parent && !strchr(property, '[') && json_is_object(json_at(target, parent)))
            json_put(target, property, json_deep_copy(json_at(model, property)));
    }
}

/* Those that others added stay. AWS's own cannot be sent, and are not lost by that. */
static void put_tags(const struct cc_type *type, const struct object *object, const json_t *wanted,
                     const json_t *marks, json_t *target)
{
    const json_t *held = json_at(object->fields, type->kind.tags_path);
    json_auto_t *tags = json_is_object(held) ? json_copy((json_t *)held) : json_object();
    json_object_update(tags, (json_t *)wanted);
    json_put(target, type->tags, cc_tags_from_map(type, tags, marks));
}

json_t *cc_patch(const struct cc_type *type, const struct object *object, const json_t *fields,
                 const json_t *paths, const json_t *marks)
{
    json_auto_t *wanted = cc_model_of(type, fields, NULL);
    json_auto_t *target = json_deep_copy(object->memo);
    bool has_new_tags = false;
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        const char *property = path + strlen("spec.");
        if (type->tags && path_is_within(path, type->kind.tags_path)) {
            has_new_tags = true;
            continue;
        }
        json_put(target, property, json_deep_copy(json_at(wanted, property)));
    }
    if (type->tags && (has_new_tags || !json_same(marks, object->marks)))
        put_tags(type, object, has_new_tags ? json_at(fields, type->kind.tags_path) : NULL, marks,
                 target);
    keep_read_only(type, object->memo, target);

    json_t *patch = json_array();
    if (json_same(object->memo, target) && json_is_blank(paths))
        return patch;
    add_write_only(type, wanted, target);
    AUTO_BUFFER pointer = {0};
    add_differences(patch, &pointer, object->memo, target);

    /* A request that failed may have left every value in place, and its work undone. */
    const char *first = json_string_value(json_array_get(paths, 0));
    if (!first || !json_is_blank(patch))
        return patch;
    first += strlen("spec.");
    AUTO_FREE char *name = text_copy_part(first, strcspn(first, ".["));
    if (json_object_get(target, name)) {
        add_segment(&pointer, name);
        add_operation(patch, &pointer, json_object_get(target, name));
    }
    return patch;
}
