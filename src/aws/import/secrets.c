/* Keeps texts that are known to be secret out of the file, wherever AWS shows them. */
#include "aws/import/parts.h"

/* Anything shorter occurs by chance within other texts. */
enum { SHORTEST_PART = 6 };

bool import_holds_secret(const json_t *value, const json_t *secrets)
{
    const char *text = json_string_value(value);
    for (size_t i = 0; text && i < json_array_size(secrets); i++) {
        const json_t *secret = json_array_get(secrets, i);
        if (json_string_length(secret) < SHORTEST_PART
                ? json_equal(secret, value)
                : strstr(text, json_string_value(secret)) != NULL)
            return true;
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        if (import_holds_secret(json_array_get(value, i), secrets))
            return true;
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        if (import_holds_secret(member, secrets))
            return true;
    return false;
}

/* A whole field goes, as a write would erase a part that was missing from it. */
void import_withhold(struct imported *imported, const json_t *secrets, json_t *withheld)
{
    const char *field;
    json_t *value;
    void *next;
    json_object_foreach_safe (imported->spec, next, field, value) {
        if (!import_holds_secret(value, secrets))
            continue;
        json_array_append_new(withheld, json_sprintf("spec.%s", field));
        json_object_del(imported->spec, field);
    }
}
