#include "kube/selector.h"

#include "base/json.h"
#include "base/text.h"

#include <string.h>

/* A value made of an instance's text must not be able to add to the selector. */
static bool check_word(const char *word, struct error *err)
{
    if (!word)
        return error_set(err, ERROR_INVALID, "a selector's keys and values must be strings");
    return !strpbrk(word, ",()=!<> \t\r\n") ||
           error_set(err, ERROR_INVALID, "\"%s\" cannot be part of a label", word);
}

static bool add_requirement(struct buffer *text, const json_t *requirement, struct error *err)
{
    const char *key = json_text_at(requirement, "key");
    const char *relation = json_text_at(requirement, "operator");
    if (!check_word(key, err))
        return false;
    if (text_equal(relation, "Exists") || text_equal(relation, "DoesNotExist")) {
        buffer_printf(text, "%s%s,", text_equal(relation, "Exists") ? "" : "!", key);
        return true;
    }
    if (!text_equal(relation, "In") && !text_equal(relation, "NotIn"))
        return error_set(err, ERROR_INVALID,
                         "a selector's operator must be In, NotIn, Exists or DoesNotExist");

    const json_t *values = json_object_get(requirement, "values");
    if (!json_array_size(values))
        return error_set(err, ERROR_INVALID, "the operator %s needs values", relation);
    for (size_t i = 0; i < json_array_size(values); i++)
        if (!check_word(json_string_value(json_array_get(values, i)), err))
            return false;
    AUTO_FREE char *joined = json_strings_join(values, ",");
    buffer_printf(text, "%s %s (%s),", key, text_equal(relation, "In") ? "in" : "notin", joined);
    return true;
}

bool selector_to_text(const json_t *selector, char **ret, struct error *err)
{
    AUTO_BUFFER text = {0};
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(selector, "matchLabels"), key, value) {
        if (!check_word(key, err) || !check_word(json_string_value(value), err))
            return false;
        buffer_printf(&text, "%s=%s,", key, json_string_value(value));
    }
    size_t index;
    json_array_foreach (json_object_get(selector, "matchExpressions"), index, value)
        if (!add_requirement(&text, value, err))
            return false;

    if (text.length)
        buffer_truncate(&text, text.length - 1);
    *ret = buffer_take(&text);
    return true;
}

static bool is_met(const json_t *requirement, const json_t *labels)
{
    const char *relation = json_text_at(requirement, "operator");
    const char *value =
        json_string_value(json_object_get(labels, json_text_at(requirement, "key")));
    if (text_equal(relation, "Exists") || text_equal(relation, "DoesNotExist"))
        return (value != NULL) == text_equal(relation, "Exists");
    bool is_listed = value && json_strings_have(json_object_get(requirement, "values"), value);
    return is_listed == text_equal(relation, "In");
}

bool selector_matches(const json_t *selector, const json_t *labels)
{
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(selector, "matchLabels"), key, value)
        if (!json_equal(value, json_object_get(labels, key)))
            return false;
    size_t index;
    json_array_foreach (json_object_get(selector, "matchExpressions"), index, value)
        if (!is_met(value, labels))
            return false;
    return true;
}
