/* Carrying a removal out: the writes that retain or delete an object, each in its turn. */
#include "base/slot.h"
#include "engine/execute/gate.h"
#include "engine/execute/operation.h"
#include "engine/state/edit.h"
#include "resource/marks.h"

static void forget(struct removal_task *removal)
{
    state_set_status(&removal->task.run->state, removal->decided.record, RECORD_GONE);
}

static void record_as_released(struct removal_task *removal)
{
    slot_copy_text(&removal->decided.record->former_holder, NULL);
    state_set_status(&removal->task.run->state, removal->decided.record, RECORD_RELEASED);
}

/* A move to another stack is no handover, which would change the rules for the rest of this one. */
static void give_up(struct removal_task *removal)
{
    if (removal->decided.destination) {
        forget(removal);
        return;
    }
    removal->decided.action = REMOVAL_RELEASE;
    removal_describe(removal);
    record_as_released(removal);
}

/* The holder is read afresh before each write. Gives NULL if nothing is left to do. */
static bool read_own(struct removal_task *removal, struct object **ret, struct error *err)
{
    struct run *run = removal->task.run;
    removal->target.call.follows_delete =
        removal->decided.record->is_deleting && removal->task.change->has_written;
    if (!target_read(run, &removal->target.call, removal->decided.record, ret, err))
        return false;
    if (!*ret) {
        forget(removal);
    } else if (record_is_foreign(removal->decided.record, state_holder(&run->state),
                                 removal->target.call.kind->traits, *ret)) {
        give_up(removal);
        object_free(TAKE(*ret));
    } else {
        removal->decided.record->was_seen = true;
        slot_share(&removal->view, (*ret)->view);
    }
    return true;
}

static bool retain(struct removal_task *removal, struct error *err)
{
    struct run *run = removal->task.run;
    struct record *record = removal->decided.record;
    CLEANUP(object_free_at) struct object *object = NULL;
    if (!read_own(removal, &object, err))
        return false;
    if (!object)
        return true;
    if (record->operation.handle)
        return operation_await(record, err);

    json_auto_t *marks = record_marks(record, run->session->name, state_holder(&run->state), true);
    if (!record->read_only && !json_same(marks, object->marks) &&
        (!gate_check_removal(removal, err) ||
         !operation_mark(&removal->task, record, &removal->target.call, object, marks, err)))
        return false;
    if (record->operation.handle)
        return operation_await(record, err);
    slot_copy_text(&record->why, removal->decided.why);
    record->since = run_now(run);
    record->is_deleting = false;
    record->is_moving = removal->decided.destination;
    state_set_status(&run->state, record, RECORD_RETAINED);
    return true;
}

/* Empties the fields that name other objects in a cycle, or none of them could go first. */
static bool strip(struct removal_task *removal, struct error *err)
{
    struct run *run = removal->task.run;
    struct record *record = removal->decided.record;
    const struct call *call = &removal->target.call;
    CLEANUP(object_free_at) struct object *object = NULL;
    if (!read_own(removal, &object, err))
        return false;
    if (object && record->operation.handle)
        return operation_await(record, err);

    json_auto_t *fields = object ? json_deep_copy(object->fields) : NULL;
    json_auto_t *paths = json_array();
    for (size_t i = 0; object && i < call->kind->field_count; i++) {
        const char *path = call->kind->fields[i].path;
        if ((call->kind->fields[i].traits & FIELD_LATE) && json_at(removal->target.managed, path) &&
            !json_is_blank(json_at(fields, path))) {
            json_put(fields, path, json_array());
            json_strings_add(paths, path);
        }
    }
    if (json_array_size(paths) && object->state != OBJECT_DELETING) {
        const struct update update = {object, fields, paths, object->marks};
        AUTO_RECEIPT receipt = {0};
        if (!gate_check_removal(removal, err) || !gate_open(&removal->task, err) ||
            !operation_sent(
                &removal->task, record, OPERATION_UPDATE, &receipt,
                UNLOCKED(&run->scheduler, call->driver->ops->update(call, &update, &receipt, err)),
                err))
            return false;
        if (record->operation.handle)
            return operation_await(record, err);
    }
    removal->decided.must_strip = false;
    scheduler_stir(&run->scheduler);
    return true;
}

