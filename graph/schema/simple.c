/* kro's SimpleSchema: fields, types and custom types. */
#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "base/words.h"
#include "graph/limits.h"
#include "graph/schema/markers.h"
#include "graph/schema/schema.h"

#include <string.h>

#define MAP_PREFIX "map[string]"

struct translation {
    const json_t *types;
    json_t *open_types; /* the custom types being written out, outermost first */
    json_t *defaults;   /* paths of the fields that have given one, in the order of their ends */
    json_t *secret_defaults; /* a set; may be NULL */
    json_t *problems;
    size_t field_count;
    size_t depth;
};

static json_t *translate_field(struct translation *translation, const json_t *field,
                               struct buffer *path, bool *is_required);

static json_t *translate_named(struct translation *translation, const char *name, bool *is_required)
{
    AUTO_BUFFER path = {0};
    path_add_key(&path, "types");
    path_add_key(&path, name);
    json_array_append_new(translation->open_types, json_string(name));
    json_t *schema =
        translate_field(translation, json_object_get(translation->types, name), &path, is_required);
    json_array_remove(translation->open_types, json_array_size(translation->open_types) - 1);
    return schema;
}

static bool refuse_type(const struct translation *translation, const char *name, struct error *err)
{
    static const char *const meanings[][2] = {
        {"string", "str text"},     {"integer", "int int32 int64"}, {"boolean", "bool"},
        {"float", "number double"}, {"object", "map any"},          {"[]string", "array list"},
    };
    struct suggestion suggestion = {.word = name};
    const char *custom;
    json_t *field;
    json_object_foreach ((json_t *)translation->types, custom, field)
        suggestion_offer(&suggestion, custom);
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        suggestion_offer(&suggestion, meanings[i][0]);
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (text_is_one_of(name, meanings[i][1]))
            suggestion.best = meanings[i][0];

    error_format(err, ERROR_INVALID, "unknown type \"%s\"", name);
    if (suggestion.best)
        return error_hint(err, "did you mean \"%s\"?", suggestion.best);
    return error_hint(err, "the types are string, integer, float, boolean, object, []T, "
                           "map[string]T and those under `types`");
}

static bool translate_type(struct translation *translation, const char *type, int nesting,
                           bool *is_required, json_t **ret, struct error *err)
{
    type += strspn(type, " ");
    bool is_list = text_starts_with(type, "[]");
    if (is_list || text_starts_with(type, MAP_PREFIX)) {
        json_t *element;
        if (nesting >= LIMIT_TYPE_NESTING)
            return error_set(err, ERROR_LIMIT, "the type goes beyond the limit of %d levels",
                             LIMIT_TYPE_NESTING);
        if (!translate_type(translation, type + strlen(is_list ? "[]" : MAP_PREFIX), nesting + 1,
                            &(bool){false}, &element, err))
            return false;
        *ret = json_pack("{s:s, s:o}", "type", is_list ? "array" : "object",
                         is_list ? "items" : "additionalProperties", element);
    } else if (text_starts_with(type, "map[")) {
        return error_set(err, ERROR_INVALID, "a map's keys must be of the type string");
    } else if (text_is_one_of(type, "string integer boolean float")) {
        *ret = json_pack("{s:s}", "type", text_equal(type, "float") ? "number" : type);
    } else if (text_equal(type, "object")) {
        *ret = json_pack("{s:s, s:b}", "type", "object", SCHEMA_KEEPS_UNKNOWN, true);
    } else if (json_strings_have(translation->open_types, type)) {
        AUTO_FREE char *path = json_strings_join(translation->open_types, " -> ");
        return error_set(err, ERROR_INVALID, "a type cannot hold itself: %s -> %s", path, type);
    } else if (json_object_get(translation->types, type)) {
        *ret = translate_named(translation, type, is_required);
    } else {
        return refuse_type(translation, type, err);
    }
    return true;
}

static bool check_default(const json_t *schema, struct error *err)
{
    json_auto_t *problems = json_array();
    json_auto_t *filled = schema_with_defaults(schema, NULL);
    json_auto_t *value = schema_wrap_sensitive(schema, filled);
    schema_check(schema, value, SCHEMA_WHOLE, "default", problems);
    return !json_array_size(problems) ||
           error_set(err, ERROR_INVALID, "%s: %s", json_text_at(problems, "[0].path"),
                     json_text_at(problems, "[0].message"));
}

/* A custom type may make the default of its field secret, and a field those of its type, which are
 * the defaults from `first_within` on. `path` is NULL unless the field itself gives one. */
