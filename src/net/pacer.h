/* Shares a service's rate limit between threads. It holds only to its ceiling until the service
 * first throttles; then it slows down, and speeds up again while no more throttling comes.
 *
 * Times are those of clock_steady_ms. */
#pragma once
#include "base/memory.h"

#include <stdint.h>

struct pacer;

/* It never allows more than `ceiling` requests a second, which may be INFINITY. */
struct pacer *pacer_new(double ceiling) NEVER_NULL;
void pacer_free(struct pacer *pacer);
DEFINE_CLEANUP(struct pacer, pacer_free)

/* Takes a turn and gives 0, or else takes none and says how long to wait before asking again. */
int64_t pacer_take_turn(struct pacer *pacer, int64_t now_ms);
/* Reports that the request sent at `sent_ms` was throttled. */
void pacer_throttled(struct pacer *pacer, int64_t sent_ms, int64_t now_ms);
