/* Time, in milliseconds. */
#pragma once
#include <jansson.h>
#include <stdint.h>
#include <time.h>

/* For intervals: never goes back, and means nothing to another process. */
int64_t clock_steady_ms(void);
/* Since the Unix epoch. */
int64_t clock_wall_ms(void);
/* The wall clock as this process first read it, plus the time that has really passed since. It can
 * be stored, and does not jump when the wall clock is set. */
int64_t clock_anchored_ms(void);
struct timespec clock_to_timespec(int64_t milliseconds);
/* A new string such as "2030-01-02T03:04:05Z"; NULL for a time beyond the calendar. */
json_t *clock_to_json(int64_t wall_ms);

/* How long to wait before try number `attempt` + 1: doubles from `first_ms` up to `longest_ms`,
 * less a random part of up to a half, so that waiters spread out. */
int64_t clock_backoff_ms(unsigned attempt, int64_t first_ms, int64_t longest_ms);

/* Requests and retries on the calling thread end by this steady time. 0 lifts that. */
void clock_set_deadline(int64_t steady_ms);
/* `duration_ms`, or less if that would pass the thread's deadline; 0 once it has passed. */
int64_t clock_limit_to_deadline(int64_t duration_ms);
