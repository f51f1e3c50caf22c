/* Runs tasks as they fall due, on as many threads as there are calls in flight.
 *
 * All of a run's code holds the scheduler's one lock, and lets go of it only around a blocking call
 * (UNLOCKED). So the engine reads as if it had one thread, but for those points. A task that waits
 * holds no thread. */
#pragma once
#include "base/agenda.h"
#include "engine/engine.h"

#include <pthread.h>

/* Embedded first in whatever is to be run. */
struct runnable {
    struct agenda_entry entry;
    void (*step)(struct runnable *runnable);
    bool (*is_free)(const struct runnable *runnable); /* while it is parked */
};

struct scheduler {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    pthread_cond_t has_news;
    struct agenda queue;
    struct runnable **parked;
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
void scheduler_init(struct scheduler *scheduler, const struct engine *engine,
                    const struct run_options *options);
void scheduler_release(struct scheduler *scheduler);

/* The task is borrowed, and may not be queued or parked already. */
void scheduler_schedule(struct scheduler *scheduler, struct runnable *runnable, int64_t delay_ms);
/* Sets the task aside until, at some scheduler_stir(), `is_free` holds. */
void scheduler_park(struct scheduler *scheduler, struct runnable *runnable,
                    bool (*is_free)(const struct runnable *));
void scheduler_stir(struct scheduler *scheduler);
bool runnable_is_always_free(const struct runnable *runnable);

/* Returns once nothing more can be run, dropping the tasks that are then queued or parked. */
void scheduler_run(struct scheduler *scheduler);

/* Since the Unix epoch. */
int64_t scheduler_now(const struct scheduler *scheduler);
bool scheduler_is_stopped(const struct scheduler *scheduler);
bool scheduler_is_overdue(const struct scheduler *scheduler);

/* Waits, without the lock, until another thread calls scheduler_announce(). */
void scheduler_await(struct scheduler *scheduler);
/* The same until a time on the steady clock, and only if more than the `present` tasks are running
 * or about to. Tells whether there was an announcement. */
bool scheduler_await_company(struct scheduler *scheduler, size_t present, int64_t deadline_ms);
void scheduler_announce(struct scheduler *scheduler);

/* Between the two, another thread takes over if this one blocks: see thread_will_block(). */
void scheduler_leave(struct scheduler *scheduler);
void scheduler_enter(struct scheduler *scheduler);

#define UNLOCKED(scheduler, call)                                                                  \
    ({                                                                                             \
        scheduler_leave(scheduler);                                                                \
        __typeof__(call) result_ = (call);                                                         \
        scheduler_enter(scheduler);                                                                \
        result_;                                                                                   \
    })
