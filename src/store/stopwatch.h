/* How long ago a lock was last written. The steady clock stands still while a laptop sleeps, and
 * the wall clock can be set back, so both count. */
#pragma once
#include <stdint.h>

/* {0} reads as long ago. It may be read while another thread sets it. */
struct stopwatch {
    _Atomic int64_t steady_ms;
    _Atomic int64_t wall_ms;
};

struct stopwatch stopwatch_start(void);
/* Use this in place of an assignment, which is not atomic. */
void stopwatch_set(struct stopwatch *stopwatch, struct stopwatch value);
/* By whichever clock says more. */
int64_t stopwatch_elapsed_ms(const struct stopwatch *stopwatch);
