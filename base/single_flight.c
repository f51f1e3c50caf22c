#include "base/single_flight.h"

#include "base/lock.h"
#include "base/thread.h"

/* On the stack of the thread that runs it, as is each waiter on its own. */
struct errand {
    struct waiter *waiters;
};

struct waiter {
    struct waiter *next;
    struct error *err;
    bool has_ended;
    bool has_succeeded;
};

/* False if it has started `own` instead. */
static bool wait_for_running(struct errands *errands, const char *key, struct errand *own,
                             struct waiter *waiter)
{
    WITH_LOCK(&errands->lock);
    struct errand *running = table_get(&errands->running, key);
    if (!running) {
        table_put(&errands->running, key, own);
        return false;
    }
    waiter->next = running->waiters;
    running->waiters = waiter;
    while (!waiter->has_ended)
        pthread_cond_wait(&errands->ended, &errands->lock);
    return true;
}

static void end(struct errands *errands, const char *key, const struct errand *own,
                const struct error *failure)
{
    WITH_LOCK(&errands->lock);
    table_remove(&errands->running, key);
    for (struct waiter *waiter = own->waiters; waiter; waiter = waiter->next) {
        waiter->has_ended = true;
        waiter->has_succeeded = !failure;
        if (failure)
            *waiter->err = *failure;
    }
    pthread_cond_broadcast(&errands->ended);
}

bool errands_share(struct errands *errands, const char *key, errand_work *work, void *context,
                   bool *is_own, struct error *err)
{
    thread_will_block();
    struct errand own = {0};
    struct waiter waiter = {.err = err};
    bool has_waited = wait_for_running(errands, key, &own, &waiter);
    if (is_own)
        *is_own = !has_waited;
    if (has_waited)
        return waiter.has_succeeded;

    bool has_succeeded = work(context, key, err);
    end(errands, key, &own, has_succeeded ? NULL : err);
    return has_succeeded;
}

void errands_release(struct errands *errands)
{
    table_release(&errands->running);
}
