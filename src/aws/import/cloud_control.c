/* The spec for an object of a Cloud Control type: every property that AWS shows. */
#include "aws/import/parts.h"

/* Where people keep secrets although reads show them. */
#define PRIVATE "Environment EnvironmentVariables UserData"

static bool holds_private(const char *property, const json_t *value)
{
    if (text_is_one_of(property, PRIVATE))
        return !json_is_blank(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (holds_private(NULL, json_array_get(value, i)))
            return true;
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        if (holds_private(key, member))
            return true;
    return false;
}

void import_make_model(struct imported *imported, json_t *withheld)
{
    imported->spec = json_object();
    const char *property;
    json_t *value;
    json_object_foreach (json_at(imported->object->view, "spec"), property, value) {
        if (json_is_blank(value))
            continue;
        if (text_equal(property, "Value") || holds_private(property, value))
            json_array_append_new(withheld, json_sprintf("spec.%s", property));
        else
            json_object_set_new(imported->spec, property, json_deep_copy(value));
    }
}
