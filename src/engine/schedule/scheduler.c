#include "engine/schedule/scheduler.h"

#include "base/clock.h"
#include "base/hand.h"
#include "base/thread.h"

#include <sys/param.h>

/* A signal handler can only set the stop flag, so sleepers look at it this often. */
enum { STOP_POLL_MS = 100 };
enum { RECENT_CALLS = 4 };

void scheduler_init(struct scheduler *scheduler, const struct engine *engine,
                    const struct run_options *options)
{
    *scheduler = (struct scheduler){
        .clock = engine->clock,
        .stop = engine->stop,
        .parallelism = options->parallelism ? options->parallelism : ENGINE_PARALLELISM,
        .never_waits = options->never_waits,
    };
    scheduler->deadline =
        scheduler_now(scheduler) + (options->timeout_ms ? options->timeout_ms : ENGINE_TIMEOUT_MS);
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
    free(scheduler->hands);
}

int64_t scheduler_now(const struct scheduler *scheduler)
{
    return scheduler->clock ? scheduler->clock->now_ms(scheduler->clock) : clock_wall_ms();
}

bool scheduler_is_stopped(const struct scheduler *scheduler)
{
    return scheduler->stop && atomic_load(scheduler->stop);
}

bool scheduler_is_overdue(const struct scheduler *scheduler)
{
    return scheduler_now(scheduler) >= scheduler->deadline;
}

void scheduler_schedule(struct scheduler *scheduler, struct runnable *runnable, int64_t delay_ms)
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
        scheduler_schedule(scheduler, runnable, 0);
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
            scheduler_schedule(scheduler, runnable, 0);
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

static bool has_timer(const struct scheduler *scheduler)
{
    return scheduler->queue.count && !scheduler->never_waits;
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
    struct timespec wake = clock_to_timespec(MIN(until, now + STOP_POLL_MS));
    scheduler->idle++;
    pthread_cond_timedwait(&scheduler->has_work, &scheduler->lock, &wake);
    scheduler->idle--;
}

static void work(struct scheduler *scheduler)
{
    while (scheduler->is_walking && !scheduler->is_halted && !scheduler_is_stopped(scheduler) &&
           !scheduler_is_overdue(scheduler)) {
        if (has_due_task(scheduler)) {
            struct runnable *runnable = (struct runnable *)agenda_take_first(&scheduler->queue);
            scheduler->running++;
            runnable->step(runnable);
            scheduler->running--;
        } else if (scheduler->running || has_timer(scheduler)) {
            rest(scheduler);
        } else {
            break;
        }
    }
    scheduler->is_walking = false;
    pthread_cond_broadcast(&scheduler->has_work);
}

static void run_thread(void *context)
{
    struct scheduler *scheduler = context;
    scheduler_enter(scheduler);
    work(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
}

/* This thread is about to block, so another must mind the queue. */
static void hand_over(struct scheduler *scheduler)
{
    if (!scheduler->is_walking)
        return;
    if (!has_due_task(scheduler) && !has_timer(scheduler))
        return;
    struct hand *hand;
    if (scheduler->idle)
        pthread_cond_signal(&scheduler->has_work);
    else if (scheduler->hand_count + 1 < scheduler->parallelism &&
             (hand = hand_start(run_thread, scheduler)))
        *APPEND(scheduler->hands, scheduler->hand_count) = hand;
}

void scheduler_run(struct scheduler *scheduler)
{
    scheduler->is_walking = true;
    work(scheduler);

    pthread_mutex_unlock(&scheduler->lock);
    for (size_t i = 0; i < scheduler->hand_count; i++)
        hand_join(scheduler->hands[i]);
    pthread_mutex_lock(&scheduler->lock);
    scheduler->hand_count = scheduler->parked_count = 0;
    agenda_release(&scheduler->queue);
}

void scheduler_await(struct scheduler *scheduler)
{
    hand_over(scheduler);
    pthread_cond_wait(&scheduler->has_news, &scheduler->lock);
}

bool scheduler_await_company(struct scheduler *scheduler, size_t present, int64_t deadline_ms)
{
    bool can_start_more = scheduler->running < scheduler->parallelism && has_due_task(scheduler);
    if (!scheduler->is_walking || (scheduler->running <= present && !can_start_more))
        return false;
    hand_over(scheduler);
    return condition_wait_until(&scheduler->has_news, &scheduler->lock, deadline_ms);
}

void scheduler_announce(struct scheduler *scheduler)
{
    pthread_cond_broadcast(&scheduler->has_news);
}

/* When this thread's call began to block; 0 if it has not. */
static _Thread_local int64_t blocked_since_ms;

/* Whoever else has the lock will see to the queue before it lets go for long. */
static void hand_over_unless_locked(void *context)
{
    struct scheduler *scheduler = context;
    blocked_since_ms = clock_steady_ms();
    if (pthread_mutex_trylock(&scheduler->lock) != 0)
        return;
    hand_over(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
}

/* Most calls are answered from memory, sooner than another thread could be woken. */
void scheduler_leave(struct scheduler *scheduler)
{
    thread_on_blocking(hand_over_unless_locked, scheduler);
    pthread_mutex_unlock(&scheduler->lock);
}

void scheduler_enter(struct scheduler *scheduler)
{
    thread_on_blocking(NULL, NULL);
    pthread_mutex_lock(&scheduler->lock);
    if (blocked_since_ms)
        scheduler->typical_call_ms +=
            (clock_steady_ms() - blocked_since_ms - scheduler->typical_call_ms) / RECENT_CALLS;
    blocked_since_ms = 0;
}

bool runnable_is_always_free(const struct runnable *runnable)
{
    return true;
}
