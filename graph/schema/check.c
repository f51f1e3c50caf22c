/* Whether a value is what its schema says. */
#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "base/utf8.h"
#include "base/words.h"
#include "graph/limits.h"
#include "graph/schema/rule.h"
#include "graph/schema/schema.h"

#include <math.h>
#include <string.h>

struct check {
    enum schema_rigour rigour;
    struct buffer path;
    json_t *problems;
};

/* A value under check, unwrapped. */
struct subject {
    const json_t *schema;
    const json_t *value;
    bool is_secret;
};

static void check_value(struct check *check, struct subject subject);

static void add_problem(struct check *check, const struct error *err)
{
    problems_add(check->problems, buffer_text(&check->path), err);
}

static const char *type_of(const json_t *value)
{
    static const char *const names[] = {
        [JSON_OBJECT] = "object",   [JSON_ARRAY] = "array", [JSON_STRING] = "string",
        [JSON_INTEGER] = "integer", [JSON_REAL] = "number", [JSON_TRUE] = "boolean",
        [JSON_FALSE] = "boolean",   [JSON_NULL] = "null",
    };
    return names[json_typeof(value)];
}

static const char *type_in_words(const char *type)
{
    static const char *const words[][2] = {
        {"object", "a mapping"},   {"array", "a list"},    {"string", "a string"},
        {"integer", "an integer"}, {"number", "a number"}, {"boolean", "a boolean"},
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_equal(words[i][0], type))
            return words[i][1];
    return type;
}

static bool fits_type(const json_t *schema, const json_t *value)
{
    const char *type = json_string_value(json_object_get(schema, "type"));
    if (json_is_true(json_object_get(schema, "x-kubernetes-int-or-string")) ||
        text_equal(json_string_value(json_object_get(schema, "format")), "int-or-string"))
        return json_is_string(value) || json_is_number(value);
    if (text_equal(type, "integer") && json_is_real(value))
        return json_real_value(value) == floor(json_real_value(value));
    return !type || text_equal(type, type_of(value)) ||
           (text_equal(type, "number") && json_is_number(value));
}

static bool check_type(struct subject subject, struct error *err)
{
    const json_t *value = subject.value;
    if (fits_type(subject.schema, value))
        return true;
    const char *type = json_text_at(subject.schema, "type");
    error_format(err, ERROR_INVALID, "expected %s, but found %s",
                 type ? type_in_words(type) : "an integer or a string",
                 type_in_words(type_of(value)));
    if (text_equal(type, "string") && json_is_boolean(value))
        return error_hint(err, "put it in quotes: without them true, false, yes, no, on, off, y "
                               "and n are booleans");
    if (text_equal(type, "string") && json_is_number(value))
        return error_hint(err, "put it in quotes: without them YAML reads it as a number");
    if (json_is_string(value) && !text_equal(type, "array") && !text_equal(type, "object"))
        return error_hint(err, "write it without quotes");
    if (text_equal(type, "array"))
        return error_hint(err, "start each element with \"- \", or put them in [ ]");
    return false;
}

static bool check_enum(struct subject subject, struct error *err)
{
    const json_t *choices = json_object_get(subject.schema, "enum");
    if (!json_array_size(choices))
        return true;
    struct suggestion suggestion = {.word = json_string_value(subject.value)};
    AUTO_BUFFER listed = {0};
    for (size_t i = 0; i < json_array_size(choices); i++) {
        const json_t *choice = json_array_get(choices, i);
        if (json_same(choice, subject.value))
            return true;
        AUTO_FREE char *text = json_canonical(choice);
        buffer_printf(&listed, "%s%s", i ? ", " : "", text);
        if (suggestion.word && json_is_string(choice) && !subject.is_secret)
            suggestion_offer(&suggestion, json_string_value(choice));
    }
    AUTO_FREE char *found =
        subject.is_secret ? text_copy(SECRET_DISPLAY) : json_canonical(subject.value);
    error_format(err, ERROR_INVALID, "%s is not one of %s", found, buffer_text(&listed));
    return suggestion.best ? error_hint(err, "did you mean \"%s\"?", suggestion.best) : false;
}

