#include "engine/schedule/scheduler.h"

#include "base/clock.h"
#include "base/hand.h"
#include "base/thread.h"

#include <sys/param.h>

/* A signal handler can only set the stop flag, so sleepers look at it this often. */
enum { STOP_POLL_MS = 100 };
enum { RECENT_CALLS = 4 };

void walker_init(struct walker *walker, const struct engine *engine,
                 const struct run_options *options)
{
    *walker = (struct walker){
        .clock = engine->clock,
        .stop = engine->stop,
        .parallelism = options->parallelism ? options->parallelism : ENGINE_PARALLELISM,
        .never_waits = options->never_waits,
    };
    walker->deadline =
        walker_now(walker) + (options->timeout_ms ? options->timeout_ms : ENGINE_TIMEOUT_MS);
    pthread_mutex_init(&walker->lock, NULL);
    pthread_cond_init(&walker->has_work, NULL);
    pthread_cond_init(&walker->has_news, NULL);
    pthread_mutex_lock(&walker->lock);
}

void walker_release(struct walker *walker)
{
    pthread_mutex_unlock(&walker->lock);
    pthread_cond_destroy(&walker->has_news);
    pthread_cond_destroy(&walker->has_work);
    pthread_mutex_destroy(&walker->lock);
    agenda_release(&walker->queue);
    free(walker->parked);
    free(walker->hands);
}

int64_t walker_now(const struct walker *walker)
{
    return walker->clock ? walker->clock->now_ms(walker->clock) : clock_wall_ms();
}

bool walker_is_stopped(const struct walker *walker)
{
    return walker->stop && atomic_load(walker->stop);
}

bool walker_is_overdue(const struct walker *walker)
{
    return walker_now(walker) >= walker->deadline;
}

void walker_schedule(struct walker *walker, struct task *task, int64_t delay_ms)
{
    task->entry.is_listed = false; /* an earlier walker_run() may have dropped it */
    agenda_put(&walker->queue, &task->entry, delay_ms > 0 ? walker_now(walker) + delay_ms : 0);
}

void walker_park(struct walker *walker, struct task *task, bool (*is_free)(const struct task *))
{
    task->is_free = is_free;
    if (is_free(task))
        walker_schedule(walker, task, 0);
    else
        *APPEND(walker->parked, walker->parked_count) = task;
}

void walker_stir(struct walker *walker)
{
    walker->is_stirred = true;
}

static void free_parked_tasks(struct walker *walker)
{
    walker->is_stirred = false;
    size_t kept = 0;
    for (size_t i = 0; i < walker->parked_count; i++) {
        struct task *task = walker->parked[i];
        if (task->is_free(task))
            walker_schedule(walker, task, 0);
        else
            walker->parked[kept++] = task;
    }
    walker->parked_count = kept;
}

static bool is_first_due(const struct walker *walker)
{
    const struct agenda_entry *first = agenda_first(&walker->queue);
    return first && first->due <= walker_now(walker);
}

/* Parked tasks are looked at only when work runs out: a look for every stir would be quadratic. */
static bool has_due_task(struct walker *walker)
{
    if (walker->is_stirred && !is_first_due(walker))
        free_parked_tasks(walker);
    return is_first_due(walker);
}

static bool has_timer(const struct walker *walker)
{
    return walker->queue.count && !walker->never_waits;
}

static void rest(struct walker *walker)
{
    int64_t now = walker_now(walker);
    const struct agenda_entry *first = agenda_first(&walker->queue);
    int64_t until = first ? MIN(first->due, walker->deadline) : walker->deadline;
    if (walker->clock) {
        walker->clock->sleep_ms(walker->clock, until - now);
        return;
    }
    struct timespec wake = clock_to_timespec(MIN(until, now + STOP_POLL_MS));
    walker->idle++;
    pthread_cond_timedwait(&walker->has_work, &walker->lock, &wake);
    walker->idle--;
}

static void work(struct walker *walker)
{
    while (walker->is_walking && !walker->is_halted && !walker_is_stopped(walker) &&
           !walker_is_overdue(walker)) {
        if (has_due_task(walker)) {
            struct task *task = (struct task *)agenda_take_first(&walker->queue);
            walker->running++;
            task->step(task);
            walker->running--;
        } else if (walker->running || has_timer(walker)) {
            rest(walker);
        } else {
            break;
        }
    }
    walker->is_walking = false;
    pthread_cond_broadcast(&walker->has_work);
}

static void run_thread(void *context)
{
    struct walker *walker = context;
    walker_enter(walker);
    work(walker);
    pthread_mutex_unlock(&walker->lock);
}

/* This thread is about to block, so another must mind the queue. */
static void hand_over(struct walker *walker)
{
    if (!walker->is_walking)
        return;
    if (!has_due_task(walker) && !has_timer(walker))
        return;
    struct hand *hand;
    if (walker->idle)
        pthread_cond_signal(&walker->has_work);
    else if (walker->hand_count + 1 < walker->parallelism &&
             (hand = hand_start(run_thread, walker)))
        *APPEND(walker->hands, walker->hand_count) = hand;
}

void walker_run(struct walker *walker)
{
    walker->is_walking = true;
    work(walker);

    pthread_mutex_unlock(&walker->lock);
    for (size_t i = 0; i < walker->hand_count; i++)
        hand_join(walker->hands[i]);
    pthread_mutex_lock(&walker->lock);
    walker->hand_count = walker->parked_count = 0;
    agenda_release(&walker->queue);
}

void walker_await(struct walker *walker)
{
    hand_over(walker);
    pthread_cond_wait(&walker->has_news, &walker->lock);
}

bool walker_await_company(struct walker *walker, size_t present, int64_t deadline_ms)
{
    bool can_start_more = walker->running < walker->parallelism && has_due_task(walker);
    if (!walker->is_walking || (walker->running <= present && !can_start_more))
        return false;
    hand_over(walker);
    return condition_wait_until(&walker->has_news, &walker->lock, deadline_ms);
}

void walker_announce(struct walker *walker)
{
    pthread_cond_broadcast(&walker->has_news);
}

/* When this thread's call began to block; 0 if it has not. */
static _Thread_local int64_t blocked_since_ms;

/* Whoever else has the lock will see to the queue before it lets go for long. */
static void hand_over_unless_locked(void *context)
{
    struct walker *walker = context;
    blocked_since_ms = clock_steady_ms();
    if (pthread_mutex_trylock(&walker->lock) != 0)
        return;
    hand_over(walker);
    pthread_mutex_unlock(&walker->lock);
}

/* Most calls are answered from memory, sooner than another thread could be woken. */
void walker_leave(struct walker *walker)
{
    thread_on_blocking(hand_over_unless_locked, walker);
    pthread_mutex_unlock(&walker->lock);
}

void walker_enter(struct walker *walker)
{
    thread_on_blocking(NULL, NULL);
    pthread_mutex_lock(&walker->lock);
    if (blocked_since_ms)
        walker->typical_call_ms +=
            (clock_steady_ms() - blocked_since_ms - walker->typical_call_ms) / RECENT_CALLS;
    blocked_since_ms = 0;
}

bool task_is_always_free(const struct task *task)
{
    return true;
}
