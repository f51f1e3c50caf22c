#include "graph/schema/markers.h"

#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "graph/schema/rule.h"
#include "graph/schema/schema.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#define SPACES " \t\n"
#define LIST_TYPE "x-kubernetes-list-type"
#define LIST_KEYS "x-kubernetes-list-map-keys"

struct target {
    json_t *schema;
    bool is_required;
    const char *keyword; /* the marker's name */
};

struct marker {
    const char *name;
    const char *types; /* that it may stand on; NULL is all */
    bool (*apply)(struct target *target, const char *value, struct error *err);
};

static bool read_boolean(const char *text, bool *ret, struct error *err)
{
    *ret = text_is_one_of(text, "true True TRUE t T 1");
    return *ret || text_is_one_of(text, "false False FALSE f F 0") ||
           error_set(err, ERROR_INVALID, "must be true or false");
}

static bool read_integer(const char *text, json_t **ret, struct error *err)
{
    char *end;
    errno = 0;
    long long number = strtoll(text, &end, 10);
    if (!*text || *end || errno)
        return error_set(err, ERROR_INVALID, "must be an integer");
    *ret = json_integer(number);
    return true;
}

static bool read_number(const char *text, json_t **ret, struct error *err)
{
    if (read_integer(text, ret, err))
        return true;
    char *end;
    double number = strtod(text, &end);
    if (!*text || *end || !isfinite(number))
        return error_set(err, ERROR_INVALID, "must be a number");
    *ret = json_real(number);
    return true;
}

static json_t *list_in(json_t *schema, const char *key)
{
    if (!json_object_get(schema, key))
        json_object_set_new(schema, key, json_array());
    return json_object_get(schema, key);
}

static bool apply_required(struct target *target, const char *value, struct error *err)
{
    bool is_required;
    if (!read_boolean(value, &is_required, err))
        return false;
    target->is_required |= is_required;
    return true;
}

static bool apply_sensitive(struct target *target, const char *value, struct error *err)
{
    bool is_sensitive;
    if (!read_boolean(value, &is_sensitive, err))
        return false;
    if (is_sensitive)
        json_object_set_new(target->schema, SCHEMA_SENSITIVE, json_true());
    return true;
}

static bool apply_default(struct target *target, const char *value, struct error *err)
{
    bool is_string = schema_has_type(target->schema, "string");
    /* As in kro, a string's default is read as JSON, so that \n is a line break. */
    AUTO_FREE char *text = is_string ? text_format("\"%s\"", value) : text_copy(value);
    json_t *parsed = json_loads(text, JSON_DECODE_ANY, NULL);
    if (!parsed && !is_string)
        return error_set(err, ERROR_INVALID, "must be a JSON %s",
                         json_text_at(target->schema, "type"));
    json_object_set_new(target->schema, "default", parsed ? parsed : json_string(value));
    return true;
}

static bool apply_text(struct target *target, const char *value, struct error *err)
{
    json_object_set_new(target->schema, target->keyword, json_string(value));
    return true;
}

static bool apply_pattern(struct target *target, const char *value, struct error *err)
{
    json_auto_t *empty = json_string("");
    bool matches;
    if (!*value)
        return error_set(err, ERROR_INVALID, "cannot be empty");
    return pattern_test(value, empty, &matches, err) && apply_text(target, value, err);
}

static bool apply_number(struct target *target, const char *value, struct error *err)
{
    json_t *number;
    return read_number(value, &number, err) &&
           !json_object_set_new(target->schema, target->keyword, number);
}

static bool apply_count(struct target *target, const char *value, struct error *err)
{
    json_t *count;
    return read_integer(value, &count, err) &&
           !json_object_set_new(target->schema, target->keyword, count);
}

static bool apply_enum(struct target *target, const char *value, struct error *err)
{
    json_auto_t *choices = json_array();
    for (const char *at = value; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL) {
        at += strspn(at, SPACES);
        size_t length = strcspn(at, ",");
        while (length && strchr(SPACES, at[length - 1]))
            length--;
        if (!length)
            return error_set(err, ERROR_INVALID, "has an empty value");
        AUTO_FREE char *text = text_copy_part(at, length);
        json_t *choice = schema_has_type(target->schema, "string") ? json_string(text) : NULL;
        if (!choice && !read_integer(text, &choice, err))
            return false;
        json_array_append_new(choices, choice);
    }
    json_object_set(target->schema, "enum", choices);
    return true;
}

static void add_rule(json_t *schema, const char *rule, const char *message)
{
    json_array_append_new(list_in(schema, SCHEMA_RULES),
                          json_pack("{s:s, s:s}", "rule", rule, "message", message));
}

static bool apply_validation(struct target *target, const char *value, struct error *err)
{
    if (!rule_check(value, target->schema, err))
        return false;
    add_rule(target->schema, value, "validation failed");
    return true;
}

static bool apply_immutable(struct target *target, const char *value, struct error *err)
{
    bool is_immutable;
    if (!read_boolean(value, &is_immutable, err))
        return false;
    if (is_immutable)
        add_rule(target->schema, "self == oldSelf", "field is immutable");
    return true;
}

