/* What counts as a breaking change is what kro counts as one. */
#include "base/json.h"
#include "base/text.h"
#include "controller/definition/crd.h"

struct comparison {
    struct buffer path;
    json_t *found;
};

static void compare(struct comparison *comparison, const json_t *old, const json_t *new);

static void note(struct comparison *comparison, const char *format, ...) PRINTF_LIKE(2, 3);
static void note(struct comparison *comparison, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *what = text_vformat(format, arguments);
    va_end(arguments);
    json_array_append_new(comparison->found,
                          json_sprintf("%s %s", buffer_text(&comparison->path), what));
}

static void compare_bounds(struct comparison *comparison, const json_t *old, const json_t *new)
{
    static const char *const bounds[] = {"minimum",   "maximum",  "minLength",
                                         "maxLength", "minItems", "maxItems"};
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        const json_t *before = json_object_get(old, bounds[i]);
        const json_t *after = json_object_get(new, bounds[i]);
        double rise = json_number_value(after) - json_number_value(before);
        if (after && !before)
            note(comparison, "gains a %s", bounds[i]);
        else if (after && (text_starts_with(bounds[i], "min") ? rise > 0 : rise < 0))
            note(comparison, "gets a tighter %s", bounds[i]);
    }
}

static bool list_has(const json_t *list, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_same(json_array_get(list, i), value))
            return true;
    return false;
}

static void compare_values(struct comparison *comparison, const json_t *old, const json_t *new)
{
    const char *pattern = json_text_at(new, "pattern");
    if (pattern && !text_equal(pattern, json_text_at(old, "pattern")))
        note(comparison, "gets a new pattern");

    const json_t *allowed = json_object_get(new, "enum");
    size_t index;
    json_t *value;
    json_array_foreach (json_object_get(old, "enum"), index, value) {
        AUTO_FREE char *text = json_canonical(value);
        if (allowed && !list_has(allowed, value))
            note(comparison, "no longer allows %s", text);
    }
}

static void compare_property(struct comparison *comparison, const json_t *old, const json_t *new,
                             const char *name)
{
    const json_t *before = json_object_get(json_object_get(old, "properties"), name);
    const json_t *after = json_object_get(json_object_get(new, "properties"), name);
    bool was_required = json_strings_have(json_object_get(old, "required"), name);
    bool is_required = json_strings_have(json_object_get(new, "required"), name);
    bool has_default = json_object_get(after, "default");

    size_t length = comparison->path.length;
    path_add_key(&comparison->path, name);
    if (!after)
        note(comparison, "is removed");
    else if (is_required && (before ? !was_required : !has_default))
        note(comparison, "becomes required");
    else if (is_required && !has_default && json_object_get(before, "default"))
        note(comparison, "is required and loses its default");
    if (before && after)
        compare(comparison, before, after);
    buffer_truncate(&comparison->path, length);
}

static void compare(struct comparison *comparison, const json_t *old, const json_t *new)
{
    const char *old_type = json_text_at(old, "type");
    const char *new_type = json_text_at(new, "type");
    /* The type of an output is inferred, and how well depends on the schemas at hand. */
    bool is_loose = !old_type || !new_type ||
                    json_is_true(json_at(new, "x-kubernetes-preserve-unknown-fields"));
    if (is_loose && path_is_within(buffer_text(&comparison->path), "status"))
        return;
    if (!text_equal(old_type, new_type)) {
        note(comparison, "changes from %s to %s", old_type ?: "any type", new_type ?: "any type");
        return;
    }
    compare_bounds(comparison, old, new);
    compare_values(comparison, old, new);

    const char *name;
    json_t *property;
    json_object_foreach (json_object_get(old, "properties"), name, property)
        compare_property(comparison, old, new, name);
    json_object_foreach (json_object_get(new, "properties"), name, property)
        if (!json_object_get(json_object_get(old, "properties"), name))
            compare_property(comparison, old, new, name);

    static const char *const contents[] = {"items", "additionalProperties"};
    for (size_t i = 0; i < COUNT_OF(contents); i++)
        if (json_is_object(json_object_get(old, contents[i])))
            compare(comparison, json_object_get(old, contents[i]),
                    json_object_get(new, contents[i]));
}

json_t *crd_breaking_changes(const json_t *old, const json_t *new)
{
    struct comparison comparison = {.found = json_array()};
    compare(&comparison, json_at(old, CRD_SCHEMA), json_at(new, CRD_SCHEMA));
    buffer_release(&comparison.path);
    return comparison.found;
}
