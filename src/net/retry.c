#include "net/retry.h"

#include "base/clock.h"
#include "base/thread.h"

#include <sys/param.h>

enum { FIRST_WAIT_MS = 100, LONGEST_WAIT_MS = 5000, LONGEST_ASKED_WAIT_MS = 10000 };

/* A new try starts only while both allow it. */
static const struct patience {
    unsigned tries;
    int64_t duration_ms;
} patience_with[] = {
    [SETBACK_UNSENT] = {5, 4000}, /* someone with a wrong endpoint is waiting to hear of it */
    [SETBACK_UNCERTAIN] = {5, 100000},
    [SETBACK_THROTTLED] = {20, 120000},
};

enum setback setback_of(const struct error *err)
{
    if (err->kind == ERROR_UNAVAILABLE)
        return SETBACK_UNSENT;
    return err->kind == ERROR_UNCERTAIN ? SETBACK_UNCERTAIN : SETBACK_FINAL;
}

bool retry_may_have_acted(const struct retry *retry)
{
    return retry->tallies[SETBACK_UNCERTAIN].count > 0;
}

bool retry_was_throttled(const struct retry *retry)
{
    return retry->tallies[SETBACK_THROTTLED].count > 0;
}

void retry_pace(struct retry *retry)
{
    int64_t wait_ms;
    while (retry->pacer && (wait_ms = pacer_take_turn(retry->pacer, clock_steady_ms())) > 0 &&
           (wait_ms = clock_limit_to_deadline(wait_ms)) > 0)
        thread_sleep(wait_ms);
    retry->sent_ms = clock_steady_ms();
}

/* The backoff comes on top of what was asked for, or all who were asked would return together.
 * False if the deadline has come meanwhile. */
static bool back_off(struct retry *retry, unsigned attempt)
{
    int64_t asked_ms = MIN(retry->asked_wait_ms, LONGEST_ASKED_WAIT_MS);
    retry->asked_wait_ms = 0;
    int64_t wait_ms = asked_ms + clock_backoff_ms(attempt, FIRST_WAIT_MS, LONGEST_WAIT_MS);
    thread_sleep(clock_limit_to_deadline(wait_ms));
    return clock_limit_to_deadline(1) > 0;
}

bool retry_again(struct retry *retry, enum setback setback, struct error *err)
{
    if (setback == SETBACK_FINAL)
        return false;
    int64_t now_ms = clock_steady_ms();
    if (setback == SETBACK_THROTTLED && retry->pacer)
        pacer_throttled(retry->pacer, retry->sent_ms, now_ms);
    struct setback_tally *tally = &retry->tallies[setback];
    if (tally->count++ == 0)
        tally->since_ms = retry->sent_ms;

    const struct patience *patience = &patience_with[setback];
    bool is_safe = retry->is_repeatable || !retry_may_have_acted(retry);
    if (is_safe && tally->count < patience->tries &&
        now_ms - tally->since_ms < patience->duration_ms && back_off(retry, tally->count - 1))
        return true;
    err->kind = retry_may_have_acted(retry) ? ERROR_UNCERTAIN : ERROR_UNAVAILABLE;
    return false;
}
