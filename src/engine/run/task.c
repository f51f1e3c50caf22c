#include "engine/run/task.h"

#include "base/clock.h"
#include "base/slot.h"
#include "engine/state/conceal.h"

#include <sys/param.h>

enum {
    SHORTEST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 15 * 1000,
    /* A pause is this part of the time waited so far, which bounds how late readiness is seen. */
    PAUSE_DIVISOR = 8,
};

void task_announce(const struct task *task)
{
    const struct engine *engine = task->run->engine;
    const struct change *change = task->change;
    if (engine->observe && !task->run->is_dry && change->action != ACTION_SKIP &&
        !(change->is_hidden && change->action == ACTION_NONE))
        engine->observe(engine->context, change);
}

static void set_prose(const struct task *task, char **slot, const char *text)
{
    char *safe = text && *text ? conceal_in_text(text, task->run->secrets) : NULL;
    free(*slot);
    *slot = safe;
}

void task_describe(struct task *task, enum action action, enum reason reason, const char *detail)
{
    task->change->action = action;
    task->change->reason = reason;
    task->change->is_partial = reason == REASON_UNKNOWN || reason == REASON_UNFINISHED;
    set_prose(task, &task->change->detail, detail);
}

void task_set_state(struct task *task, enum change_state state, const char *waiting_for)
{
    task->change->state = state;
    set_prose(task, &task->change->waiting_for, waiting_for);
}

void task_set_object(struct task *task, const struct record *record)
{
    slot_copy_text(&task->change->token, record->token);
    if (!task->change->place)
        slot_share(&task->change->place, json_object_get(record->place, "at"));
    free(task->change->object);
    task->change->object = record_label(record);
}

static void set_progressing(struct task *task, bool is_progressing)
{
    task->run->progressing += (size_t)is_progressing - (size_t)task->is_progressing;
    task->is_progressing = is_progressing;
}

static void keep_error(struct task *task, const struct error *err)
{
    struct error *copy = err ? NEW(struct error) : NULL;
    if (err)
        *copy = *err;
    free(task->error);
    task->error = copy;
}

void task_end(struct task *task, enum task_state state, const struct error *err)
{
    static const enum change_state shown[] = {
        [TASK_OPEN] = CHANGE_WAITING,   [TASK_DONE] = CHANGE_DONE,
        [TASK_FAILED] = CHANGE_FAILED,  [TASK_BLOCKED] = CHANGE_BLOCKED,
        [TASK_REPLAN] = CHANGE_BLOCKED,
    };
    task->state = state;
    set_progressing(task, false);
    keep_error(task, err);
    if (task->is_preliminary && state == TASK_DONE) {
        task->change->state = CHANGE_BLOCKED;
        return;
    }
    if (task->run->is_dry && state == TASK_DONE)
        task->change->state = CHANGE_PLANNED;
    else
        task_set_state(task, shown[state],
                       err && state != TASK_FAILED ? task->error->message : NULL);
    task_announce(task);
    scheduler_stir(&task->run->scheduler);
}

void task_finish(struct task *task, const struct error *failure)
{
    if (failure)
        task_back_off(task, failure);
    if (task->ops->finish)
        task->ops->finish(task);
    task_end(task, failure ? TASK_FAILED : TASK_DONE, failure);
}

static void show_waiting(struct task *task, const struct error *err)
{
    bool is_news = !task->error || !text_equal(task->error->message, err->message) ||
                   task->change->state != CHANGE_WAITING;
    keep_error(task, err);
    task_set_state(task, CHANGE_WAITING, err->message);
    if (is_news && !task->awaits)
        task_announce(task);
}

static void pause_task(struct task *task)
{
    struct run *run = task->run;
    struct error err;
    /* A wait may be long, so what has been learnt is stored first. A failure halts the run. */
    if (run->options->never_waits || !run_commit(run, &err))
        return;

    if (!task->waiting_since)
        task->waiting_since = run_now(run);
    int64_t pause = (run_now(run) - task->waiting_since) / PAUSE_DIVISOR;
    pause = MIN(MAX(pause, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
    scheduler_add(&run->scheduler, &task->runnable,
                  run->engine->clock ? pause : clock_backoff_ms(0, pause, pause));
}

/* By the run's deadline, which is then what its end reports. */
static bool was_cut_off(const struct task *task, const struct error *err)
{
    return (err->kind == ERROR_UNAVAILABLE || err->kind == ERROR_UNCERTAIN) &&
           scheduler_is_overdue(&task->run->scheduler);
}

static void attempt(struct runnable *runnable)
{
    struct task *task = (struct task *)runnable;
    struct error err = {0};
    /* A retry is no progress, or two that overlap would keep each other going. */
    if (task->awaits)
        set_progressing(task, true);
    task->awaits = NULL;
    task->refused = NOT_REFUSED;
    if (task->run->is_dry)
        task_set_state(task, task->change->state, NULL);
    if (task->ops->attempt(task, &err)) {
        task_finish(task, NULL);
        return;
    }

    const struct error *failure = &task->run->failure;
    set_progressing(task, err.kind == ERROR_BUSY && !task->awaits);
    if (task->ends_as) {
        task_end(task, task->ends_as, &err);
    } else if (err.kind == ERROR_CANCELLED ||
               (failure->kind && text_equal(err.message, failure->message))) {
        task_end(task, TASK_BLOCKED, NULL);
    } else if (task->awaits) {
        show_waiting(task, &err);
        scheduler_park(&task->run->scheduler, runnable, task->awaits);
    } else if (err.kind == ERROR_BUSY || was_cut_off(task, &err) || task_may_retry(task, &err)) {
        show_waiting(task, &err);
        pause_task(task);
    } else {
        task_finish(task, &err);
    }
}

void task_init(struct task *task, struct run *run, const struct task_ops *ops, const char *node,
               const char *api_version, const char *kind)
{
    struct change *change = NEW(struct change);
    change->node = text_copy(node);
    change->kind = text_copy(kind ?: "");
    slot_copy_text(&change->api_version, api_version);
    *task = (struct task){.runnable.run = attempt, .ops = ops, .run = run, .change = change};
    *APPEND(run->tasks, run->task_count) = task;
    *APPEND(run->report->changes, run->report->change_count) = change;
}

void task_free(struct task *task)
{
    if (task->ops && task->ops->release)
        task->ops->release(task);
    free(task->error);
    free(task->input);
    free(task->retries.refusal);
    free(task);
}

void task_start(struct task *task)
{
    task->state = TASK_OPEN;
    task->change->state = CHANGE_BLOCKED;
    set_progressing(task, true);
    scheduler_add(&task->run->scheduler, &task->runnable, 0);
}

bool task_await(struct task *task, bool (*is_free)(const struct runnable *))
{
    task->awaits = is_free;
    return false;
}

bool task_give_up(struct task *task, enum task_state ends_as)
{
    task->ends_as = ends_as;
    return false;
}
