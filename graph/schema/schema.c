/* Walking schemas, and rewriting values by them. */
#include "graph/schema/schema.h"

#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "graph/cel/openapi.h"

typedef json_t *value_rewriter(const json_t *schema, const json_t *value);

const json_t *schema_member(const json_t *schema, const char *key)
{
    const json_t *member = json_object_get(json_object_get(schema, "properties"), key);
    const json_t *other = json_object_get(schema, "additionalProperties");
    return member ? member : json_is_object(other) ? other : NULL;
}

const json_t *schema_items(const json_t *schema)
{
    return json_object_get(schema, "items");
}

bool schema_has_type(const json_t *schema, const char *type)
{
    return text_equal(json_string_value(json_object_get(schema, "type")), type);
}

void problems_add(json_t *problems, const char *path, const struct error *err)
{
    json_t *problem = error_to_json(err);
    json_object_set_new(problem, "path", json_string(path));
    json_array_append_new(problems, problem);
}

/* `rewrite` may give NULL to drop a member. */
static json_t *rewrite_members(const json_t *schema, const json_t *value, value_rewriter *rewrite)
{
    if (!schema || unknown_source(value) || (!json_is_array(value) && !json_is_object(value)))
        return json_share(value);

    json_t *copy = json_is_array(value) ? json_array() : json_object();
    for (size_t i = 0; i < json_array_size(value); i++) {
        json_t *element = rewrite(schema_items(schema), json_array_get(value, i));
        json_array_append_new(copy, element ? element : json_null());
    }
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member) {
        json_t *rewritten = rewrite(schema_member(schema, key), member);
        if (rewritten)
            json_object_set_new(copy, key, rewritten);
    }
    return copy;
}

json_t *schema_with_defaults(const json_t *schema, const json_t *value)
{
    if (schema && (!value || json_is_null(value)))
        value = json_object_get(schema, "default");
    if (secret_content(value)) {
        json_auto_t *content = schema_with_defaults(schema, secret_content(value));
        return secret_new(content);
    }
    json_t *filled = rewrite_members(schema, value, schema_with_defaults);
    if (!json_is_object(filled) || unknown_source(filled))
        return filled;

    const char *key;
    json_t *property;
    json_object_foreach (json_object_get(schema, "properties"), key, property)
        if (!json_object_get(filled, key) && json_object_get(property, "default"))
            json_object_set_new(filled, key, schema_with_defaults(property, NULL));
    return filled;
}

json_t *schema_wrap_sensitive(const json_t *schema, const json_t *value)
{
    if (secret_content(value) || json_is_true(json_object_get(schema, SCHEMA_SENSITIVE)))
        return secret_new(value);
    return rewrite_members(schema, value, schema_wrap_sensitive);
}

static void rewrite_subschemas(json_t *target, const json_t *schema,
                               json_t *(*rewrite)(const json_t *))
{
    static const char *const single[] = {"items", "additionalProperties"};
    for (size_t i = 0; i < COUNT_OF(single); i++)
        if (json_object_get(schema, single[i]))
            json_object_set_new(target, single[i], rewrite(json_object_get(schema, single[i])));

    json_auto_t *properties = json_object();
    const char *key;
    json_t *property;
    json_object_foreach (json_object_get(schema, "properties"), key, property)
        json_object_set_new(properties, key, rewrite(property));
    if (json_object_size(properties))
        json_object_set(target, "properties", properties);
}

json_t *schema_published(const json_t *schema)
{
    json_t *published = json_copy((json_t *)schema);
    json_object_del(published, SCHEMA_SENSITIVE);
    rewrite_subschemas(published, schema, schema_published);
    return published;
}

json_t *schema_structure(const json_t *schema)
{
    const char *type = json_text_at(schema, "type");
    if (!type || text_equal(type, "null"))
        return json_pack("{s:b}", SCHEMA_KEEPS_UNKNOWN, true);

    json_t *structure = json_pack("{s:s}", "type", type);
    rewrite_subschemas(structure, schema, schema_structure);
    if (json_object_get(structure, "properties"))
        json_object_del(structure, "additionalProperties");
    bool is_bare = json_object_size(structure) == 1;
    if (text_equal(type, "array") && is_bare)
        json_object_set_new(structure, "items", schema_structure(NULL));
    /* An empty optional is left out of an object, but is null in a list. */
    if (json_object_get(json_object_get(schema, "items"), OPTIONAL_TYPE_KEY))
        json_put(structure, "items.nullable", json_true());
    if (text_equal(type, "object") && (is_bare || json_object_get(schema, SCHEMA_KEEPS_UNKNOWN)))
        json_object_set_new(structure, SCHEMA_KEEPS_UNKNOWN, json_true());
    return structure;
}
