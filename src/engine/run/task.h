/* A task keeps trying one thing until it is over, and has the change by which it is reported.
 *
 * An attempt starts from a fresh look and goes as far as it can. Its error says what comes next:
 * ERROR_BUSY waits, one that may pass is tried again for a while, and any other ends the task. */
#pragma once
#include "engine/decide/compare.h"
#include "engine/run/run.h"

enum task_state {
    TASK_OPEN,
    TASK_DONE,
    TASK_FAILED,
    TASK_BLOCKED, /* by something that has its own error */
    TASK_REPLAN,  /* it calls for more than was approved */
};

/* How the service answered the attempt's write. */
enum refusal_time { NOT_REFUSED, REFUSED_AT_ONCE, REFUSED_LATE };

/* How a task has fared. A pass stores it for the next. */
struct retries {
    int64_t began;      /* its first error; 0 if it has had none */
    int64_t since;      /* the same, or when the run last made progress */
    int64_t count;      /* of the errors that are tried again a number of times */
    int64_t not_before; /* until then `refusal` stands, and nothing is sent */
    struct error *refusal;
    bool is_undecided; /* the end of the pass tells whether its error has lasted too long */
};

struct task;

struct task_ops {
    bool (*attempt)(struct task *task, struct error *err);
    void (*finish)(struct task *task);  /* it is done, or has failed for good; may be NULL */
    void (*release)(struct task *task); /* of what surrounds it; may be NULL */
};

/* Embedded first in a heap block, which the run frees. */
struct task {
    struct runnable runnable;
    const struct task_ops *ops;
    struct run *run;
    struct change *change; /* the report's */
    struct position where;
    bool is_preliminary; /* being done is not the end of it: it will be started again */

    bool is_let_go_late; /* it deletes an object of KIND_IS_LET_GO_LATE */
    enum task_state state;
    struct error *error; /* why it failed, or what it waits for */
    bool is_progressing;
    bool has_sent; /* a write, whatever came of it */
    int64_t waiting_since;

    /* Set by an attempt that fails. */
    bool (*awaits)(const struct runnable *runnable);
    enum task_state ends_as;
    enum refusal_time refused;

    const char *key;        /* borrowed: names it from pass to pass; may be NULL */
    const json_t *manifest; /* borrowed; may be NULL */
    char *input;
    struct retries retries;
};

/* Hands the task to the run. */
void task_init(struct task *task, struct run *run, const struct task_ops *ops, const char *node,
               const char *api_version, const char *kind);
void task_free(struct task *task);

/* Schedules the first attempt, of a task that is new or done. */
void task_start(struct task *task);
/* Ends it by its own attempt; `failure` may be NULL. */
void task_finish(struct task *task, const struct error *failure);
/* Ends it for another reason; `err` may be NULL. */
void task_end(struct task *task, enum task_state state, const struct error *err);

/* For an attempt to return, with `err` saying why: wait until `is_free` holds; or end that way. */
bool task_await(struct task *task, bool (*is_free)(const struct runnable *));
bool task_give_up(struct task *task, enum task_state ends_as);

/* These set the change. They blot out secrets, and take NULL for no text. */
void task_describe(struct task *task, enum action action, enum reason reason, const char *detail);
void task_set_state(struct task *task, enum change_state state, const char *waiting_for);
void task_set_object(struct task *task, const struct record *record);
/* fields.c. A value is hidden if it lies at one of `secret_paths`, or `sent` has a hash for it.
 * Within a list, the hashes of `sent` and `concealed` tell which values those are. */
void task_set_fields(struct task *task, const struct comparison *comparison,
                     const json_t *secret_paths, const json_t *concealed, const json_t *sent);
/* What that would set, which the caller owns. */
json_t *fields_to_show(const struct run *run, const struct comparison *comparison,
                       const json_t *secret_paths, const json_t *concealed, const json_t *sent)
    NEVER_NULL;
/* Tells the front end how the change stands now. */
void task_announce(const struct task *task);

/* retries.c */

/* A keyed hash of what the task was asked to do, if the run is a pass; else NULL. Borrowed. */
const char *task_input(struct task *task);
/* Sets `key` and `manifest`, and takes up the retries that the last pass stored for the same input.
 */
void task_resume(struct task *task, const char *key, const json_t *manifest);
/* Whether an error may pass by itself: files often leave edges out, and services lag. */
bool task_may_retry(struct task *task, const struct error *err);
/* For a task that fails: if the service refused it, the next passes and rounds leave the service
 * alone for a while. */
void task_back_off(struct task *task, const struct error *err);
/* At the end of a pass, fails the tasks whose errors have lasted too long. */
void retries_conclude(struct run *run);
/* What the next pass needs, which the caller owns. */
json_t *retries_to_json(struct run *run) NEVER_NULL;
