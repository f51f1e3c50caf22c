/* The lines that progress is made of. */
#pragma once
#include "cli/view/page.h"

#include <stdint.h>

/* Widths, with their gaps. */
struct progress_layout {
    size_t action;
    size_t node;
    size_t kind;    /* 0 leaves it out */
    bool is_narrow; /* a sign stands for the action, and a long name is shortened */
};

struct progress_totals {
    size_t planned;
    size_t finished;
    size_t failed;
    size_t hidden; /* active, but given no line */
    int64_t elapsed_ms;
};

struct progress_layout progress_layout_for(const json_t *changes);
/* Gives up the kind, the action's word and part of the name, in that order, to keep the time and
 * what is awaited within `width`. A width of 0 is unknown. */
struct progress_layout progress_layout_within(struct progress_layout layout, size_t width);

/* Writes the rest of the line, and ends it. A negative time is left out. */
void progress_write_change(struct page *page, struct progress_layout layout, const json_t *change,
                           int64_t elapsed_ms);
/* The bar gets what room the figures leave in the page's width. The line is not ended. */
void progress_write_bar(struct page *page, const struct progress_totals *totals);
