#include "engine/schedule/scheduler.h"

#include "base/clock.h"
#include "base/lock.h"

#include <sys/param.h>

/* A signal handler can only set the stop flag, so sleepers look at it this often. */
enum { STOP_POLL_MS = 100 };
enum { RECENT_CALLS = 4 };

void scheduler_init(struct scheduler *scheduler, int64_t timeout_ms)
{
    scheduler->deadline = scheduler_now(scheduler) + timeout_ms;
    clock_set_deadline(0);
    pthread_mutex_init(&scheduler->lock, NULL);
    pthread_cond_init(&scheduler->has_work, NULL);
    pthread_cond_init(&scheduler->has_news, NULL);
    pthread_mutex_lock(&scheduler->lock);
}

void scheduler_release(struct scheduler *scheduler)
{
    pthread_mutex_unlock(&scheduler->lock);
    pthread_cond_destroy(&scheduler->has_news);
    pthread_cond_destroy(&scheduler->has_work);
    pthread_mutex_destroy(&scheduler->lock);
    agenda_release(&scheduler->queue);
    free(scheduler->parked);
    free(scheduler->workers);
}

int64_t scheduler_now(const struct scheduler *scheduler)
{
    return scheduler->clock ? scheduler->clock->now_ms(scheduler->clock) : clock_anchored_ms();
}

bool scheduler_is_stopped(const struct scheduler *scheduler)
{
    return scheduler->stop && atomic_load(scheduler->stop);
}

bool scheduler_is_overdue(const struct scheduler *scheduler)
{
    return scheduler_now(scheduler) >= scheduler->deadline;
}

void scheduler_add(struct scheduler *scheduler, struct runnable *runnable, int64_t delay_ms)
{
    runnable->entry.is_listed = false; /* an earlier scheduler_run() may have dropped it */
    agenda_put(&scheduler->queue, &runnable->entry,
               delay_ms > 0 ? scheduler_now(scheduler) + delay_ms : 0);
}

void scheduler_park(struct scheduler *scheduler, struct runnable *runnable,
                    bool (*is_free)(const struct runnable *))
{
    runnable->is_free = is_free;
    if (is_free(runnable))
        scheduler_add(scheduler, runnable, 0);
    else
        *APPEND(scheduler->parked, scheduler->parked_count) = runnable;
}

void scheduler_stir(struct scheduler *scheduler)
{
    scheduler->is_stirred = true;
}

static void free_parked_tasks(struct scheduler *scheduler)
{
    scheduler->is_stirred = false;
    size_t kept = 0;
    for (size_t i = 0; i < scheduler->parked_count; i++) {
        struct runnable *runnable = scheduler->parked[i];
        if (runnable->is_free(runnable))
            scheduler_add(scheduler, runnable, 0);
        else
            scheduler->parked[kept++] = runnable;
    }
    scheduler->parked_count = kept;
}

static bool is_first_due(const struct scheduler *scheduler)
{
    const struct agenda_entry *first = agenda_first(&scheduler->queue);
    return first && first->due <= scheduler_now(scheduler);
}

/* Parked tasks are looked at only when work runs out: a look for every stir would be quadratic. */
static bool has_due_task(struct scheduler *scheduler)
{
    if (scheduler->is_stirred && !is_first_due(scheduler))
        free_parked_tasks(scheduler);
    return is_first_due(scheduler);
}

static void rest(struct scheduler *scheduler)
{
    int64_t now = scheduler_now(scheduler);
    const struct agenda_entry *first = agenda_first(&scheduler->queue);
    int64_t until = first ? MIN(first->due, scheduler->deadline) : scheduler->deadline;
    if (scheduler->clock) {
        scheduler->clock->sleep_ms(scheduler->clock, until - now);
        return;
    }
    scheduler->idle++;
    condition_wait_until(&scheduler->has_work, &scheduler->lock,
                         clock_steady_ms() + MIN(until - now, STOP_POLL_MS));
    scheduler->idle--;
}

static void work(struct scheduler *scheduler)
{
    while (scheduler->is_running && !scheduler->is_halted && !scheduler_is_stopped(scheduler) &&
           !scheduler_is_overdue(scheduler)) {
        if (has_due_task(scheduler)) {
            struct runnable *runnable = (struct runnable *)agenda_take_first(&scheduler->queue);
            scheduler->running++;
            runnable->run(runnable);
            scheduler->running--;
        } else if (scheduler->running || scheduler->queue.count) {
            rest(scheduler);
        } else {
            break;
        }
    }
    scheduler->is_running = false;
    pthread_cond_broadcast(&scheduler->has_work);
}

static void *run_worker(void *context)
{
    struct scheduler *scheduler = context;
    WITH_LOCK(&scheduler->lock);
    scheduler->has_starting_worker = false;
    work(scheduler);
    return NULL;
}

/* This thread is about to block, so another must mind the queue. One that is still starting will do
 * so, and will wake the next in its turn. */
static void wake_worker(struct scheduler *scheduler)
{
    if (!scheduler->is_running || (!has_due_task(scheduler) && !scheduler->queue.count))
        return;
    pthread_t thread;
    if (scheduler->idle) {
        pthread_cond_signal(&scheduler->has_work);
    } else if (!scheduler->has_starting_worker &&
               scheduler->worker_count + 1 < scheduler->parallelism &&
               pthread_create(&thread, NULL, run_worker, scheduler) == 0) {
        *APPEND(scheduler->workers, scheduler->worker_count) = thread;
        scheduler->has_starting_worker = true;
    }
}

void scheduler_run(struct scheduler *scheduler)
{
    scheduler->is_running = true;
    work(scheduler);

    pthread_mutex_unlock(&scheduler->lock);
    for (size_t i = 0; i < scheduler->worker_count; i++)
        pthread_join(scheduler->workers[i], NULL);
    pthread_mutex_lock(&scheduler->lock);
    scheduler->worker_count = scheduler->parked_count = 0;
    agenda_release(&scheduler->queue);
}

void scheduler_await(struct scheduler *scheduler)
{
    wake_worker(scheduler);
    pthread_cond_wait(&scheduler->has_news, &scheduler->lock);
}

bool scheduler_await_others(struct scheduler *scheduler, size_t present, int64_t deadline_ms)
{
    bool can_start_more = scheduler->running < scheduler->parallelism && has_due_task(scheduler);
    if (!scheduler->is_running || (scheduler->running <= present && !can_start_more))
        return false;
    wake_worker(scheduler);
    return condition_wait_until(&scheduler->has_news, &scheduler->lock, deadline_ms);
}

void scheduler_announce(struct scheduler *scheduler)
{
    pthread_cond_broadcast(&scheduler->has_news);
}

static _Thread_local int64_t left_at_ms;

void scheduler_leave(struct scheduler *scheduler)
{
    wake_worker(scheduler);
    left_at_ms = clock_steady_ms();
    /* One more, so that a call which it ends finds the run overdue. */
    clock_set_deadline(left_at_ms + scheduler->deadline - scheduler_now(scheduler) + 1);
    pthread_mutex_unlock(&scheduler->lock);
}

void scheduler_enter(struct scheduler *scheduler)
{
    int64_t call_ms = clock_steady_ms() - left_at_ms;
    clock_set_deadline(0);
    pthread_mutex_lock(&scheduler->lock);
    if (call_ms)
        scheduler->typical_call_ms += (call_ms - scheduler->typical_call_ms) / RECENT_CALLS;
}
