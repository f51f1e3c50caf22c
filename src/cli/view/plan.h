/* A plan in each format for people. */
#pragma once

#include <jansson.h>

#include "cli/view/page.h"

/* Borrows its members. */
struct plan_view {
    const json_t *reports; /* the engine's, as JSON */
    const json_t *errors;  /* of the whole run; may be NULL */
    bool shows_unchanged;
    bool is_summary;    /* fields are left out */
    const char *totals; /* in place of those of the reports; may be NULL */
};

/* A line for each node of one report, with what lies beneath it. Returns whether there was any to
 * show. */
bool plan_write_changes(struct page *page, const struct plan_view *view, const json_t *report);
void plan_write_text(struct page *page, const struct plan_view *view);
/* These stand alone, so they show the errors too. */
void plan_write_markdown(struct page *page, const struct plan_view *view);
void plan_write_html(struct page *page, const struct plan_view *view);
