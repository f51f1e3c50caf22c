/* Starting threads, and waits that can be cut short. */
#pragma once
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* The caller joins it. As with memory, failing to get one aborts. */
pthread_t thread_start(void *(*run)(void *context), void *context);

void thread_sleep(int64_t duration_ms);

/* pthread_cond_wait until clock_steady_ms() reaches `deadline_ms`; false once it has. */
bool condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline_ms);

/* Opens once, and then stays open. */
struct latch {
    pthread_mutex_t lock;
    pthread_cond_t opened;
    bool is_open;
};

#define LATCH_INITIALIZER                                                                          \
    {                                                                                              \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, false                                 \
    }

void latch_open(struct latch *latch);
bool latch_is_open(struct latch *latch);
/* Whether it is open by the end of the wait. */
bool latch_wait(struct latch *latch, int64_t duration_ms);
