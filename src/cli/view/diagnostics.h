/* Errors and warnings for people: the place, the cause, an excerpt and the way on. */
#pragma once
#include "cli/view/page.h"

enum severity { SEVERITY_ERROR, SEVERITY_WARNING };

/* The problems without repeats, which the caller owns. One that several nodes share is kept once,
 * with all of them in `nodes`. */
json_t *diagnostics_merge(const json_t *problems) NEVER_NULL;

/* Writes those from index `first` on. */
void diagnostics_write(struct page *page, const json_t *problems, size_t first,
                       enum severity severity);
