/* Rows of text in aligned columns. */
#pragma once
#include "cli/view/page.h"

/* Start it as {0}. */
struct table {
    json_t *rows;
};

#define AUTO_TABLE CLEANUP(table_release) struct table

/* Copies the cells; NULL is an empty one. The first row is the heading. */
#define table_add(table, ...)                                                                      \
    table_add_cells((table), (const char *const[]){__VA_ARGS__},                                   \
                    COUNT_OF(((const char *const[]){__VA_ARGS__})))

void table_add_cells(struct table *table, const char *const *cells, size_t count);
void table_write(const struct table *table, struct page *page);
void table_release(struct table *table);
