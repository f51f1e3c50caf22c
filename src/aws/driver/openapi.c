#include "aws/driver/openapi.h"

#include "base/json.h"
#include "base/text.h"

#include <string.h>

json_t *openapi_object(void)
{
    return json_pack("{ss, s{}}", "type", "object", "properties");
}

json_t *openapi_members(const json_t *schema)
{
    const json_t *items = json_object_get(schema, "items");
    return json_object_get(items ? items : schema, "properties");
}

json_t *openapi_at(const json_t *schema, const char *path)
{
    path += *path == '.';
    if (!schema || !*path)
        return (json_t *)schema;
    if (*path == '[')
        return openapi_at(json_object_get(schema, "items"), path + strcspn(path, "]") + 1);

    size_t length = strcspn(path, ".[");
    const json_t *values = json_object_get(schema, "additionalProperties");
    return openapi_at(values ? values : json_object_getn(openapi_members(schema), path, length),
                      path + length);
}

/* A new schema that has `leaf` at `path`. */
static json_t *nest(const char *path, const json_t *leaf)
{
    path += *path == '.';
    if (!*path)
        return json_deep_copy(leaf);
    if (*path == '[')
        return json_pack("{ss, so}", "type", "array", "items",
                         nest(path + strcspn(path, "]") + 1, leaf));
    if (*path == '{')
        return json_pack("{ss, so}", "type", "object", "additionalProperties",
                         nest(path + strlen("{}"), leaf));
    size_t length = strcspn(path, ".[{");
    return json_pack("{ss, s{s%o}}", "type", "object", "properties", path, length,
                     nest(path + length, leaf));
}

static void merge(json_t *schema, const json_t *addition)
{
    json_t *members = openapi_members(schema);
    const char *name;
    json_t *member;
    json_object_foreach (openapi_members(addition), name, member) {
        if (json_object_get(members, name))
            merge(json_object_get(members, name), member);
        else
            json_object_set(members, name, member);
    }
}

void openapi_add(json_t *schema, const char *path, const json_t *addition)
{
    json_auto_t *nested = addition ? nest(path, addition) : NULL;
    merge(schema, nested);
}

void openapi_remove(json_t *schema, const char *path)
{
    const char *dot = strrchr(path, '.');
    AUTO_FREE char *parent = text_copy_part(path, dot ? (size_t)(dot - path) : 0);
    json_object_del(openapi_members(openapi_at(schema, parent)), dot ? dot + 1 : path);
}

json_t *openapi_prune(const json_t *schema, const json_t *value)
{
    if (json_is_array(value)) {
        json_t *list = json_array();
        for (size_t i = 0; i < json_array_size(value); i++)
            json_array_append_new(
                list, openapi_prune(json_object_get(schema, "items"), json_array_get(value, i)));
        return list;
    }
    if (!json_is_object(value))
        return json_share(value);

    const json_t *members = json_object_get(schema, "properties");
    json_t *object = json_object();
    const char *name;
    json_t *member;
    json_object_foreach ((json_t *)value, name, member)
        if (!json_is_null(member) && (!members || json_object_get(members, name)))
            json_object_set_new(object, name,
                                openapi_prune(json_object_get(members, name), member));
    return object;
}

char *openapi_type_name(const json_t *schema)
{
    const json_t *items = json_object_get(schema, "items");
    const json_t *values = json_object_get(schema, "additionalProperties");
    const char *type = json_text_at(schema, "type");
    if (!items && !values)
        return text_copy(type ? type : "any");
    AUTO_FREE char *inner = openapi_type_name(items ? items : values);
    return text_format("%s%s", items ? "[]" : "map[string]", inner);
}