static void note_defaults(struct translation *translation, const json_t *schema, const char *path,
                          size_t first_within)
{
    const json_t *given = json_object_get(schema, "default");
    if (path && !json_is_blank(given)) {
        json_array_append_new(translation->defaults, json_string(path));
        json_auto_t *wrapped = schema_wrap_sensitive(schema, given);
        if (secret_within(wrapped))
            json_object_set_new(translation->secret_defaults, path, json_true());
    }
    if (!json_object_get(schema, SCHEMA_SENSITIVE))
        return;
    for (size_t i = first_within; i < json_array_size(translation->defaults); i++)
        json_object_set_new(translation->secret_defaults,
                            json_string_value(json_array_get(translation->defaults, i)),
                            json_true());
}

static bool translate_text(struct translation *translation, const char *text, const char *path,
                           bool *is_required, json_t **ret, struct error *err)
{
    const char *bar = strchrnul(text, '|');
    size_t length = (size_t)(bar - text), first_within = json_array_size(translation->defaults);
    while (length && strchr(" \t\n", text[length - 1]))
        length--;
    AUTO_FREE char *type = text_copy_part(text, length);
    json_auto_t *schema = NULL;
    if (!translate_type(translation, type, 0, is_required, &schema, err))
        return false;

    if (*bar && json_object_get(schema, "type")) {
        json_auto_t *default_of_type = json_share(json_object_get(schema, "default"));
        if (!markers_apply(bar + 1, schema, is_required, err))
            return false;
        bool gives_default = json_object_get(schema, "default") != default_of_type;
        note_defaults(translation, schema, gives_default ? path : NULL, first_within);
        if (!check_default(schema, err))
            return false;
    }
    *ret = TAKE(schema);
    return true;
}

static json_t *translate_mapping(struct translation *translation, const json_t *fields,
                                 struct buffer *path)
{
    json_t *properties = json_object();
    json_t *schema = json_pack("{s:s, s:o}", "type", "object", "properties", properties);
    json_auto_t *required = json_array();
    size_t length = path->length;
    bool has_default = false;

    const char *name;
    json_t *field;
    json_object_foreach ((json_t *)fields, name, field) {
        bool is_required = false;
        path_add_key(path, name);
        json_t *property = translate_field(translation, field, path, &is_required);
        buffer_truncate(path, length);
        has_default |= json_object_get(property, "default") != NULL;
        json_object_set_new(properties, name, property);
        if (is_required)
            json_array_append_new(required, json_string(name));
    }
    if (!json_array_size(required)) {
        /* So that the defaults within apply even if the whole mapping is left out. */
        if (has_default)
            json_object_set_new(schema, "default", json_object());
        return schema;
    }
    json_object_set_new(schema, "required", json_strings_sorted(required));
    return schema;
}

static bool translate_value(struct translation *translation, const json_t *field,
                            struct buffer *path, bool *is_required, json_t **ret, struct error *err)
{
    if (translation->field_count > LIMIT_SCHEMA_FIELDS)
        return error_set(err, ERROR_LIMIT, "the schema goes beyond the limit of %d fields",
                         LIMIT_SCHEMA_FIELDS);
    if (translation->depth > LIMIT_NESTING)
        return error_set(err, ERROR_LIMIT, "the schema goes beyond the limit of %d levels",
                         LIMIT_NESTING);
    if (json_is_string(field))
        return translate_text(translation, json_string_value(field), buffer_text(path), is_required,
                              ret, err);
    if (!json_is_object(field)) {
        error_format(err, ERROR_INVALID, "expected a type, or a mapping of fields");
        return error_hint(err, "write a type as in `integer | default=1` or \"[]string\"");
    }
    *ret = translate_mapping(translation, field, path);
    return true;
}

static json_t *translate_field(struct translation *translation, const json_t *field,
                               struct buffer *path, bool *is_required)
{
    if (translation->field_count++ > LIMIT_SCHEMA_FIELDS ||
        json_array_size(translation->problems) >= LIMIT_ERRORS)
        return json_object();

    json_t *schema = NULL;
    struct error err;
    translation->depth++;
    if (!translate_value(translation, field, path, is_required, &schema, &err))
        problems_add(translation->problems, buffer_text(path), &err);
    translation->depth--;
    return schema ? schema : json_object();
}

json_t *simple_schema_compile(const json_t *fields, const json_t *types, json_t *secret_defaults,
                              json_t *problems)
{
    json_auto_t *open_types = json_array(), *defaults = json_array();
    struct translation translation = {types, open_types, defaults, secret_defaults, problems, 0, 0};
    AUTO_BUFFER path = {0};
    path_add_key(&path, "spec");
    json_t *schema = translate_mapping(&translation, fields, &path);

    const char *name;
    json_t *type;
    json_object_foreach ((json_t *)types, name, type)
        json_decref(translate_named(&translation, name, &(bool){false}));
    return schema;
}