static bool is_going(const struct record *record)
{
    return record->removal && removal_task_of(record)->task.state == TASK_OPEN &&
           !removal_keeps(record->removal);
}

/* The first record that it still has to wait for, or NULL. */
static const struct record *awaited(const struct removal_task *removal)
{
    for (size_t i = removal->decided.dependents.count; i-- > 0;)
        if (is_going(removal->decided.dependents.items[i]))
            return removal->decided.dependents.items[i];
    for (size_t i = 0; i < removal->decided.namers.count; i++)
        if (is_going(removal->decided.namers.items[i]) &&
            removal->decided.namers.items[i]->removal->must_strip)
            return removal->decided.namers.items[i];
    return NULL;
}

static bool is_unused(const struct runnable *runnable)
{
    return !awaited((const struct removal_task *)runnable);
}

static bool check_none_remain(struct removal_task *removal, const struct record_list *users,
                              struct error *err)
{
    for (size_t i = 0; i < users->count; i++) {
        const struct record *user = users->items[i];
        if (user->status == RECORD_GONE || is_going(user) || record_stays_alone(user))
            continue;
        error_format(err, ERROR_IN_USE, "%s still uses it", user->node);
        /* What was found released just now keeps what it uses, which a new plan has to show. */
        return task_give_up(&removal->task,
                            user->status == RECORD_RELEASED ? TASK_REPLAN : TASK_BLOCKED);
    }
    return true;
}

static bool await_dependents(struct removal_task *removal, struct error *err)
{
    const struct record *dependent = awaited(removal);
    if (dependent) {
        error_format(err, ERROR_BUSY, "waiting for %s to be deleted", dependent->node);
        return task_await(&removal->task, is_unused);
    }
    return check_none_remain(removal, &removal->decided.dependents, err) &&
           check_none_remain(removal, &removal->decided.namers, err);
}

static bool leave_to_lapse(struct removal_task *removal, const struct error *err)
{
    if (err->kind != ERROR_ABSENT || !text_equal(err->code, DELETION_LAPSES))
        return false;
    run_warn(removal->task.run, removal->decided.record->node, "%s", err->message);
    forget(removal);
    return true;
}

static bool destroy(struct removal_task *removal, struct error *err)
{
    const struct operation *operation = &removal->decided.record->operation;
    for (;;) {
        CLEANUP(object_free_at) struct object *object = NULL;
        if (!read_own(removal, &object, err))
            return false;
        if (!object)
            return true;
        bool was_just_sent = operation->type == OPERATION_DELETE &&
                             run_is_recent(removal->task.run, operation->sent_at, 1);
        if (object->state == OBJECT_DELETING || was_just_sent)
            return error_set(err, ERROR_BUSY, "%s",
                             object->state == OBJECT_DELETING && object->reason
                                 ? object->reason
                                 : "it is being deleted");
        if (!gate_delete(removal, object, err))
            return leave_to_lapse(removal, err);
    }
}

static bool delete_in_turn(struct removal_task *removal, struct error *err)
{
    const struct record *record = removal->decided.record;
    /* One that has to go first comes here without having been assessed. */
    if (!removal->target.call.kind &&
        !target_of_record(removal->task.run, record, &removal->target, err))
        return false;
    removal->task.is_let_go_late = removal->target.call.kind->traits & KIND_IS_LET_GO_LATE;
    if (!removal_settle(removal, err))
        return false;
    if (record_is_held(record) && removal->decided.must_strip && !strip(removal, err))
        return false;
    return !record_is_held(record) || (await_dependents(removal, err) && destroy(removal, err));
}

bool removal_carry_out(struct removal_task *removal, struct error *err)
{
    switch (removal->decided.action) {
    case REMOVAL_RETAIN:
        return removal_settle(removal, err) && retain(removal, err);
    case REMOVAL_RELEASE:
        record_as_released(removal);
        return true;
    case REMOVAL_FORGET:
        /* It keeps its place in the order, for what it depended on must outlast its dependents. */
        if (awaited(removal))
            return await_dependents(removal, err);
        forget(removal);
        return true;
    case REMOVAL_DELETE:
        return delete_in_turn(removal, err);
    default:
        return true;
    }
}
