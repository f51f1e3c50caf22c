/* A task that keeps trying one thing until it is over, and the change by which it is reported.
 *
 * An attempt starts from a fresh look and goes as far as it can. Its error says what comes next:
 * ERROR_BUSY waits, one that may pass is tried again for a while, and any other ends the effort. */
#pragma once
#include "engine/decide/node.h"
#include "engine/run/run.h"

enum outcome {
    OUTCOME_OPEN,
    OUTCOME_DONE,
    OUTCOME_FAILED,
    OUTCOME_BLOCKED, /* by something that has its own error */
    OUTCOME_REPLAN,  /* it calls for more than the plan showed */
};

struct effort;

struct effort_ops {
    bool (*attempt)(struct effort *effort, struct error *err);
    void (*release)(struct effort *effort); /* of what surrounds it; may be NULL */
};

/* Embedded first in a heap block, which the run frees. */
struct effort {
    struct task task;
    const struct effort_ops *ops;
    struct run *run;
    json_t *change;
    enum action action;
    bool is_hidden;      /* left out of the report unless it goes wrong */
    bool is_preliminary; /* being done is not the end of it: it will be started again */
    long rank;           /* its place in the report */
    struct position where;

    enum outcome outcome;
    struct error *error; /* why it failed, or what it waits for */
    bool is_progressing;
    bool (*awaits)(const struct task *task);
    enum outcome verdict;
    int64_t waiting_since;
    int64_t troubled_since;
    unsigned setbacks;
};

/* Hands the effort to the run. */
void effort_init(struct effort *effort, struct run *run, const struct effort_ops *ops,
                 const char *node, const char *api_version, const char *kind);
void effort_free(struct effort *effort);

/* Schedules the first attempt, of an effort that is new or done. */
void effort_start(struct effort *effort);
/* `err` may be NULL. */
void effort_end(struct effort *effort, enum outcome outcome, const struct error *err);

/* For an attempt to return, with `err` saying why: wait until `is_free` holds; or end that way. */
bool effort_await(struct effort *effort, bool (*is_free)(const struct task *));
bool effort_give_up(struct effort *effort, enum outcome verdict);

const char *effort_node(const struct effort *effort);
/* Sets a text in the change, with secrets blotted out; NULL or "" removes it. */
void effort_note(struct effort *effort, const char *key, const char *text);
void effort_describe(struct effort *effort, enum action action, const char *reason,
                     const char *detail);

/* Shows the change to the reviewer, and fails if that denies it. */
bool effort_review(struct effort *effort, const json_t *object, const json_t *old_object,
                   struct error *err) MUST_CHECK;
/* run_before_write(), and tells the observer that the work has begun. */
bool effort_before_write(struct effort *effort, struct error *err) MUST_CHECK;
