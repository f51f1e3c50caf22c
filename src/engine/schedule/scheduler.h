/* Runs tasks as they fall due, on as many threads as there are calls in flight.
 *
 * All of a run's code holds the walker's one lock, and lets go of it only around a blocking call
 * (UNLOCKED). So the engine reads as if it had one thread, but for those points. A task that waits
 * holds no thread. */
#pragma once
#include "base/agenda.h"
#include "engine/engine.h"

#include <pthread.h>

/* Embedded first in whatever is to be run. */
struct task {
    struct agenda_entry entry;
    void (*step)(struct task *task);
    bool (*is_free)(const struct task *task); /* while it is parked */
};

struct walker {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    pthread_cond_t has_news;
    struct agenda queue;
    struct task **parked;
    size_t parked_count;
    struct hand **hands; /* the threads besides the caller's */
    size_t hand_count;
    size_t running;
    size_t idle;
    int64_t typical_call_ms; /* of late, among those that blocked */

    struct engine_clock *clock;
    const atomic_bool *stop;
    unsigned parallelism;
    int64_t deadline;
    bool never_waits;
    bool is_stirred;
    bool is_walking;
    bool is_halted; /* set it to start nothing more */
};

/* The calling thread holds the lock from init to release. */
void walker_init(struct walker *walker, const struct engine *engine,
                 const struct run_options *options);
void walker_release(struct walker *walker);

/* The task is borrowed, and may not be queued or parked already. */
void walker_schedule(struct walker *walker, struct task *task, int64_t delay_ms);
/* Sets the task aside until, at some walker_stir(), `is_free` holds. */
void walker_park(struct walker *walker, struct task *task, bool (*is_free)(const struct task *));
void walker_stir(struct walker *walker);
bool task_is_always_free(const struct task *task);

/* Returns once nothing more can be run, dropping the tasks that are then queued or parked. */
void walker_run(struct walker *walker);

/* Since the Unix epoch. */
int64_t walker_now(const struct walker *walker);
bool walker_is_stopped(const struct walker *walker);
bool walker_is_overdue(const struct walker *walker);

/* Waits, without the lock, until another thread calls walker_announce(). */
void walker_await(struct walker *walker);
/* The same until a time on the steady clock, and only if more than the `present` tasks are running
 * or about to. Tells whether there was an announcement. */
bool walker_await_company(struct walker *walker, size_t present, int64_t deadline_ms);
void walker_announce(struct walker *walker);

/* Between the two, another thread takes over if this one blocks: see thread_will_block(). */
void walker_leave(struct walker *walker);
void walker_enter(struct walker *walker);

#define UNLOCKED(walker, call)                                                                     \
    ({                                                                                             \
        walker_leave(walker);                                                                      \
        __typeof__(call) result_ = (call);                                                         \
        walker_enter(walker);                                                                      \
        result_;                                                                                   \
    })
