#include "resource/kind.h"

#include <string.h>

const struct field *kind_field(const struct kind *kind, const char *path)
{
    for (size_t i = 0; i < kind->field_count; i++)
        if (strcmp(kind->fields[i].path, path) == 0)
            return &kind->fields[i];
    return NULL;
}
