/* The wording of one change, which every format of a plan shares. */
#pragma once
#include "cli/view/page.h"

/* Whether a plan that leaves out unchanged nodes shows it. */
bool change_is_notable(const json_t *change);

/* Its object's id, then its cause and consequence. The caller frees it. */
char *change_summary(const json_t *change) NEVER_NULL;

/* What goes beneath it (fields, notes and findings of policy), as [{text, style}], which the caller
 * owns. `style` is an enum style. */
json_t *change_details(const json_t *change, bool has_fields) NEVER_NULL;

/* The width, with its gap, of a column of one member of these changes. */
size_t changes_column_width(const json_t *changes, const char *key);

/* The last line of a plan. `errors` are those of the whole run, and may be NULL.
 * The caller frees it. */
char *plan_conclusion(const json_t *reports, const json_t *errors) NEVER_NULL;

/* "account 123456789012, region us-west-2", or "" for NULL. The caller frees it. */
char *place_wording(const json_t *place) NEVER_NULL;
/* The same for each place that a report's objects are in. The caller owns the array. */
json_t *report_places(const json_t *report) NEVER_NULL;
