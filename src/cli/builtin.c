#include "cli/builtin.h"

#include "base/embed.h"

#include <string.h>

/* tools/make/builtin.mk writes the bundle. An empty name ends it. */
EMBED_TEXT(builtin_bundle, "build/stacks.bundle");

const struct fallback *builtin_definitions(size_t *count)
{
    static struct fallback *definitions;
    static size_t definition_count;
    if (!definitions)
        for (const char *name = builtin_bundle; *name;) {
            const char *text = name + strlen(name) + 1;
            *APPEND(definitions, definition_count) = (struct fallback){name, text};
            name = text + strlen(text) + 1;
        }
    *count = definition_count;
    return definitions;
}
