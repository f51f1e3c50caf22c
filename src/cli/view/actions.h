/* How each action of a change is shown, and counts of them. */
#pragma once
#include "cli/view/page.h"

struct action_style {
    const char *word; /* as in "create" */
    const char *doing;
    const char *done;
    enum style style;
    char sign;
    bool writes;
};

/* An update that only undoes drift is shown as "repair". */
const struct action_style *action_of(const json_t *change);

/* Changes that write, in one report or in an array of them. */
size_t report_count_writes(const json_t *report);
size_t reports_count_writes(const json_t *reports);

size_t report_count_losses(const json_t *report); /* changes that destroy data */

/* These count by action, over an array of reports, and give "" where there is nothing to count.
 * The caller frees the result. */
char *reports_planned_totals(const json_t *reports) NEVER_NULL; /* "2 to create, 1 unchanged" */
char *reports_done_totals(const json_t *reports) NEVER_NULL;    /* "2 created, 1 failed" */
