/* When to send a request again, and how fast to send at all.
 *
 *     struct retry retry = {.pacer = pacer, .is_repeatable = true};
 *     do {
 *         retry_pace(&retry);
 *         if (send_once(..., &setback, err))
 *             return true;
 *     } while (retry_again(&retry, setback, err));
 *     return false;
 */
#pragma once
#include "base/error.h"
#include "net/pacer.h"

enum setback {
    SETBACK_FINAL,     /* an answer: asking again would not change it */
    SETBACK_UNSENT,    /* it never left, or was turned away unread */
    SETBACK_THROTTLED, /* turned away for coming too fast */
    SETBACK_UNCERTAIN, /* it may have been acted on */
};

/* Set the first two members and leave the rest zero. */
struct retry {
    struct pacer *pacer; /* borrowed; may be NULL */
    bool is_repeatable;  /* acting on it twice does no harm */

    int64_t asked_wait_ms; /* how long the server asked us to stay away; for the next wait only */
    int64_t sent_ms;
    struct setback_tally {
        unsigned count;
        int64_t since_ms;
    } tallies[SETBACK_UNCERTAIN + 1];
};

/* The setback that an error of http_send stands for. */
enum setback setback_of(const struct error *err);
bool retry_may_have_acted(const struct retry *retry);
bool retry_was_throttled(const struct retry *retry);
/* Waits for the request's turn. */
void retry_pace(struct retry *retry);
/* Backs off and says true if another try is safe and worth making. Otherwise, unless the setback is
 * final, it leaves ERROR_UNCERTAIN in `err` if any try may have acted, or else ERROR_UNAVAILABLE.
 */
bool retry_again(struct retry *retry, enum setback setback, struct error *err);
