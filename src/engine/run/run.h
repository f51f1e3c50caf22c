/* One plan, apply, delete or inspection of a stack: what its tasks share. All of it is guarded by
 * the scheduler's lock. */
#pragma once
#include "engine/plan/approval.h"
#include "engine/run/session_parts.h"
#include "engine/state/state.h"

/* How far the guard is with one driver. */
enum home_check { HOME_UNCHECKED, HOME_CHECKING, HOME_CHECKED };

struct run {
    struct session *session;
    const struct engine *engine;
    const struct run_options *options;
    const struct approval *approval; /* NULL in a dry run */
    bool is_dry;                     /* nothing is written, to a service or to the store */
    struct scheduler scheduler;
    struct state state;
    struct report *report; /* owned until it is taken; has the tasks' changes */

    struct task **tasks; /* owned */
    size_t task_count;
    size_t progressing; /* tasks that are neither over nor held up by something in this run */

    enum home_check homes[DRIVER_COUNT];
    struct error failure; /* what halted the run, if its kind is set */
    json_t *errors;       /* those that belong to no task */
    json_t *secrets;      /* texts to keep out of messages */
    json_t *reads;        /* names of the other stacks that it has read */
    json_t *read_objects; /* {stack: [object_label()]} of single objects that it has read */
    json_t *last_place;   /* for the next node to share */
    json_t *read_own;     /* [object_label()] of those that are its own */
    /* As `read_objects`, by reader; NULL until they are needed. */
    json_t *readers;       /* what was recorded as read of this stack */
    json_t *all_readers;   /* and of any */
    json_t *may_lose_data; /* nodes, by the options and the stack's annotation */
    bool has_released;
    bool has_skipped_work; /* it was cut short between two of its parts */

    const char *state_while_writing; /* stored before the first write, in case of a kill */
    bool has_lost_store;
    bool is_committing;
    size_t committers; /* tasks that wait for a commit */
    uint64_t commits_begun;
    uint64_t commits_ended;
};

#define AUTO_RUN CLEANUP(run_release) struct run

/* A NULL `approval` makes it a dry run. If the stack cannot be run, the run starts out halted. */
void run_init(struct run *run, struct session *session, const struct run_options *options,
              const struct approval *approval);
void run_release(struct run *run);

/* Starts nothing more, and makes `err` the run's failure unless it has one. Yields false. */
bool run_halt(struct run *run, const struct error *err);
/* Fails with the run's failure, if it has one. */
bool run_check_not_halted(const struct run *run, struct error *err) MUST_CHECK;
/* Whether it has been halted, stopped or has run out of time. */
bool run_is_cut_short(const struct run *run);
bool run_has_rules(const struct run *run);
bool run_wants_details(const struct run *run);
void run_warn(struct run *run, const char *node, const char *format, ...) PRINTF_LIKE(3, 4);

int64_t run_now(const struct run *run);
int64_t run_visibility_ms(const struct run *run);
/* Whether fewer than `windows` visibility windows have passed since `time`. */
bool run_is_recent(const struct run *run, int64_t time, unsigned windows);
/* Whether a node list of the run's options covers `node`. */
bool nodes_include(const json_t *nodes, const char *node);

/* commit.c */

/* Makes every change to the state durable. Tasks that call it together share one commit. */
bool run_commit(struct run *run, struct error *err) MUST_CHECK;
/* The same, to be called just before each write to a service. */
bool run_before_write(struct run *run, struct error *err) MUST_CHECK;
/* The same once all tasks are over. With `forgets_stack` it removes every entry instead. */
bool run_commit_last(struct run *run, bool forgets_stack, struct error *err) MUST_CHECK;

/* reads.c */
void run_note_read_object(struct run *run, const char *stack, const char *label);
/* Puts what it has read in the header. Only a complete walk can tell what is no longer read. */
void run_record_reads(struct run *run, bool is_complete);

/* home.c: halts the run if objects at `place` would now be looked for in another account or
 * cluster. */
bool run_guard(struct run *run, struct driver *driver, const json_t *place, struct error *err)
    MUST_CHECK;
