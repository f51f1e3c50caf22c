#include "base/single_flight.h"

#include "base/lock.h"

/* On the stack of the thread that runs it, as is each waiter on its own. */
struct flight {
    struct waiter *waiters;
};

struct waiter {
    struct waiter *next;
    struct error *err;
    bool has_ended;
    bool has_succeeded;
};

/* False if it has started `own` instead. */
static bool wait_for_running(struct single_flight *flights, const char *key, struct flight *own,
                             struct waiter *waiter)
{
    WITH_LOCK(&flights->lock);
    struct flight *running = table_get(&flights->running, key);
    if (!running) {
        table_put(&flights->running, key, own);
        return false;
    }
    waiter->next = running->waiters;
    running->waiters = waiter;
    flights->waiting++;
    while (!waiter->has_ended)
        pthread_cond_wait(&flights->ended, &flights->lock);
    flights->waiting--;
    return true;
}

static void end(struct single_flight *flights, const char *key, const struct flight *own,
                const struct error *failure)
{
    WITH_LOCK(&flights->lock);
    table_remove(&flights->running, key);
    for (struct waiter *waiter = own->waiters; waiter; waiter = waiter->next) {
        waiter->has_ended = true;
        waiter->has_succeeded = !failure;
        if (failure)
            *waiter->err = *failure;
    }
    pthread_cond_broadcast(&flights->ended);
}

bool single_flight_do(struct single_flight *flights, const char *key, flight_work *work,
                      void *context, bool *is_own, struct error *err)
{
    struct flight own = {0};
    struct waiter waiter = {.err = err};
    bool has_waited = wait_for_running(flights, key, &own, &waiter);
    if (is_own)
        *is_own = !has_waited;
    if (has_waited)
        return waiter.has_succeeded;

    bool has_succeeded = work(context, key, err);
    end(flights, key, &own, has_succeeded ? NULL : err);
    return has_succeeded;
}

void single_flight_release(struct single_flight *flights)
{
    table_release(&flights->running);
}
