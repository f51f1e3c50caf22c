#include "engine/walker.h"

#include "graph/base/clock.h"
#include "graph/base/thread.h"

#include <sys/param.h>

/* A signal handler can only set the stop flag, so sleepers look at it this often. */
enum { STOP_POLL_MS = 100 };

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
    free(walker->queue);
    free(walker->parked);
    free(walker->threads);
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

static bool comes_before(const struct task *left, const struct task *right)
{
    return left->due != right->due ? left->due < right->due : left->turn < right->turn;
}

void walker_schedule(struct walker *walker, struct task *task, int64_t delay_ms)
{
    task->due = delay_ms > 0 ? walker_now(walker) + delay_ms : 0;
    task->turn = walker->turns++;

    *APPEND(walker->queue, walker->queued) = task;
    size_t hole = walker->queued - 1;
    for (; hole > 0 && comes_before(task, walker->queue[(hole - 1) / 2]); hole = (hole - 1) / 2)
        walker->queue[hole] = walker->queue[(hole - 1) / 2];
    walker->queue[hole] = task;
}

static struct task *take_first(struct walker *walker)
{
    struct task **queue = walker->queue;
    struct task *first = queue[0];
    struct task *last = queue[--walker->queued];

    size_t hole = 0;
    for (size_t child = 1; child < walker->queued; hole = child, child = child * 2 + 1) {
        if (child + 1 < walker->queued && comes_before(queue[child + 1], queue[child]))
            child++;
        if (!comes_before(queue[child], last))
            break;
        queue[hole] = queue[child];
    }
    queue[hole] = last;
    return first;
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
    return walker->queued && walker->queue[0]->due <= walker_now(walker);
}

/* Parked tasks are looked at only when work runs out: a look for every stir would be quadratic. */
static bool has_due_task(struct walker *walker)
{
    if (walker->is_stirred && !is_first_due(walker))
        free_parked_tasks(walker);
    return is_first_due(walker);
}

static void rest(struct walker *walker)
{
    int64_t now = walker_now(walker);
    int64_t until =
        walker->queued ? MIN(walker->queue[0]->due, walker->deadline) : walker->deadline;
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
            struct task *task = take_first(walker);
            walker->running++;
            task->step(task);
            walker->running--;
        } else if (walker->running || (walker->queued && !walker->never_waits)) {
            rest(walker);
        } else {
            break;
        }
    }
    walker->is_walking = false;
    pthread_cond_broadcast(&walker->has_work);
}

static void *run_thread(void *context)
{
    struct walker *walker = context;
    walker_enter(walker);
    work(walker);
    pthread_mutex_unlock(&walker->lock);
    return NULL;
}

/* This thread is about to block, so another must mind the queue. */
static void hand_over(struct walker *walker)
{
    if (!walker->is_walking)
        return;
    bool has_timer = walker->queued && !walker->never_waits;
    if (!has_due_task(walker) && !has_timer)
        return;
    pthread_t thread;
    if (walker->idle)
        pthread_cond_signal(&walker->has_work);
    else if (walker->thread_count + 1 < walker->parallelism &&
             pthread_create(&thread, NULL, run_thread, walker) == 0)
        *APPEND(walker->threads, walker->thread_count) = thread;
}

void walker_run(struct walker *walker)
{
    walker->is_walking = true;
    work(walker);

    pthread_mutex_unlock(&walker->lock);
    for (size_t i = 0; i < walker->thread_count; i++)
        pthread_join(walker->threads[i], NULL);
    pthread_mutex_lock(&walker->lock);
    walker->thread_count = walker->queued = walker->parked_count = 0;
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

void walker_leave(struct walker *walker)
{
    hand_over(walker);
    pthread_mutex_unlock(&walker->lock);
}

void walker_enter(struct walker *walker)
{
    pthread_mutex_lock(&walker->lock);
}

bool task_is_always_free(const struct task *task)
{
    return true;
}