static bool check_range(const json_t *schema, const char *least_key, const char *most_key,
                        double amount, const char *unit, struct error *err)
{
    const json_t *least = json_object_get(schema, least_key);
    const json_t *most = json_object_get(schema, most_key);
    const char *verb = *unit ? "have" : "be";
    if (least && amount < json_number_value(least))
        return error_set(err, ERROR_INVALID, "must %s at least %.15g%s", verb,
                         json_number_value(least), unit);
    if (most && amount > json_number_value(most))
        return error_set(err, ERROR_INVALID, "must %s at most %.15g%s", verb,
                         json_number_value(most), unit);
    return true;
}

static bool check_string(struct subject subject, struct error *err)
{
    size_t characters =
        utf8_count(json_string_value(subject.value), json_string_length(subject.value));
    if (!check_range(subject.schema, "minLength", "maxLength", (double)characters, " characters",
                     err))
        return false;

    const char *pattern = json_text_at(subject.schema, "pattern");
    bool matches = true;
    if (pattern && !pattern_test(pattern, subject.value, &matches, err))
        return false;
    return matches || error_set(err, ERROR_INVALID, "must match the pattern %s", pattern);
}

/* What must differ between the elements of a set, or of a list that stands for a map. */
static json_t *element_identity(const json_t *keys, const json_t *element)
{
    if (!keys)
        return json_share(element);
    json_t *identity = json_array();
    for (size_t i = 0; i < json_array_size(keys); i++) {
        json_t *member = json_object_get(element, json_string_value(json_array_get(keys, i)));
        json_array_append(identity, member ? member : json_null());
    }
    return identity;
}

static bool check_list(struct subject subject, struct error *err)
{
    const json_t *keys = json_object_get(subject.schema, "x-kubernetes-list-map-keys");
    if (!check_range(subject.schema, "minItems", "maxItems", (double)json_array_size(subject.value),
                     " elements", err))
        return false;
    if (!keys && !text_equal(json_text_at(subject.schema, "x-kubernetes-list-type"), "set"))
        return true;

    json_auto_t *seen = json_object();
    for (size_t i = 0; i < json_array_size(subject.value); i++) {
        const json_t *element = json_array_get(subject.value, i);
        json_auto_t *identity = element_identity(keys, element);
        if (unknown_source(element) || unknown_within(identity))
            continue;
        AUTO_FREE char *text = json_canonical(identity);
        if (json_object_get(seen, text))
            return error_set(err, ERROR_INVALID, "element %zu repeats an earlier one", i);
        json_object_set_new(seen, text, json_true());
    }
    return true;
}

static bool check_bounds(struct subject subject, struct error *err)
{
    if (json_is_number(subject.value))
        return check_range(subject.schema, "minimum", "maximum", json_number_value(subject.value),
                           "", err);
    if (json_is_string(subject.value))
        return check_string(subject, err);
    return !json_is_array(subject.value) || check_list(subject, err);
}

static void check_rules(struct check *check, struct subject subject)
{
    const json_t *rules = json_object_get(subject.schema, SCHEMA_RULES);
    for (size_t i = 0; i < json_array_size(rules); i++) {
        const char *rule = json_text_at(json_array_get(rules, i), "rule");
        json_auto_t *value =
            subject.is_secret ? secret_new(subject.value) : json_share(subject.value);
        struct error err;
        if (rule && !rule_holds(rule, subject.schema, value, &err))
            add_problem(check, &err);
    }
}

static void check_required(struct check *check, struct subject subject)
{
    const json_t *required = json_object_get(subject.schema, "required");
    for (size_t i = 0; i < json_array_size(required); i++) {
        const char *key = json_string_value(json_array_get(required, i));
        const json_t *member = json_object_get(subject.value, key);
        if (!key || (member && !json_is_null(member)))
            continue;
        struct error err;
        error_format(&err, ERROR_INVALID, "the required field \"%s\" is missing", key);
        add_problem(check, &err);
    }
}

