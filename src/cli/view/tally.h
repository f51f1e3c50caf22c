/* How many objects have been read so far, on standard error: live on a terminal, else as a line now
 * and then. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* Start it as {.verb = "Found"}. */
struct tally {
    const char *verb;
    int64_t shown_at;
    int64_t logged_at;
};

/* From one thread at a time. `context` is the tally. */
void tally_show(void *context, size_t objects, const char *kind);
void tally_stop(struct tally *tally);
