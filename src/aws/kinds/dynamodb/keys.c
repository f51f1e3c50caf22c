#include "aws/kinds/dynamodb/keys.h"

#include "base/placeholder.h"

/* A new list that shares the elements of every keySchema within `value`. */
static json_t *keys_within(const json_t *value)
{
    json_t *keys = json_array();
    json_array_extend(keys, json_object_get(value, "keySchema"));
    const char *name;
    size_t index;
    json_t *member;
    json_object_foreach ((json_t *)value, name, member) {
        json_auto_t *inner = keys_within(member);
        json_array_extend(keys, inner);
    }
    json_array_foreach (value, index, member) {
        json_auto_t *inner = keys_within(member);
        json_array_extend(keys, inner);
    }
    return keys;
}

static const json_t *namesake(const json_t *list, const json_t *attribute)
{
    size_t index;
    json_t *other;
    json_array_foreach (list, index, other)
        if (json_same(json_at(other, "attributeName"), json_at(attribute, "attributeName")))
            return other;
    return NULL;
}

void dynamodb_add_key_types(json_t *spec)
{
    const json_t *definitions = json_at(spec, "attributeDefinitions");
    json_auto_t *keys = keys_within(spec);
    size_t index;
    json_t *key;
    json_array_foreach (keys, index, key) {
        const json_t *type = unknown_source(definitions)
                                 ? definitions
                                 : json_at(namesake(definitions, key), "attributeType");
        if (!unknown_source(key))
            json_put(key, "attributeType", json_share(type));
    }
}

void dynamodb_drop_key_types(json_t *request)
{
    json_auto_t *keys = keys_within(request);
    for (size_t i = 0; i < json_array_size(keys); i++)
        json_object_del(json_array_get(keys, i), "attributeType");
}

void dynamodb_check_keys(const json_t *spec, json_t *problems)
{
    static const char *const PARTS[] = {"attributeDefinitions", "keySchema",
                                        "globalSecondaryIndexes", "localSecondaryIndexes"};
    for (size_t i = 0; i < COUNT_OF(PARTS); i++)
        if (unknown_within(json_at(spec, PARTS[i])) || secret_within(json_at(spec, PARTS[i])))
            return;

    const json_t *definitions = json_at(spec, "attributeDefinitions");
    json_auto_t *keys = keys_within(spec);
    size_t index;
    json_t *attribute;
    json_array_foreach (keys, index, attribute)
        if (!namesake(definitions, attribute))
            aws_problem(problems, "attributeDefinitions", "the key \"%s\" has no definition",
                        json_text_at(attribute, "attributeName") ?: "");
    json_array_foreach (definitions, index, attribute)
        if (!namesake(keys, attribute))
            aws_problem(problems, "attributeDefinitions",
                        "\"%s\" is no key of the table or of an index, so it cannot be defined",
                        json_text_at(attribute, "attributeName") ?: "");
}
