/* Jobs on several threads, where a job may add more. The newest job runs first, so that what one
 * job has begun is finished before more is begun. */
#pragma once
#include <pthread.h>
#include <stddef.h>

struct pool {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct pool_job *jobs;
    size_t count;
    size_t running;
};

#define POOL_INITIALIZER                                                                           \
    {                                                                                              \
        .mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER                    \
    }

/* From any thread. */
void pool_add(struct pool *pool, void (*run)(void *context), void *context);
/* Returns when no job is left. */
void pool_run(struct pool *pool, unsigned threads);
