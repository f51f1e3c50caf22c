#include "base/pool.h"

#include "base/lock.h"
#include "base/memory.h"
#include "base/thread.h"

struct pool_job {
    void (*run)(void *context);
    void *context;
};

void pool_add(struct pool *pool, void (*run)(void *context), void *context)
{
    WITH_LOCK(&pool->mutex);
    *APPEND(pool->jobs, pool->count) = (struct pool_job){run, context};
    pthread_cond_signal(&pool->changed);
}

static bool take_job(struct pool *pool, bool has_ended_one, struct pool_job *ret)
{
    WITH_LOCK(&pool->mutex);
    pool->running -= has_ended_one;
    while (!pool->count && pool->running)
        pthread_cond_wait(&pool->changed, &pool->mutex);
    if (!pool->count) {
        pthread_cond_broadcast(&pool->changed);
        return false;
    }
    *ret = pool->jobs[--pool->count];
    pool->running++;
    return true;
}

static void *work(void *pool)
{
    struct pool_job job;
    for (bool has_run = false; take_job(pool, has_run, &job); has_run = true)
        job.run(job.context);
    return NULL;
}

void pool_run(struct pool *pool, unsigned threads)
{
    if (!pool->count)
        return;
    AUTO_FREE pthread_t *workers = memory_allocate(threads, sizeof *workers);
    for (unsigned i = 0; i < threads; i++)
        workers[i] = thread_start(work, pool);
    for (unsigned i = 0; i < threads; i++)
        pthread_join(workers[i], NULL);
    free(TAKE(pool->jobs));
}
