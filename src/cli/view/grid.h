/* Rows of text in aligned columns. */
#pragma once
#include "cli/view/page.h"

/* Start it as {0}. */
struct grid {
    json_t *rows;
};

#define AUTO_GRID CLEANUP(grid_release) struct grid

/* Copies the cells; NULL is an empty one. The first row is the heading. */
#define grid_add(grid, ...)                                                                        \
    grid_add_cells((grid), (const char *const[]){__VA_ARGS__},                                     \
                   COUNT_OF(((const char *const[]){__VA_ARGS__})))

void grid_add_cells(struct grid *grid, const char *const *cells, size_t count);
void grid_write(const struct grid *grid, struct page *page);
void grid_release(struct grid *grid);
