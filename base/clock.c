#include "base/clock.h"

#include "base/digest.h"

#include <pthread.h>
#include <stdbool.h>
#include <sys/param.h>

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t clock_steady_ms(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t clock_wall_ms(void)
{
    return read_clock(CLOCK_REALTIME);
}

static int64_t boot_time_ms;

static void find_boot_time(void)
{
    boot_time_ms = clock_wall_ms() - read_clock(CLOCK_BOOTTIME);
}

/* Unlike the steady clock, this one goes on while the machine sleeps. */
int64_t clock_anchored_ms(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_boot_time);
    return boot_time_ms + read_clock(CLOCK_BOOTTIME);
}

struct timespec clock_to_timespec(int64_t milliseconds)
{
    return (struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000};
}

json_t *clock_to_json(int64_t wall_ms)
{
    time_t seconds = wall_ms / 1000;
    struct tm parts;
    char text[sizeof "2030-01-02T03:04:05Z"];
    bool fits = gmtime_r(&seconds, &parts) && strftime(text, sizeof text, "%FT%TZ", &parts);
    return fits ? json_string(text) : NULL;
}

int64_t clock_backoff_ms(unsigned attempt, int64_t first_ms, int64_t longest_ms)
{
    int64_t ceiling = MIN(first_ms << MIN(attempt, 24), longest_ms);
    return ceiling - (int64_t)(random_fraction() * (double)ceiling / 2);
}

static _Thread_local int64_t deadline_ms;

void clock_set_deadline(int64_t steady_ms)
{
    deadline_ms = steady_ms;
}

int64_t clock_limit_to_deadline(int64_t duration_ms)
{
    return deadline_ms ? MIN(duration_ms, MAX(deadline_ms - clock_steady_ms(), 0)) : duration_ms;
}
