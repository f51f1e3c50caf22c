#include "aws/driver/values.h"

#include "aws/driver/binding.h"
#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"

#include <string.h>

bool aws_has(const json_t *spec, const char *paths)
{
    for (struct words each = {.rest = paths}; words_next(&each);)
        if (!json_is_blank(json_at(spec, each.word)) && !unknown_source(json_at(spec, each.word)))
            return true;
    return false;
}

bool aws_may_have(const json_t *spec, const char *paths)
{
    for (struct words each = {.rest = paths}; words_next(&each);)
        if (!json_is_blank(json_at(spec, each.word)))
            return true;
    return false;
}

bool aws_may_be(const json_t *spec, const char *path, const char *fallback, const char *word)
{
    const json_t *value = json_at(spec, path);
    if (json_is_blank(value))
        return text_equal(fallback, word);
    return !json_is_string(value) || text_equal(json_string_value(value), word);
}

bool aws_is_stopped(const json_t *spec)
{
    return text_equal(json_text_at(spec, "powerState"), "stopped");
}

static bool has_each(const json_t *wanted, const json_t *held)
{
    for (size_t i = 0; i < json_array_size(wanted); i++) {
        bool is_held = false;
        for (size_t j = 0; !is_held && j < json_array_size(held); j++)
            is_held = aws_meets(json_array_get(wanted, i), json_array_get(held, j));
        if (!is_held)
            return false;
    }
    return true;
}

bool aws_meets(const json_t *want, const json_t *have)
{
    if (json_is_array(want))
        return json_array_size(want) == json_array_size(have) && has_each(want, have);
    if (!json_is_object(want))
        return json_is_blank(want) ? json_is_blank(have) : json_same(want, have);

    const char *name;
    json_t *member;
    json_object_foreach ((json_t *)want, name, member)
        if (!aws_meets(member, json_object_get(have, name)))
            return false;
    return true;
}

json_t *aws_texts_not_in(const json_t *texts, const json_t *others)
{
    json_t *rest = json_array();
    for (size_t i = 0; i < json_array_size(texts); i++)
        if (!json_strings_have(others, json_string_value(json_array_get(texts, i))))
            json_array_append(rest, json_array_get(texts, i));
    return rest;
}

bool aws_texts_overlap(const json_t *left, const json_t *right)
{
    for (size_t i = 0; i < json_array_size(left); i++)
        if (json_strings_have(right, json_string_value(json_array_get(left, i))))
            return true;
    return false;
}

static const json_t *either(const json_t *pair, const char *name, const char *long_name)
{
    const json_t *value = json_object_get(pair, name);
    return value ? value : json_object_get(pair, long_name);
}

json_t *aws_pairs_to_map(const json_t *pairs)
{
    if (json_is_object(pairs))
        return json_copy((json_t *)pairs);

    json_auto_t *map = json_object();
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *pair = json_array_get(pairs, i);
        const json_t *key = unknown_source(pair) ? pair : either(pair, "key", "tagKey");
        const json_t *value = either(pair, "value", "tagValue");
        if (unknown_source(key))
            return json_share(key);
        if (json_is_string(key))
            json_object_set_new(map, json_string_value(key),
                                value ? json_share(value) : json_string(""));
    }
    return TAKE(map);
}

void aws_put_unless_blank(json_t *root, const char *path, json_t *value)
{
    if (json_is_blank(value))
        json_decref(value);
    else
        json_put(root, path, value);
}

static bool visit_within(json_t *value, const char *path, const char *where, aws_visitor *visit,
                         void *context)
{
    for (size_t i = 0; i < json_array_size(value); i++) {
        AUTO_FREE char *element = text_format("%.*s[%zu].", (int)strlen(where) - 1, where, i);
        if (!visit_within(json_array_get(value, i), path, element, visit, context))
            return false;
    }
    if (!json_is_object(value) || unknown_source(value))
        return true;

    size_t length = strcspn(path, ".");
    if (!path[length])
        return visit(value, path, where, context);
    AUTO_FREE char *inner = text_format("%s%.*s.", where, (int)length, path);
    return visit_within(json_object_getn(value, path, length), path + length + 1, inner, visit,
                        context);
}

bool aws_visit(json_t *spec, const char *path, aws_visitor *visit, void *context)
{
    return !json_is_object(spec) || visit_within(spec, path, "", visit, context);
}