static void refuse_field(struct check *check, const json_t *properties, const char *key)
{
    enum { MOST_LISTED = 12 };
    struct suggestion suggestion = {.word = key};
    json_auto_t *names = json_array();
    const char *name;
    json_t *property;
    json_object_foreach ((json_t *)properties, name, property) {
        suggestion_offer(&suggestion, name);
        json_array_append_new(names, json_string(name));
    }
    struct error err;
    AUTO_FREE char *listed = json_strings_join(names, ", ");
    error_format(&err, ERROR_INVALID, "unknown field \"%s\"", key);
    if (suggestion.best)
        error_format_hint(&err, "did you mean \"%s\"?", suggestion.best);
    else if (*listed && json_array_size(names) <= MOST_LISTED)
        error_format_hint(&err, "the fields here are %s", listed);
    add_problem(check, &err);
    json_object_set_new(json_array_get(check->problems, json_array_size(check->problems) - 1),
                        "isKey", json_true());
}

static bool allows_undeclared(const json_t *schema, const char *key)
{
    return !json_object_get(schema, "properties") ||
           json_is_true(json_object_get(schema, SCHEMA_KEEPS_UNKNOWN)) ||
           json_is_true(json_object_get(schema, "additionalProperties")) ||
           (json_is_true(json_object_get(schema, "x-kubernetes-embedded-resource")) &&
            text_is_one_of(key, "apiVersion kind metadata"));
}

static void check_members(struct check *check, struct subject subject)
{
    size_t length = check->path.length;

    for (size_t i = 0; i < json_array_size(subject.value); i++) {
        path_add_index(&check->path, i);
        check_value(check, (struct subject){schema_items(subject.schema),
                                            json_array_get(subject.value, i), subject.is_secret});
        buffer_truncate(&check->path, length);
    }
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)subject.value, key, member) {
        const json_t *schema = schema_member(subject.schema, key);
        if (json_array_size(check->problems) >= LIMIT_ERRORS)
            return;
        path_add_key(&check->path, key);
        if (!schema && !allows_undeclared(subject.schema, key))
            refuse_field(check, json_object_get(subject.schema, "properties"), key);
        else if (!json_is_null(member))
            check_value(check, (struct subject){schema, member, subject.is_secret});
        buffer_truncate(&check->path, length);
    }
}

static void check_value(struct check *check, struct subject subject)
{
    if (secret_content(subject.value))
        subject = (struct subject){subject.schema, secret_content(subject.value), true};
    bool is_whole = check->rigour == SCHEMA_WHOLE;
    if (!subject.schema || unknown_source(subject.value) ||
        json_array_size(check->problems) >= LIMIT_ERRORS ||
        (!is_whole && json_is_null(subject.value)))
        return;

    struct error err;
    /* Kubernetes' own kinds take "" for a default, though their enums leave it out. */
    bool heeds_enum = is_whole || !json_is_blank(subject.value);
    if (!check_type(subject, &err) || (heeds_enum && !check_enum(subject, &err)) ||
        (is_whole && !check_bounds(subject, &err))) {
        add_problem(check, &err);
        return;
    }
    size_t known_problems = json_array_size(check->problems);
    check_members(check, subject);
    if (is_whole)
        check_required(check, subject);
    if (is_whole && json_array_size(check->problems) == known_problems)
        check_rules(check, subject);
}

void schema_check(const json_t *schema, const json_t *value, enum schema_rigour rigour,
                  const char *path, json_t *problems)
{
    struct check check = {.rigour = rigour, .problems = problems};
    buffer_add_text(&check.path, path);
    if (value)
        check_value(&check, (struct subject){schema, value, false});
    buffer_release(&check.path);
}
