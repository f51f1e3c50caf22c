#include "graph/catalog.h"

#include "base/text.h"

char *catalog_alias(const char *group, const char *kind, const char *namespace, const char *name)
{
    return text_format("%s/%s/%s/%s", group, kind, namespace, name);
}
