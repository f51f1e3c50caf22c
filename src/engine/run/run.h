/* One plan, apply, delete or inspection of a stack: what its tasks share, and the gate that every
 * write passes. All of it is guarded by the scheduler's lock. */
#pragma once
#include "engine/run/session.h"
#include "engine/schedule/scheduler.h"
#include "engine/state/state.h"

/* How far the guard is with one driver. */
enum home_check { HOME_UNCHECKED, HOME_CHECKING, HOME_CHECKED };

struct run {
    struct session *session;
    const struct engine *engine;
    const struct run_options *options;
    bool is_plan; /* nothing is written, to a service or to the store */
    struct scheduler scheduler;
    struct state state;

    struct task **tasks; /* owned */
    size_t task_count;
    size_t progressing; /* tasks that are neither over nor held up by something in this run */

    enum home_check homes[DRIVER_COUNT];
    struct error failure; /* what halted the run, if its kind is set */
    json_t *errors;       /* those that belong to no task */
    json_t *warnings;
    json_t *secrets; /* texts to keep out of messages */
    bool has_released;
    bool has_skipped_work; /* it was cut short between two of its parts */

    const char *state_while_writing; /* stored before the first write, in case of a kill */
    bool is_ending;                  /* the next commit is the last */
    bool has_lost_store;
    bool is_committing;
    size_t committers; /* tasks that wait for a commit */
    uint64_t commits_begun;
    uint64_t commits_ended;
};

#define AUTO_RUN CLEANUP(run_release) struct run

/* If the stack cannot be run, the run starts out halted. */
void run_init(struct run *run, struct session *session, const struct run_options *options,
              bool is_plan);
void run_release(struct run *run);

/* Starts nothing more, and makes `err` the run's failure unless it has one. Yields false. */
bool run_halt(struct run *run, const struct error *err);
/* Fails with the run's failure, if it has one. */
bool run_check_not_halted(const struct run *run, struct error *err) MUST_CHECK;
/* Whether it has been halted, stopped or has run out of time. */
bool run_is_cut_short(const struct run *run);
void run_warn(struct run *run, const char *node, const char *format, ...) PRINTF_LIKE(3, 4);

int64_t run_now(const struct run *run);
int64_t run_visibility_ms(const struct run *run);
/* Whether a node list of the run's options covers `node`. */
bool nodes_include(const json_t *nodes, const char *node);

/* Makes every change to the state durable. Tasks that call it together share one commit. */
bool run_commit(struct run *run, struct error *err) MUST_CHECK;
/* To be passed just before each write to a service. */
bool run_before_write(struct run *run, struct error *err) MUST_CHECK;

/* Halts the run if objects at `place` would now be looked for in another account or cluster. */
bool run_guard(struct run *run, struct driver *driver, const json_t *place, struct error *err)
    MUST_CHECK;
