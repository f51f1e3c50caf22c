/* Threads for short jobs. Starting one is dear, so one that has done its job
 * stays a second for the next. */
#pragma once

struct hand;

/* Calls run(context) on another thread. The caller joins it; NULL if there is no thread to be had.
 */
struct hand *hand_start(void (*run)(void *context), void *context);
/* Waits until the call has returned, and ends the caller's use of `hand`. Accepts NULL. */
void hand_join(struct hand *hand);
