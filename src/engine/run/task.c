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

static void tell_observer(const struct effort *effort)
{
    const struct engine *engine = effort->run->engine;
    if (engine->observe && !effort->run->is_plan && effort->action != ACTION_SKIP &&
        !(effort->is_hidden && effort->action == ACTION_NONE))
        engine->observe(engine->context, effort->run->session->name, effort->change);
}

static void set_progressing(struct effort *effort, bool is_progressing)
{
    effort->run->progressing += (size_t)is_progressing - (size_t)effort->is_progressing;
    effort->is_progressing = is_progressing;
}

static void keep_error(struct effort *effort, const struct error *err)
{
    free(effort->error);
    effort->error = err ? NEW(struct error) : NULL;
    if (err)
        *effort->error = *err;
}

void effort_end(struct effort *effort, enum outcome outcome, const struct error *err)
{
    static const char *const states[] = {
        [OUTCOME_OPEN] = "waiting",    [OUTCOME_DONE] = "done",      [OUTCOME_FAILED] = "failed",
        [OUTCOME_BLOCKED] = "blocked", [OUTCOME_REPLAN] = "blocked",
    };
    bool is_planned = effort->run->is_plan && outcome == OUTCOME_DONE;
    effort->outcome = outcome;
    set_progressing(effort, false);
    keep_error(effort, err);
    if (effort->is_preliminary && outcome == OUTCOME_DONE) {
        effort_note(effort, "state", "blocked");
        return;
    }
    effort_note(effort, "state", is_planned ? "planned" : states[outcome]);
    if (!is_planned)
        effort_note(effort, "waitingFor", err && outcome != OUTCOME_FAILED ? err->message : NULL);
    tell_observer(effort);
    walker_stir(&effort->run->walker);
}

/* Whether an error may pass by itself: files often leave edges out, and services lag. */
static bool is_worth_another_try(struct effort *effort, const struct error *err)
{
    const struct run *run = effort->run;
    if (run->is_plan)
        return false;
    if (!effort->troubled_since || run->progressing)
        effort->troubled_since = run_now(run);
    int64_t troubled_for = run_now(run) - effort->troubled_since;

    switch (err->kind) {
    case ERROR_UNCERTAIN:
        return ++effort->setbacks < UNCERTAIN_TRIES;
    case ERROR_EXISTS:
        return ++effort->setbacks < 2;
    case ERROR_CONFLICT:
    case ERROR_ABSENT:
        return troubled_for < run_visibility_ms(run);
    case ERROR_IN_USE:
        return troubled_for < run_visibility_ms(run) * IN_USE_WINDOWS;
    default:
        return false;
    }
}

static void show_waiting(struct effort *effort, const struct error *err)
{
    bool is_news = !effort->error || !text_equal(effort->error->message, err->message) ||
                   !text_equal(json_text_at(effort->change, "state"), "waiting");
    keep_error(effort, err);
    effort_note(effort, "state", "waiting");
    effort_note(effort, "waitingFor", err->message);
    if (is_news && !effort->awaits)
        tell_observer(effort);
}

