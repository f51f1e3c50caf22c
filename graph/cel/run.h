/* One evaluation: its memory, its budget and its errors.
 *
 * Once the budget is spent the evaluation fails whatever its parts return, so code that is told to
 * stop only has to stop soon. */
#pragma once
#include "graph/cel/cel.h"
#include "graph/cel/pool.h"
#include "graph/cel/value.h"

/* Start it zeroed, but for `scope`. */
struct cel_run {
    const struct cel_scope *scope;
    struct cel_pool pool;
    size_t steps;
    const char *exceeded; /* the message of the limit that was passed, or NULL */
    bool has_read_secret;
    struct cel_regex *last_regex; /* kept, as a loop tends to use one pattern */
};

#define AUTO_RUN CLEANUP(cel_run_release) struct cel_run

void cel_run_release(struct cel_run *run);

/* These return false when the run must stop. */
bool cel_spend(struct cel_run *run, size_t steps);
/* Whether there is room for `bytes` more. */
bool cel_fits(struct cel_run *run, size_t bytes);
/* Counts `bytes` that are held outside the pool. */
bool cel_reserve(struct cel_run *run, size_t bytes);

/* Error values. A message may show data only through cel_quote(). */
struct cel_value cel_fail(struct cel_run *run, const char *format, ...) PRINTF_LIKE(2, 3);
/* Also ends the run, as no operator may absorb a limit. */
struct cel_value cel_exceed(struct cel_run *run, const char *what, int limit);
/* The error of a run that must stop. */
struct cel_value cel_stopped(const struct cel_run *run);
/* A short rendering of a value for a message. Once the run has read any secret it hides them all,
 * as a value that merely equals a secret would give it away too. */
const char *cel_quote(struct cel_run *run, struct cel_value value);

/* These move the buffer's content into the run. Bytes that are not UTF-8 become U+FFFD in a string.
 */
struct cel_value cel_take_string(struct cel_run *run, struct buffer *buffer);
struct cel_value cel_take_bytes(struct cel_run *run, struct buffer *buffer);

struct cel_value cel_optional_of(struct cel_run *run, struct cel_value content);
/* `container`, noted as lying above a value of `depth`; an error if that is too deep. */
struct cel_value cel_nest(struct cel_run *run, struct cel_value container, unsigned depth);
