/* From the JSON Schema of a resource type to the OpenAPI that the compiler checks against. Where it
 * cannot say the same, it allows more. */
#include "aws/cloudcontrol/type.h"
#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "graph/schema/schema.h"

#include <string.h>

struct converter {
    const json_t *source;
    json_t *converted; /* by reference; null while it is being converted */
};

static json_t *convert(struct converter *converter, const json_t *node);

static json_t *convert_reference(struct converter *converter, const char *reference)
{
    const json_t *known = json_object_get(converter->converted, reference);
    if (known)
        return json_is_null(known) ? json_object() : json_share(known);

    const char *section =
        text_starts_with(reference, "#/properties/") ? "properties" : "definitions";
    const char *slash = strrchr(reference, '/');
    json_object_set_new(converter->converted, reference, json_null());
    json_t *result = convert(converter, json_object_get(json_object_get(converter->source, section),
                                                        slash ? slash + 1 : ""));
    json_object_set(converter->converted, reference, result);
    return result;
}

static json_t *convert_members(struct converter *converter, const json_t *members)
{
    json_t *converted = json_object();
    const char *name;
    json_t *member;
    json_object_foreach ((json_t *)members, name, member)
        json_object_set_new(converted, name, convert(converter, member));
    return converted;
}

/* A value may have the members of any alternative. Two that disagree on one leave it open. */
static void add_alternative(json_t *schema, const json_t *alternative)
{
    json_t *members = json_object_get(schema, "properties");
    const char *name;
    json_t *member;
    json_object_foreach (json_object_get(alternative, "properties"), name, member) {
        if (!members)
            json_object_set_new(schema, "properties", members = json_object());
        const json_t *known = json_object_get(members, name);
        if (!known)
            json_object_set(members, name, member);
        else if (!json_is_blank(member) && json_is_true(json_object_get(schema, "isUnion")) &&
                 known != member && !json_equal(known, member))
            json_object_set_new(members, name, json_object());
    }
}

static void add_alternatives(struct converter *converter, const json_t *node, json_t *schema)
{
    json_object_set_new(schema, "isUnion", json_boolean(!json_object_get(schema, "properties")));
    for (struct words keyword = {.rest = "oneOf anyOf allOf"}; words_next(&keyword);) {
        const json_t *alternatives = json_object_get(node, keyword.word);
        for (size_t i = 0; i < json_array_size(alternatives); i++) {
            json_auto_t *alternative = convert(converter, json_array_get(alternatives, i));
            add_alternative(schema, alternative);
            bool is_open =
                json_object_get(alternative, "type") && !json_object_get(alternative, "properties");
            if (is_open && !json_object_get(node, "properties"))
                json_object_set_new(schema, SCHEMA_KEEPS_UNKNOWN, json_true());
        }
    }
    json_object_del(schema, "isUnion");
}

static void add_open_members(struct converter *converter, const json_t *node, json_t *schema)
{
    const json_t *others = json_object_get(node, "additionalProperties");
    json_t *patterns = json_object_get(node, "patternProperties");
    const json_t *values = json_object_size(patterns) == 1
                               ? json_object_iter_value(json_object_iter(patterns))
                               : others;
    bool has_members = json_object_get(schema, "properties");
    if (!has_members && json_is_object(values))
        json_object_set_new(schema, "additionalProperties", convert(converter, values));
    else if (patterns || !has_members ||
             (json_object_get(node, "properties") && !json_is_false(others)))
        json_object_set_new(schema, SCHEMA_KEEPS_UNKNOWN, json_true());
}

static json_t *convert(struct converter *converter, const json_t *node)
{
    const char *reference = json_string_value(json_object_get(node, "$ref"));
    if (reference)
        return convert_reference(converter, reference);

    const json_t *type = json_object_get(node, "type");
    if (json_array_size(type) == 1)
        type = json_array_get(type, 0);
    json_t *schema = json_pack("{sO*, sO*}", "type", json_is_string(type) ? type : NULL, "enum",
                               json_object_get(node, "enum"));
    if (!json_is_blank(json_object_get(node, "properties"))) {
        json_object_set_new(schema, "properties",
                            convert_members(converter, json_object_get(node, "properties")));
        json_put(schema, "required", json_share(json_object_get(node, "required")));
    }
    add_alternatives(converter, node, schema);
    if (schema_has_type(schema, "array"))
        json_object_set_new(schema, "items", convert(converter, json_object_get(node, "items")));
    else if (schema_has_type(schema, "object") || json_object_get(schema, "properties"))
        add_open_members(converter, node, schema);
    return schema;
}

json_t *cc_convert_properties(const json_t *source)
{
    json_auto_t *converted = json_object();
    struct converter converter = {source, converted};
    return convert_members(&converter, json_object_get(source, "properties"));
}
