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
    UNCERTAIN_TRIES = 6,
    /* What a deleted object used can stay busy for minutes (network interfaces, above all). */
    IN_USE_WINDOWS = 9,
};

static void tell_observer(const struct task *task)
{
    const struct engine *engine = task->run->engine;
    if (engine->observe && !task->run->is_plan && task->action != ACTION_SKIP &&
        !(task->is_hidden && task->action == ACTION_NONE))
        engine->observe(engine->context, task->run->session->name, task->change);
}

static void set_progressing(struct task *task, bool is_progressing)
{
    task->run->progressing += (size_t)is_progressing - (size_t)task->is_progressing;
    task->is_progressing = is_progressing;
}

static void keep_error(struct task *task, const struct error *err)
{
    free(task->error);
    task->error = err ? NEW(struct error) : NULL;
    if (err)
        *task->error = *err;
}

void task_end(struct task *task, enum task_state state, const struct error *err)
{
    static const char *const states[] = {
        [TASK_OPEN] = "waiting",    [TASK_DONE] = "done",      [TASK_FAILED] = "failed",
        [TASK_BLOCKED] = "blocked", [TASK_REPLAN] = "blocked",
    };
    bool is_planned = task->run->is_plan && state == TASK_DONE;
    task->state = state;
    set_progressing(task, false);
    keep_error(task, err);
    if (task->is_preliminary && state == TASK_DONE) {
        task_note(task, "state", "blocked");
        return;
    }
    task_note(task, "state", is_planned ? "planned" : states[state]);
    if (!is_planned)
        task_note(task, "waitingFor", err && state != TASK_FAILED ? err->message : NULL);
    tell_observer(task);
    scheduler_stir(&task->run->scheduler);
}

/* Whether an error may pass by itself: files often leave edges out, and services lag. */
static bool is_worth_another_try(struct task *task, const struct error *err)
{
    const struct run *run = task->run;
    if (run->is_plan)
        return false;
    if (!task->troubled_since || run->progressing)
        task->troubled_since = run_now(run);
    int64_t troubled_for = run_now(run) - task->troubled_since;

    switch (err->kind) {
    case ERROR_UNCERTAIN:
        return ++task->setbacks < UNCERTAIN_TRIES;
    case ERROR_EXISTS:
        return ++task->setbacks < 2;
    case ERROR_CONFLICT:
    case ERROR_ABSENT:
        return troubled_for < run_visibility_ms(run);
    case ERROR_IN_USE:
        return troubled_for < run_visibility_ms(run) * IN_USE_WINDOWS;
    default:
        return false;
    }
}

static void show_waiting(struct task *task, const struct error *err)
{
    bool is_news = !task->error || !text_equal(task->error->message, err->message) ||
                   !text_equal(json_text_at(task->change, "state"), "waiting");
    keep_error(task, err);
    task_note(task, "state", "waiting");
    task_note(task, "waitingFor", err->message);
    if (is_news && !task->awaits)
        tell_observer(task);
}

static void pause_task(struct task *task)
{
    struct run *run = task->run;
    /* A wait may be long, so what has been learnt is stored first. A failure halts the run. */
    struct error err;
    if (!run->options->never_waits && !run_commit(run, &err))
        return;

    if (!task->waiting_since)
        task->waiting_since = run_now(run);
    int64_t pause = (run_now(run) - task->waiting_since) / PAUSE_DIVISOR;
    pause = MIN(MAX(pause, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
    if (run->options->never_waits)
        pause = MAX(run->scheduler.deadline - run_now(run), 1); /* the next run's business */
    else if (!run->engine->clock)
        pause = clock_backoff_ms(0, pause, pause);
    scheduler_add(&run->scheduler, &task->runnable, pause);
}

static void step(struct runnable *runnable)
{
    struct task *task = (struct task *)runnable;
    struct error err = {0};
    /* A retry is no progress, or two that overlap would keep each other going. */
    if (task->awaits)
        set_progressing(task, true);
    task->awaits = NULL;
    if (task->run->is_plan)
        task_note(task, "waitingFor", NULL);
    if (task->ops->attempt(task, &err)) {
        task_end(task, TASK_DONE, NULL);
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
    } else if (err.kind == ERROR_BUSY || is_worth_another_try(task, &err)) {
        show_waiting(task, &err);
        pause_task(task);
    } else {
        task_end(task, TASK_FAILED, &err);
    }
}

void task_init(struct task *task, struct run *run, const struct task_ops *ops, const char *node,
               const char *api_version, const char *kind)
{
    task->runnable.run = step;
    task->ops = ops;
    task->run = run;
    task->change = json_pack("{s:s, s:s, s:s*, s:s, s:s, s:[], s:[]}", "node", node, "kind",
                             kind ? kind : "", "apiVersion", api_version, "action",
                             action_name(ACTION_NONE), "state", "blocked", "dependsOn", "fields");
    *APPEND(run->tasks, run->task_count) = task;
}

void task_free(struct task *task)
{
    if (task->ops && task->ops->release)
        task->ops->release(task);
    json_decref(task->change);
    free(task->error);
    free(task);
}

void task_start(struct task *task)
{
    task->state = TASK_OPEN;
    task_note(task, "state", "blocked");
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

const char *task_node(const struct task *task)
{
    return json_text_at(task->change, "node");
}

void task_note(struct task *task, const char *key, const char *text)
{
    bool is_prose = text_equal(key, "waitingFor") || text_equal(key, "detail");
    AUTO_FREE char *safe =
        text && *text ? conceal_in_text(text, is_prose ? task->run->secrets : NULL) : NULL;
    json_put(task->change, key, json_string(safe));
}

void task_describe(struct task *task, enum action action, const char *reason, const char *detail)
{
    task->action = action;
    task_note(task, "action", action_name(action));
    task_note(task, "reason", reason);
    task_note(task, "detail", detail);
}

bool task_review(struct task *task, const json_t *object, const json_t *old_object,
                 struct error *err)
{
    const struct run *run = task->run;
    const struct reviewer *reviewer = run->engine->reviewer;
    if (!reviewer)
        return true;

    json_auto_t *change = json_copy(task->change);
    json_auto_t *findings = json_array();
    json_put(change, "stack", json_string(run->session->name));
    reviewer->review(reviewer, change, object, old_object, findings);
    json_put(task->change, "policy", json_array_size(findings) ? json_share(findings) : NULL);
    task->is_hidden &= !json_array_size(findings);

    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        const char *result = json_text_at(finding, "result");
        /* Just before a write there is no later moment at which a pending rule could be judged. */
        if (text_equal(result, "deny") || (text_equal(result, "pending") && !run->is_plan))
            return error_set(err, ERROR_REFUSED, "policy %s denies this %s: %s",
                             json_text_at(finding, "policy"), action_name(task->action),
                             json_text_at(finding, "message"));
    }
    return true;
}

bool task_before_write(struct task *task, struct error *err)
{
    if (!run_before_write(task->run, err))
        return false;
    if (!text_equal(json_text_at(task->change, "state"), "working")) {
        task_note(task, "state", "working");
        task_note(task, "waitingFor", NULL);
        tell_observer(task);
    }
    return true;
}
