/* Runs work as it falls due, on a bounded pool of threads.
 *
 * All of a run's code holds the scheduler's one lock, and lets go of it only around a blocking call
 * (UNLOCKED). So the engine reads as if it had one thread, but for those points. Work that waits
 * holds no thread. */
#pragma once
#include "base/agenda.h"

#include <pthread.h>
#include <stdatomic.h>

/* Time, for a caller that keeps its own. */
struct clock_source {
    int64_t (*now_ms)(struct clock_source *clock);
    void (*sleep_ms)(struct clock_source *clock, int64_t duration);
};

/* Embedded first in whatever is to be run. */
struct runnable {
    struct agenda_entry entry;
    void (*run)(struct runnable *runnable);
    bool (*is_free)(const struct runnable *runnable); /* while it is parked */
};

struct scheduler {
    /* The caller sets these. */
    struct clock_source *clock; /* may be NULL */
    const atomic_bool *stop;    /* may be NULL */
    unsigned parallelism;
    bool is_halted; /* start nothing more */

    pthread_mutex_t lock;
    pthread_cond_t has_work;
    pthread_cond_t has_news;
    struct agenda queue;
    struct runnable **parked;
    size_t parked_count;
    pthread_t *workers; /* the threads besides the caller's */
    size_t worker_count;
    size_t running;
    size_t idle;
    int64_t deadline;
    int64_t typical_call_ms; /* of late, among those that took any time */
    bool has_starting_worker;
    bool is_stirred;
    bool is_running;
};

/* The calling thread holds the lock from init to release. */
void scheduler_init(struct scheduler *scheduler, int64_t timeout_ms);
void scheduler_release(struct scheduler *scheduler);

/* The runnable is borrowed, and may not be queued or parked already. */
void scheduler_add(struct scheduler *scheduler, struct runnable *runnable, int64_t delay_ms);
/* Sets it aside until, at some scheduler_stir(), `is_free` holds. */
void scheduler_park(struct scheduler *scheduler, struct runnable *runnable,
                    bool (*is_free)(const struct runnable *));
void scheduler_stir(struct scheduler *scheduler);

/* Returns once nothing more can be run, dropping what is then queued or parked. */
void scheduler_run(struct scheduler *scheduler);

/* As clock_anchored_ms(), so it can be stored and never jumps. */
int64_t scheduler_now(const struct scheduler *scheduler);
bool scheduler_is_stopped(const struct scheduler *scheduler);
bool scheduler_is_overdue(const struct scheduler *scheduler);

/* Waits, without the lock, until another thread calls scheduler_announce(). */
void scheduler_await(struct scheduler *scheduler);
/* The same until a time on the steady clock, and only if more than `present` are running or about
 * to. Tells whether there was an announcement. */
bool scheduler_await_others(struct scheduler *scheduler, size_t present, int64_t deadline_ms);
void scheduler_announce(struct scheduler *scheduler);

/* Between the two, other threads run what is due. */
void scheduler_leave(struct scheduler *scheduler);
void scheduler_enter(struct scheduler *scheduler);

#define UNLOCKED(scheduler, call)                                                                  \
    ({                                                                                             \
        scheduler_leave(scheduler);                                                                \
        __typeof__(call) result_ = (call);                                                         \
        scheduler_enter(scheduler);                                                                \
        result_;                                                                                   \
    })
