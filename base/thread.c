#include "base/thread.h"

#include "base/clock.h"
#include "base/lock.h"

#include <errno.h>

pthread_t thread_start(void *(*run)(void *context), void *context)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, context) != 0)
        abort();
    return thread;
}

void thread_sleep(int64_t duration_ms)
{
    struct timespec left = clock_to_timespec(duration_ms);
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

bool condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline_ms)
{
    struct timespec deadline = clock_to_timespec(deadline_ms);
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &deadline) == 0;
}

void latch_open(struct latch *latch)
{
    WITH_LOCK(&latch->lock);
    latch->is_open = true;
    pthread_cond_broadcast(&latch->opened);
}

bool latch_is_open(struct latch *latch)
{
    WITH_LOCK(&latch->lock);
    return latch->is_open;
}

bool latch_wait(struct latch *latch, int64_t duration_ms)
{
    int64_t deadline_ms = clock_steady_ms() + duration_ms;
    WITH_LOCK(&latch->lock);
    while (!latch->is_open && condition_wait_until(&latch->opened, &latch->lock, deadline_ms))
        continue;
    return latch->is_open;
}
