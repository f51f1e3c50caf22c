/* How a value changes, by meaning: a policy by statement, a list by item and a text by line. Pure.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* All borrowed, and with no placeholder. Any value may be NULL. */
struct diff_request {
    const json_t *from;
    const json_t *to;
    bool is_ordered; /* the order of its lists has meaning */
    /* What was last sent. If it is given, a member of `from` that neither this nor `to` has
     * anywhere is the service's default, and no change. */
    const json_t *sent;
};

/* [{op: add | remove | change | keep | fold, depth, text}], which the caller owns. "change" heads
 * the deeper lines that follow it, or is a change by itself. "keep" is context, and "fold" counts
 * what is unchanged. NULL if the two values are short enough to read side by side. */
json_t *diff_of(const struct diff_request *request);
