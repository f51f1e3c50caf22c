#include "aws/driver/table.h"

#include <string.h>

#define KIND(name) extern const struct aws_table aws_##name;
#include "aws/kinds/list.h"
#undef KIND

static const struct aws_table *const TABLES[] = {
#define KIND(name) &aws_##name,
#include "aws/kinds/list.h"
#undef KIND
};

const struct aws_table *aws_table_at(size_t index)
{
    return index < COUNT_OF(TABLES) ? TABLES[index] : NULL;
}

const struct aws_table *aws_table_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(TABLES); i++) {
        const struct aws_table *table = TABLES[i];
        size_t length = strlen(table->service);
        if (text_starts_with(name, table->service) && name[length] == '/' &&
            text_equal(name + length + 1, table->kind))
            return table;
    }
    return NULL;
}
