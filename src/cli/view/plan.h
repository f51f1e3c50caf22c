/* A plan, which is an array of the engine's reports, in each format for people. */
#pragma once
#include "cli/view/page.h"

/* A line for each node with what lies beneath it. Returns whether there was any to show. */
bool plan_write_changes(struct page *page, const json_t *report, bool shows_unchanged);
void plan_write_text(struct page *page, const json_t *reports, const json_t *errors,
                     bool shows_unchanged);

/* These stand alone, so they show the errors too. */
void plan_write_markdown(struct page *page, const json_t *reports, const json_t *errors);
void plan_write_html(struct page *page, const json_t *reports, const json_t *errors);
