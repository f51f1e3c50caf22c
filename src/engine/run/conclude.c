#include "engine/run/conclude.h"

#include "base/slot.h"
#include "engine/run/task.h"
#include "engine/state/conceal.h"

#include <string.h>

static bool has_task_in_state(const struct run *run, enum task_state state)
{
    for (size_t i = 0; i < run->task_count; i++)
        if (run->tasks[i]->state == state)
            return true;
    return false;
}

bool run_has_failures(const struct run *run)
{
    return run->scheduler.is_halted || has_task_in_state(run, TASK_FAILED) ||
           json_array_size(run->errors);
}

static void end_open_task(struct task *task, bool is_overdue, bool is_anothers_fault)
{
    struct error err = task->error ? *task->error : (struct error){0};
    if (!task->error || is_anothers_fault || (is_overdue && task->awaits)) {
        task_end(task, TASK_BLOCKED, task->error ? &err : NULL);
        return;
    }
    if (is_overdue) {
        error_format(&err, ERROR_TIMEOUT, "timed out: %s", err.message);
        if (task->run->options->consent_means == CONSENT_BY_FLAG)
            error_format_hint(&err, "run again to go on waiting, or allow more with --timeout");
    }
    task_end(task, TASK_FAILED, &err);
}

static enum run_state end_tasks(struct run *run, enum run_state success)
{
    bool is_halted = run->scheduler.is_halted;
    bool is_overdue = scheduler_is_overdue(&run->scheduler);
    bool is_unfinished = has_task_in_state(run, TASK_OPEN) || has_task_in_state(run, TASK_BLOCKED);
    bool has_failed = run_has_failures(run);
    if (!is_halted && scheduler_is_stopped(&run->scheduler) &&
        (is_unfinished || run->has_skipped_work))
        return RUN_INTERRUPTED;
    for (size_t i = 0; run->options->never_waits && !is_overdue && i < run->task_count; i++)
        run->report->is_waiting |= run->tasks[i]->state == TASK_OPEN && !run->tasks[i]->awaits;
    if (run->report->is_waiting)
        return has_failed                            ? RUN_FAILED
               : has_task_in_state(run, TASK_REPLAN) ? RUN_REPLAN
                                                     : RUN_WAITING;

    /* What is left waits for something that has failed, for each other, or has run out of time. */
    bool is_anothers_fault =
        is_halted || (!is_overdue && (has_failed || has_task_in_state(run, TASK_REPLAN)));
    for (size_t i = 0; i < run->task_count; i++)
        if (run->tasks[i]->state == TASK_OPEN)
            end_open_task(run->tasks[i], is_overdue, is_anothers_fault);

    if (run_has_failures(run))
        return RUN_FAILED;
    if (has_task_in_state(run, TASK_REPLAN))
        return RUN_REPLAN;
    if (!is_unfinished && !run->has_skipped_work)
        return success;

    struct error err;
    error_format(&err, is_overdue ? ERROR_TIMEOUT : ERROR_FAILED, "%s before everything was done",
                 is_overdue ? "timed out" : "stopped");
    error_format_hint(&err, "run again to go on");
    run_halt(run, &err);
    return RUN_FAILED;
}

json_t *run_obstacles(const struct run *run)
{
    json_t *obstacles = json_object();
    for (size_t i = 0; i < run->task_count; i++) {
        const struct task *task = run->tasks[i];
        if (task->state == TASK_DONE || !task->error)
            continue;
        AUTO_FREE char *why = conceal_in_text(task->error->message, run->secrets);
        json_object_set_new(obstacles, task->change->node,
                            json_pack("{s:s, s:s, s:s}", "kind", task->change->kind, "state",
                                      change_state_name(task->change->state), "why", why));
    }
    return obstacles;
}

static int by_rank_and_name(const void *left, const void *right)
{
    const struct change *first = (*(struct task *const *)left)->change;
    const struct change *second = (*(struct task *const *)right)->change;
    if (first->rank != second->rank)
        return first->rank < second->rank ? -1 : 1;
    return strcmp(first->node, second->node) ?: strcmp(first->id ?: "", second->id ?: "");
}

static void add_error(struct run *run, struct error err, const struct task *task)
{
    conceal_in_error(&err, run->secrets);
    if (task)
        error_place(&err, task->where);
    json_t *entry = error_to_json(&err);
    json_put(entry, "node", task ? json_string(task->change->node) : NULL);
    json_array_append_new(run->report->errors, entry);
}

void run_conclude(struct run *run, enum run_state success)
{
    struct report *report = run->report;
    retries_conclude(run);
    report->state = end_tasks(run, success);
    report->needs_plan = has_task_in_state(run, TASK_REPLAN) && !run_is_cut_short(run);
    if (run->failure.kind)
        add_error(run, run->failure, NULL);
    if (run->task_count)
        qsort(run->tasks, run->task_count, sizeof(struct task *), by_rank_and_name);
    for (size_t i = 0; i < run->task_count; i++) {
        const struct task *task = run->tasks[i];
        bool is_untouched = run->failure.kind && run->is_dry && task->state == TASK_BLOCKED;
        report->changes[i] = task->change;
        task->change->is_hidden =
            is_untouched || (task->change->is_hidden && task->state == TASK_DONE);
        if (task->state == TASK_FAILED)
            add_error(run, *task->error, task);
    }
    json_array_extend(report->errors, run->errors);
}
