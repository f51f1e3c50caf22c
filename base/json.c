#include "base/json.h"

#include "base/path_step.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

json_t *json_at(const json_t *root, const char *path)
{
    AUTO_PATH_STEP step = {0};
    json_t *value = (json_t *)root;
    while (value && *path) {
        path = path_step_read(path, &step);
        value = path_step_follow(value, &step);
    }
    return value;
}

const char *json_text_at(const json_t *root, const char *path)
{
    return json_string_value(json_at(root, path));
}

static void store(json_t *parent, const struct path_step *step, json_t *value)
{
    if (step->key && value)
        json_object_setn_new(parent, step->key, step->key_length, value);
    else if (step->key)
        json_object_deln(parent, step->key, step->key_length);
    else if (value)
        json_array_set_new(parent, step->index, value);
    else
        json_array_remove(parent, step->index);
}

void json_put(json_t *root, const char *path, json_t *value)
{
    AUTO_PATH_STEP step = {0};
    json_t *parent = root;
    for (path = path_step_read(path, &step); *path; path = path_step_read(path, &step)) {
        json_t *child = path_step_follow(parent, &step);
        if (value && !json_is_object(child) && !json_is_array(child))
            store(parent, &step, json_object());
        parent = path_step_follow(parent, &step);
    }
    store(parent, &step, value);
}

static bool is_plain_key(const char *key)
{
    for (const char *at = key; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '_' && *at != '-')
            return false;
    return *key != '\0';
}

void path_add_key(struct buffer *path, const char *key)
{
    if (is_plain_key(key)) {
        if (path->length)
            buffer_add_char(path, '.');
        buffer_add_text(path, key);
        return;
    }
    buffer_add_text(path, "[\"");
    for (; *key; key++) {
        if (*key == '"' || *key == '\\')
            buffer_add_char(path, '\\');
        buffer_add_char(path, *key);
    }
    buffer_add_text(path, "\"]");
}

void path_add_index(struct buffer *path, size_t index)
{
    buffer_printf(path, "[%zu]", index);
}

bool path_is_within(const char *path, const char *ancestor)
{
    if (!text_starts_with(path, ancestor))
        return false;
    char next = path[strlen(ancestor)];
    return !*ancestor || next == '\0' || next == '.' || next == '[';
}

bool json_is_blank(const json_t *value)
{
    return !value || json_is_null(value) || (json_is_string(value) && !json_string_length(value)) ||
           (json_is_array(value) && !json_array_size(value)) ||
           (json_is_object(value) && !json_object_size(value));
}

bool json_same(const json_t *left, const json_t *right)
{
    if (left == right)
        return true;
    if (json_is_number(left) && json_is_number(right) && json_typeof(left) != json_typeof(right))
        return json_number_value(left) == json_number_value(right);

    if (json_is_array(left) && json_is_array(right)) {
        for (size_t i = 0; i < json_array_size(left); i++)
            if (!json_same(json_array_get(left, i), json_array_get(right, i)))
                return false;
        return json_array_size(left) == json_array_size(right);
    }
    if (json_is_object(left) && json_is_object(right)) {
        const char *key;
        json_t *member;
        json_object_foreach ((json_t *)left, key, member)
            if (!json_same(member, json_object_get(right, key)))
                return false;
        return json_object_size(left) == json_object_size(right);
    }
    return json_equal(left, right);
}

char *json_canonical(const json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_SORT_KEYS);
    return text ? text : text_copy("null");
}

json_t *json_share(const json_t *value)
{
    return json_incref((json_t *)value);
}

json_t *json_overlay(const json_t *base, const json_t *over)
{
    if (!json_is_object(base) || !json_is_object(over))
        return json_share(over ? over : base);

    json_t *merged = json_copy((json_t *)base);
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)over, key, member)
        json_object_set_new(merged, key, json_overlay(json_object_get(base, key), member));
    return merged;
}

bool json_strings_have(const json_t *strings, const char *text)
{
    for (size_t i = 0; text && i < json_array_size(strings); i++)
        if (text_equal(json_string_value(json_array_get(strings, i)), text))
            return true;
    return false;
}

void json_strings_add(json_t *strings, const char *text)
{
    if (!json_strings_have(strings, text))
        json_array_append_new(strings, json_string(text));
}

static int by_text(const void *left, const void *right)
{
    return strcmp(json_string_value(*(json_t *const *)left),
                  json_string_value(*(json_t *const *)right));
}

json_t *json_strings_sorted(const json_t *strings)
{
    AUTO_FREE json_t **items =
        (json_t **)memory_allocate(json_array_size(strings), sizeof(json_t *));
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(strings); i++)
        if (json_is_string(json_array_get(strings, i)))
            items[count++] = json_array_get(strings, i);
    qsort((void *)items, count, sizeof(json_t *), by_text);

    json_t *sorted = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append(sorted, items[i]);
    return sorted;
}

char *json_strings_join(const json_t *strings, const char *separator)
{
    AUTO_BUFFER joined = {0};
    for (size_t i = 0; i < json_array_size(strings); i++) {
        const char *text = json_string_value(json_array_get(strings, i));
        buffer_add_text(&joined, i ? separator : "");
        buffer_add_text(&joined, text ? text : "");
    }
    return buffer_take(&joined);
}

json_t *json_keys_sorted(const json_t *object)
{
    json_auto_t *keys = json_array();
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)object, key, member)
        json_array_append_new(keys, json_string(key));
    return json_strings_sorted(keys);
}

json_int_t json_integer_at(const json_t *root, const char *path)
{
    return json_integer_value(json_at(root, path));
}
