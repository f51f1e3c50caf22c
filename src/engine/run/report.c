#include "engine/run/report.h"

#include "base/digest.h"
#include "base/placeholder.h"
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

bool report_has_failures(const struct run *run)
{
    return run->scheduler.is_halted || has_task_in_state(run, TASK_FAILED) ||
           json_array_size(run->errors);
}

static bool is_any_on_a_timer(const struct run *run)
{
    for (size_t i = 0; i < run->task_count; i++)
        if (run->tasks[i]->state == TASK_OPEN && !run->tasks[i]->awaits)
            return true;
    return false;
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
        error_format_hint(&err, "run again to go on waiting, or allow more with --timeout");
    }
    task_end(task, TASK_FAILED, &err);
}

const char *report_conclude(struct run *run, const char *success)
{
    bool is_halted = run->scheduler.is_halted;
    bool is_overdue = scheduler_is_overdue(&run->scheduler);
    bool is_unfinished = has_task_in_state(run, TASK_OPEN) || has_task_in_state(run, TASK_BLOCKED);
    bool has_failed = report_has_failures(run);
    if (!is_halted && scheduler_is_stopped(&run->scheduler) &&
        (is_unfinished || run->has_skipped_work))
        return "interrupted";
    if (run->options->never_waits && !is_overdue && is_any_on_a_timer(run))
        return has_failed ? "failed" : has_task_in_state(run, TASK_REPLAN) ? "replan" : "waiting";

    /* What is left waits for something that has failed, for each other, or has run out of time. */
    bool is_anothers_fault =
        is_halted || (!is_overdue && (has_failed || has_task_in_state(run, TASK_REPLAN)));
    for (size_t i = 0; i < run->task_count; i++)
        if (run->tasks[i]->state == TASK_OPEN)
            end_open_task(run->tasks[i], is_overdue, is_anothers_fault);

    if (report_has_failures(run))
        return "failed";
    if (has_task_in_state(run, TASK_REPLAN))
        return "replan";
    if (!is_unfinished && !run->has_skipped_work)
        return success;

    struct error err;
    error_format(&err, is_overdue ? ERROR_TIMEOUT : ERROR_FAILED, "%s before everything was done",
                 is_overdue ? "timed out" : "stopped");
    error_format_hint(&err, "run again to go on");
    run_halt(run, &err);
    return "failed";
}

json_t *report_obstacles(const struct run *run)
{
    json_t *obstacles = json_object();
    for (size_t i = 0; i < run->task_count; i++) {
        const struct task *task = run->tasks[i];
        if (task->state == TASK_DONE || !task->error)
            continue;
        AUTO_FREE char *why = conceal_in_text(task->error->message, run->secrets);
        json_object_set_new(obstacles, task_node(task),
                            json_pack("{s:O, s:O, s:s}", "kind", json_at(task->change, "kind"),
                                      "state", json_at(task->change, "state"), "why", why));
    }
    return obstacles;
}

static int by_rank_and_name(const void *left, const void *right)
{
    const struct task *first = *(struct task *const *)left;
    const struct task *second = *(struct task *const *)right;
    if (first->rank != second->rank)
        return first->rank < second->rank ? -1 : 1;
    int order = strcmp(task_node(first), task_node(second));
    const char *first_id = json_text_at(first->change, "id");
    const char *second_id = json_text_at(second->change, "id");
    return order ? order : strcmp(first_id ? first_id : "", second_id ? second_id : "");
}

static json_t *safe_error(const struct run *run, struct error err, const struct task *task)
{
    AUTO_FREE char *message = conceal_in_text(err.message, run->secrets);
    AUTO_FREE char *hint = conceal_in_text(err.hint, run->secrets);
    text_copy_into(err.message, sizeof err.message, message);
    text_copy_into(err.hint, sizeof err.hint, hint);
    if (task)
        error_place(&err, task->where);
    json_t *entry = error_to_json(&err);
    if (task)
        json_put(entry, "node", json_string(task_node(task)));
    return entry;
}

json_t *report_new(struct run *run, const char *state, const json_t *outputs)
{
    json_t *changes = json_array();
    json_t *errors = json_array();
    if (run->failure.kind)
        json_array_append_new(errors, safe_error(run, run->failure, NULL));
    if (run->task_count)
        qsort(run->tasks, run->task_count, sizeof(struct task *), by_rank_and_name);
    for (size_t i = 0; i < run->task_count; i++) {
        const struct task *task = run->tasks[i];
        bool is_untouched = run->failure.kind && run->is_plan && task->state == TASK_BLOCKED;
        if (!is_untouched && (!task->is_hidden || task->state != TASK_DONE))
            json_array_append(changes, task->change);
        if (task->state == TASK_FAILED)
            json_array_append_new(errors, safe_error(run, *task->error, task));
    }
    json_array_extend(errors, run->errors);

    static const char *const good_states[] = {"planned", "converged", "deleted", "inspected"};
    bool is_ok = false;
    for (size_t i = 0; i < COUNT_OF(good_states); i++)
        is_ok |= text_equal(state, good_states[i]);
    return json_pack("{s:s, s:b, s:s, s:o, s:O, s:o, s:o}", "name", run->session->name, "ok", is_ok,
                     "state", state, "errors", errors, "warnings", run->warnings, "outputs",
                     outputs ? placeholder_display(outputs) : json_object(), "changes", changes);
}

void report_seal(const struct run *run, json_t *plan, const json_t *wishes)
{
    static const char *const telling[] = {"node",  "kind",  "action", "id",
                                          "oldID", "order", "fields"};
    const json_t *changes = json_object_get(plan, "changes");
    json_auto_t *essence =
        json_pack("[s, O?, O?]", run->session->name,
                  json_at(run->session->entries, HEADER_ENTRY ".serial"), wishes);
    for (size_t i = 0; i < json_array_size(changes); i++)
        for (size_t j = 0; j < COUNT_OF(telling); j++) {
            json_t *value = json_object_get(json_array_get(changes, i), telling[j]);
            json_array_append(essence, value ? value : json_null());
        }
    AUTO_FREE char *text = json_canonical(essence);
    AUTO_FREE char *digest = digest_sha256_hex(text, strlen(text));
    json_put(plan, "digest", json_string(digest));
}
