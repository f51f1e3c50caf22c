#include "cli/view/grid.h"

void grid_add_cells(struct grid *grid, const char *const *cells, size_t count)
{
    if (!grid->rows)
        grid->rows = json_array();
    json_t *row = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(row, json_string_nocheck(cells[i] ? cells[i] : ""));
    json_array_append_new(grid->rows, row);
}

static const char *cell_at(const struct grid *grid, size_t row, size_t column)
{
    const char *text = json_string_value(json_array_get(json_array_get(grid->rows, row), column));
    return text ? text : "";
}

void grid_write(const struct grid *grid, struct page *page)
{
    size_t row_count = json_array_size(grid->rows);
    size_t column_count = json_array_size(json_array_get(grid->rows, 0));
    AUTO_FREE size_t *starts = memory_allocate(column_count + 1, sizeof *starts);
    for (size_t column = 0; column < column_count; column++)
        for (size_t row = 0; row < row_count; row++) {
            size_t next = starts[column] + page_width(cell_at(grid, row, column)) + PAGE_GAP;
            if (next > starts[column + 1])
                starts[column + 1] = next;
        }

    for (size_t row = 0; row < row_count; row++) {
        for (size_t column = 0; column < column_count; column++) {
            page_move_to(page, starts[column]);
            page_add(page, row == 0 ? STYLE_BOLD : STYLE_PLAIN, "%s", cell_at(grid, row, column));
        }
        page_end_line(page);
    }
}

void grid_release(struct grid *grid)
{
    json_decref(grid->rows);
}
