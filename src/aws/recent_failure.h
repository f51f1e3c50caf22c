/* Threads that queue for one slow look-up share its failure, instead of each repeating it. The
 * caller holds the mutex that they queue for. */
#pragma once
#include "base/clock.h"
#include "base/error.h"

/* Start it as {0}. */
struct recent_failure {
    int64_t steady_ms;
    struct error error;
};

static inline void recent_failure_note(struct recent_failure *failure, const struct error *err)
{
    *failure = (struct recent_failure){clock_steady_ms(), *err};
}

/* True, with `err` set, if it happened after the caller joined the queue. */
static inline bool recent_failure_share(const struct recent_failure *failure, int64_t arrived_ms,
                                        struct error *err)
{
    if (failure->steady_ms <= arrived_ms)
        return false;
    *err = failure->error;
    return true;
}
