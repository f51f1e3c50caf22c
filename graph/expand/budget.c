/* Holds one stack to the limits on what it may expand into. */
#include "graph/expand/frame.h"
#include "graph/limits.h"

#include <string.h>

/* What a value costs beyond its text, so that many small ones count too. */
enum { VALUE_OVERHEAD = 32 };

/* Stops at the limit: expressions can share a value many times over. */
static bool measure(const json_t *value, size_t depth, size_t *bytes)
{
    *bytes += VALUE_OVERHEAD + json_string_length(value);
    if (*bytes > LIMIT_MANIFEST_BYTES || depth > LIMIT_NESTING)
        return false;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!measure(json_array_get(value, i), depth + 1, bytes))
            return false;
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member) {
        *bytes += strlen(key);
        if (!measure(member, depth + 1, bytes))
            return false;
    }
    return true;
}

bool expansion_spend_bytes(struct expansion *expansion, const json_t *value, struct error *err)
{
    size_t bytes = 0;
    bool fits = expansion->spent_bytes > LIMIT_RENDERED_BYTES || measure(value, 0, &bytes);
    expansion->spent_bytes += bytes;
    if (!fits)
        return error_set(err, ERROR_LIMIT, "it goes beyond the limit of %d MiB or %d levels",
                         LIMIT_MANIFEST_BYTES >> 20, LIMIT_NESTING);
    return expansion->spent_bytes <= LIMIT_RENDERED_BYTES ||
           error_set(err, ERROR_LIMIT, "the stack's manifests go beyond the limit of %d MiB",
                     LIMIT_RENDERED_BYTES >> 20);
}

bool expansion_spend_items(struct expansion *expansion, size_t count, struct error *err)
{
    expansion->spent_items += count;
    return expansion->spent_items <= LIMIT_ITEMS ||
           error_set(err, ERROR_LIMIT, "the stack goes beyond the limit of %d items", LIMIT_ITEMS);
}

bool expansion_spend_dependencies(struct expansion *expansion, size_t count, struct error *err)
{
    expansion->spent_dependencies += count;
    return expansion->spent_dependencies <= LIMIT_DEPENDENCIES ||
           error_set(err, ERROR_LIMIT, "the stack goes beyond the limit of %d dependencies",
                     LIMIT_DEPENDENCIES);
}
