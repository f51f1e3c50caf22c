/* A task that keeps trying one thing until it is over, and the change by which it is reported.
 *
 * An attempt starts from a fresh look and goes as far as it can. Its error says what comes next:
 * ERROR_BUSY waits, one that may pass is tried again for a while, and any other ends the task. */
#pragma once
#include "engine/decide/node.h"
#include "engine/run/run.h"

enum task_state {
    TASK_OPEN,
    TASK_DONE,
    TASK_FAILED,
    TASK_BLOCKED, /* by something that has its own error */
    TASK_REPLAN,  /* it calls for more than the plan showed */
};

struct task;

struct task_ops {
    bool (*attempt)(struct task *task, struct error *err);
    void (*release)(struct task *task); /* of what surrounds it; may be NULL */
};

/* Embedded first in a heap block, which the run frees. */
struct task {
    struct runnable runnable;
    const struct task_ops *ops;
    struct run *run;
    json_t *change;
    enum action action;
    bool is_hidden;      /* left out of the report unless it goes wrong */
    bool is_preliminary; /* being done is not the end of it: it will be started again */
    long rank;           /* its place in the report */
    struct position where;

    enum task_state state;
    struct error *error; /* why it failed, or what it waits for */
    bool is_progressing;
    bool (*awaits)(const struct runnable *runnable);
    enum task_state ends_as;
    int64_t waiting_since;
    int64_t troubled_since;
    unsigned setbacks;
};

/* Hands the task to the run. */
void task_init(struct task *task, struct run *run, const struct task_ops *ops, const char *node,
               const char *api_version, const char *kind);
void task_free(struct task *task);

/* Schedules the first attempt, of a task that is new or done. */
void task_start(struct task *task);
/* `err` may be NULL. */
void task_end(struct task *task, enum task_state state, const struct error *err);

/* For an attempt to return, with `err` saying why: wait until `is_free` holds; or end that way. */
bool task_await(struct task *task, bool (*is_free)(const struct runnable *));
bool task_give_up(struct task *task, enum task_state ends_as);

const char *task_node(const struct task *task);
/* Sets a text in the change, with secrets blotted out; NULL or "" removes it. */
void task_note(struct task *task, const char *key, const char *text);
void task_describe(struct task *task, enum action action, const char *reason, const char *detail);

/* Shows the change to the reviewer, and fails if that denies it. */
bool task_review(struct task *task, const json_t *object, const json_t *old_object,
                 struct error *err) MUST_CHECK;
/* run_before_write(), and tells the observer that the work has begun. */
bool task_before_write(struct task *task, struct error *err) MUST_CHECK;
