#include "engine/execute/removal.h"

#include "base/slot.h"
#include "engine/decide/removal_order.h"
#include "engine/execute/executor.h"
#include "engine/execute/needs.h"
#include "engine/execute/operation.h"
#include "engine/plan/moves.h"
#include "resource/marks.h"

#include <stddef.h>

struct removal_task *removal_task_of(const struct record *record)
{
    return (struct removal_task *)((char *)record->removal -
                                   offsetof(struct removal_task, decided));
}

void removal_describe(struct removal_task *removal)
{
    struct task *task = &removal->task;
    const struct removal *decided = &removal->decided;
    task->change->rank = decided->rank;
    if (decided->action == REMOVAL_RETAIN)
        task_describe(task, ACTION_RETAIN, decided->reason, decided->why);
    else if (decided->action == REMOVAL_RELEASE)
        task_describe(task, ACTION_RELEASE, REASON_RELEASED,
                      "another owner has it now; it is left alone");
    else
        return;
    task->change->is_hidden = false;
    task->run->has_released |= decided->action == REMOVAL_RELEASE;
}

static void hide(struct task *task)
{
    task_describe(task, ACTION_NONE, REASON_NONE, NULL);
    task->change->is_hidden = true;
}

bool removal_settle(struct removal_task *removal, struct error *err)
{
    struct task *task = &removal->task;
    struct record *record = removal->decided.record;
    if (!operation_settle(task, record, err))
        return false;
    if (record->status == RECORD_GONE) {
        removal->decided.action = REMOVAL_FORGET;
        hide(task);
    } else if (!record_is_intent(record)) {
        slot_copy_text(&task->change->id, record->id);
        task_set_object(task, record);
    } else if (!task->run->is_dry) {
        return operation_await(record, err);
    } else {
        removal->decided.action = REMOVAL_DELETE;
        slot_copy_text(&task->change->detail, "if an interrupted run did create it");
    }
    return true;
}

static bool assess(struct removal_task *removal, struct error *err)
{
    struct run *run = removal->task.run;
    const struct record *record = removal->decided.record;
    if (!target_of_record(run, record, &removal->target, err) || !removal_settle(removal, err))
        return false;
    removal->decided.kind_traits = removal->target.call.kind->traits;
    if (removal->decided.action != REMOVAL_UNDECIDED)
        return true;
    if (removal->decided.kind_traits & KIND_IS_NEVER_DELETED) {
        removal->decided.action = REMOVAL_FORGET;
        hide(&removal->task);
        return true;
    }

    CLEANUP(object_free_at) struct object *object = NULL;
    AUTO_FREE char *label = text_format("leaving/%s", record->token);
    bool is_cached = !run->is_dry && !record->is_adopted_now &&
                     session_take_cached_read(run->session, label, run_now(run), &object);
    if (!is_cached && !target_read(run, &removal->target.call, record, &object, err))
        return false;
    if (run->is_dry && object)
        session_cache_read(run->session, label, object, run_now(run));
    slot_share(&removal->view, object ? object->view : NULL);
    removal->decided.destination =
        move_destination(run->options->moves, removal->task.change->object, run->session->name);
    decide_removal(&removal->decided, state_holder(&run->state), object,
                   run->options->retain_all || nodes_include(run->options->retain, record->node));
    const char *spared =
        run->options->is_rollback ? rollback_spares(record, removal->decided.kind_traits) : NULL;
    if (!spared && run->options->spares_data && (removal->decided.kind_traits & KIND_HOLDS_DATA))
        spared = "what may hold data";
    if (spared && removal->decided.can_be_kept)
        removal_keep_for(&removal->decided, "a rollback keeps ", spared);
    if (removal->decided.action == REMOVAL_DELETE &&
        !contents_read(run, &removal->target.call, record, object, &removal->contents, err)) {
        removal->decided.action = REMOVAL_UNDECIDED;
        return false;
    }
    if (removal->decided.action == REMOVAL_RELEASE)
        slot_copy_text(&removal->task.change->taken_by, object_mark(object, MARK_STACK));
    if (removal->decided.action == REMOVAL_STAY)
        hide(&removal->task);
    if (removal->decided.action == REMOVAL_STAY && record->is_moving)
        removal->task.change->reason = REASON_MOVED; /* so that the move can be finished */
    if (!object && record_is_held(record))
        slot_copy_text(&removal->task.change->detail, "already gone; only its record is left");
    removal_describe(removal);
    return true;
}