static bool apply_list_type(struct target *target, const char *value, struct error *err)
{
    const char *earlier = json_text_at(target->schema, LIST_TYPE);
    if (!text_is_one_of(value, "atomic set map"))
        return error_set(err, ERROR_INVALID, "must be atomic, set or map");
    if (earlier && !text_equal(earlier, value))
        return error_set(err, ERROR_INVALID, "another marker has made the list a %s", earlier);
    json_object_set_new(target->schema, LIST_TYPE, json_string(value));
    return true;
}

static bool apply_unique(struct target *target, const char *value, struct error *err)
{
    bool is_unique;
    return read_boolean(value, &is_unique, err) &&
           (!is_unique || apply_list_type(target, "set", err));
}

static bool apply_list_key(struct target *target, const char *value, struct error *err)
{
    json_t *keys = list_in(target->schema, LIST_KEYS);
    if (json_strings_have(keys, value))
        return error_set(err, ERROR_INVALID, "\"%s\" is given twice", value);
    json_strings_add(keys, value);
    return true;
}

static const struct marker markers[] = {
    {"required", NULL, apply_required},      {"default", NULL, apply_default},
    {"description", NULL, apply_text},       {"sensitive", NULL, apply_sensitive},
    {"validation", NULL, apply_validation},  {"immutable", NULL, apply_immutable},
    {"minimum", NULL, apply_number},         {"maximum", NULL, apply_number},
    {"enum", "string integer", apply_enum},  {"pattern", "string", apply_pattern},
    {"minLength", "string", apply_count},    {"maxLength", "string", apply_count},
    {"minItems", "array", apply_count},      {"maxItems", "array", apply_count},
    {"uniqueItems", "array", apply_unique},  {"listType", "array", apply_list_type},
    {"listMapKey", "array", apply_list_key},
};

static bool apply_marker(struct target *target, const char *name, const char *value,
                         struct error *err)
{
    struct suggestion suggestion = {.word = name};
    const char *type = json_text_at(target->schema, "type");
    for (const struct marker *marker = markers; marker < markers + COUNT_OF(markers); marker++) {
        suggestion_offer(&suggestion, marker->name);
        if (!text_equal(marker->name, name))
            continue;
        if (marker->types && !text_is_one_of(type, marker->types))
            return error_set(err, ERROR_INVALID, "the marker %s does not apply to the type %s",
                             name, type);
        target->keyword = marker->name;
        return marker->apply(target, value, err) || error_wrap(err, "the marker %s", name);
    }
    error_format(err, ERROR_INVALID, "unknown marker \"%s\"", name);
    if (suggestion.best)
        return error_hint(err, "did you mean \"%s\"?", suggestion.best);
    return error_hint(err, "markers are parted by spaces; put a value that has spaces in quotes");
}

/* A value ends at the first space that is outside quotes and brackets. */
static bool measure_value(const char *text, size_t *ret, struct error *err)
{
    size_t length = 0;
    int depth = 0;
    bool is_quoted = false;
    for (; text[length] && (is_quoted || depth > 0 || !strchr(SPACES, text[length])); length++) {
        char character = text[length];
        if (is_quoted && character == '\\' && text[length + 1])
            length++;
        else if (character == '"')
            is_quoted = !is_quoted;
        else if (!is_quoted)
            depth += (strchr("{[", character) != NULL) - (strchr("}]", character) != NULL);
    }
    if (is_quoted || depth)
        return error_set(err, ERROR_INVALID, "a marker has an unmatched %s",
                         is_quoted ? "quote" : "bracket");
    *ret = length;
    return true;
}

static char *unquoted(const char *text, size_t length)
{
    if (length < 2 || text[0] != '"' || text[length - 1] != '"')
        return text_copy_part(text, length);
    AUTO_BUFFER value = {0};
    for (size_t i = 1; i < length - 1; i++) {
        i += text[i] == '\\' && (text[i + 1] == '"' || text[i + 1] == '\\');
        buffer_add_char(&value, text[i]);
    }
    return buffer_take(&value);
}

bool markers_apply(const char *text, json_t *schema, bool *is_required, struct error *err)
{
    struct target target = {.schema = schema, .is_required = *is_required};
    for (text += strspn(text, SPACES); *text; text += strspn(text, SPACES)) {
        AUTO_FREE char *name = text_copy_part(text, strcspn(text, "=" SPACES));
        text += strlen(name);
        text += strspn(text, SPACES);
        if (*text++ != '=') {
            error_format(err, ERROR_INVALID, "the marker \"%s\" has no value", name);
            return error_hint(err, "write TYPE | NAME=VALUE NAME=\"A VALUE\", with one bar");
        }
        size_t length;
        if (!measure_value(text, &length, err))
            return false;
        AUTO_FREE char *value = unquoted(text, length);
        if (!apply_marker(&target, name, value, err))
            return false;
        text += length;
    }
    if (!json_object_get(schema, LIST_KEYS) == text_equal(json_text_at(schema, LIST_TYPE), "map"))
        return error_set(err, ERROR_INVALID, "listType=map and listMapKey need each other");
    *is_required = target.is_required;
    return true;
}