static void pause_effort(struct effort *effort)
{
    struct run *run = effort->run;
    /* A wait may be long, so what has been learnt is stored first. A failure halts the run. */
    struct error err;
    if (!run->options->never_waits && !run_commit(run, &err))
        return;

    if (!effort->waiting_since)
        effort->waiting_since = run_now(run);
    int64_t pause = (run_now(run) - effort->waiting_since) / PAUSE_DIVISOR;
    pause = MIN(MAX(pause, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
    if (run->options->never_waits)
        pause = MAX(run->walker.deadline - run_now(run), 1); /* the next run's business */
    else if (!run->engine->clock)
        pause = clock_backoff_ms(0, pause, pause);
    walker_schedule(&run->walker, &effort->task, pause);
}

static void step(struct task *task)
{
    struct effort *effort = (struct effort *)task;
    struct error err = {0};
    /* A retry is no progress, or two that overlap would keep each other going. */
    if (effort->awaits)
        set_progressing(effort, true);
    effort->awaits = NULL;
    if (effort->run->is_plan)
        effort_note(effort, "waitingFor", NULL);
    if (effort->ops->attempt(effort, &err)) {
        effort_end(effort, OUTCOME_DONE, NULL);
        return;
    }

    const struct error *failure = &effort->run->failure;
    set_progressing(effort, err.kind == ERROR_BUSY && !effort->awaits);
    if (effort->verdict) {
        effort_end(effort, effort->verdict, &err);
    } else if (err.kind == ERROR_CANCELLED ||
               (failure->kind && text_equal(err.message, failure->message))) {
        effort_end(effort, OUTCOME_BLOCKED, NULL);
    } else if (effort->awaits) {
        show_waiting(effort, &err);
        walker_park(&effort->run->walker, task, effort->awaits);
    } else if (err.kind == ERROR_BUSY || is_worth_another_try(effort, &err)) {
        show_waiting(effort, &err);
        pause_effort(effort);
    } else {
        effort_end(effort, OUTCOME_FAILED, &err);
    }
}

void effort_init(struct effort *effort, struct run *run, const struct effort_ops *ops,
                 const char *node, const char *api_version, const char *kind)
{
    effort->task.step = step;
    effort->ops = ops;
    effort->run = run;
    effort->change = json_pack("{s:s, s:s, s:s*, s:s, s:s, s:[], s:[]}", "node", node, "kind",
                               kind ? kind : "", "apiVersion", api_version, "action",
                               action_name(ACTION_NONE), "state", "blocked", "dependsOn", "fields");
    *APPEND(run->efforts, run->effort_count) = effort;
}

void effort_free(struct effort *effort)
{
    if (effort->ops && effort->ops->release)
        effort->ops->release(effort);
    json_decref(effort->change);
    free(effort->error);
    free(effort);
}

void effort_start(struct effort *effort)
{
    effort->outcome = OUTCOME_OPEN;
    effort_note(effort, "state", "blocked");
    set_progressing(effort, true);
    walker_schedule(&effort->run->walker, &effort->task, 0);
}

bool effort_await(struct effort *effort, bool (*is_free)(const struct task *))
{
    effort->awaits = is_free;
    return false;
}

bool effort_give_up(struct effort *effort, enum outcome verdict)
{
    effort->verdict = verdict;
    return false;
}

const char *effort_node(const struct effort *effort)
{
    return json_text_at(effort->change, "node");
}

void effort_note(struct effort *effort, const char *key, const char *text)
{
    bool is_prose = text_equal(key, "waitingFor") || text_equal(key, "detail");
    AUTO_FREE char *safe =
        text && *text ? conceal_in_text(text, is_prose ? effort->run->secrets : NULL) : NULL;
    json_put(effort->change, key, json_string(safe));
}

void effort_describe(struct effort *effort, enum action action, const char *reason,
                     const char *detail)
{
    effort->action = action;
    effort_note(effort, "action", action_name(action));
    effort_note(effort, "reason", reason);
    effort_note(effort, "detail", detail);
}

bool effort_review(struct effort *effort, const json_t *object, const json_t *old_object,
                   struct error *err)
{
    const struct run *run = effort->run;
    const struct reviewer *reviewer = run->engine->reviewer;
    if (!reviewer)
        return true;

    json_auto_t *change = json_copy(effort->change);
    json_auto_t *findings = json_array();
    json_put(change, "stack", json_string(run->session->name));
    reviewer->review(reviewer, change, object, old_object, findings);
    json_put(effort->change, "policy", json_array_size(findings) ? json_share(findings) : NULL);
    effort->is_hidden &= !json_array_size(findings);

    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        const char *result = json_text_at(finding, "result");
        /* Just before a write there is no later moment at which a pending rule could be judged. */
        if (text_equal(result, "deny") || (text_equal(result, "pending") && !run->is_plan))
            return error_set(err, ERROR_REFUSED, "policy %s denies this %s: %s",
                             json_text_at(finding, "policy"), action_name(effort->action),
                             json_text_at(finding, "message"));
    }
    return true;
}

bool effort_before_write(struct effort *effort, struct error *err)
{
    if (!run_before_write(effort->run, err))
        return false;
    if (!text_equal(json_text_at(effort->change, "state"), "working")) {
        effort_note(effort, "state", "working");
        effort_note(effort, "waitingFor", NULL);
        tell_observer(effort);
    }
    return true;
}