static bool attempt(struct task *task, struct error *err)
{
    struct removal_task *removal = (struct removal_task *)task;
    return removal->decided.action == REMOVAL_UNDECIDED ? assess(removal, err)
                                                        : removal_carry_out(removal, err);
}

static void finish(struct task *task)
{
    if (!task->is_preliminary && !task->run->is_dry)
        operation_finish(task, ((struct removal_task *)task)->decided.record);
}

static void release(struct task *task)
{
    struct removal_task *removal = (struct removal_task *)task;
    target_release(&removal->target);
    removal_release(&removal->decided);
    contents_release(&removal->contents);
    json_decref(removal->view);
}

struct removal_task *removal_task_new(struct run *run, struct record *record)
{
    static const struct task_ops ops = {attempt, finish, release};
    struct removal_task *removal = NEW(struct removal_task);
    struct task *task = &removal->task;
    task_init(task, run, &ops, record->node, record->api_version, record->kind);
    task_resume(task, record->token, NULL);
    task_set_object(task, record);
    slot_copy_text(&task->change->id, record->id);
    removal->decided.record = record;
    record->removal = &removal->decided;

    task->change->is_hidden = record->is_replaced_now || !record_is_held(record);
    if (record_is_held(record))
        task_describe(task, ACTION_DELETE,
                      record->status == RECORD_CURRENT      ? REASON_REMOVED
                      : record->status == RECORD_SUPERSEDED ? REASON_SUPERSEDED
                                                            : REASON_UNFINISHED,
                      NULL);
    return removal;
}

static bool assess_all(struct run *run, struct record_list *leaving)
{
    for (size_t i = 0; i < leaving->count; i++)
        removal_task_new(run, leaving->items[i]);
    /* An object that was retained earlier keeps its dependencies only for as long as it exists. */
    for (size_t i = 0; i < run->state.records.count; i++) {
        struct record *record = run->state.records.items[i];
        if (!record->removal && removal_needs_look_at(&run->state, record)) {
            removal_task_new(run, record);
            record_list_add(leaving, record);
        }
    }
    for (size_t i = 0; i < leaving->count; i++) {
        removal_task_of(leaving->items[i])->task.is_preliminary = !run->is_dry;
        task_start(&removal_task_of(leaving->items[i])->task);
    }
    scheduler_run(&run->scheduler);
    for (size_t i = 0; i < leaving->count; i++)
        if (removal_task_of(leaving->items[i])->task.state != TASK_DONE)
            return false;
    return true;
}

void remove_records(struct walk *walk, struct record_list *leaving, bool is_whole_stack)
{
    struct run *run = walk->run;
    if (!assess_all(run, leaving) || !keep_what_others_need(walk, leaving, is_whole_stack))
        return;
    decide_retention(&run->state, leaving, run->has_released);
    removals_link(&run->state, leaving, true);

    bool is_allowed = true;
    for (size_t i = 0; i < leaving->count; i++) {
        struct removal_task *removal = removal_task_of(leaving->items[i]);
        if (is_whole_stack && removal->decided.action == REMOVAL_STAY &&
            leaving->items[i]->status == RECORD_RELEASED)
            removal->decided.action = REMOVAL_RELEASE;
        removal_describe(removal);
        struct error err;
        if (!removal_check(&removal->decided, &err)) {
            task_end(&removal->task, TASK_FAILED, &err);
            is_allowed = false;
        }
    }
    if (is_allowed)
        walk->executor->remove(walk, leaving);
}
