/* Carrying a action out: the writes that retain or delete an object, each in its turn. */
#include "base/slot.h"
#include "engine/execute/removal.h"
#include "resource/marks.h"

static void forget(struct removal *removal)
{
    state_set_status(&removal->task.run->state, removal->record, RECORD_GONE);
}

static void record_as_released(struct removal *removal)
{
    slot_copy_text(&removal->record->former_holder, NULL);
    state_set_status(&removal->task.run->state, removal->record, RECORD_RELEASED);
}

/* The holder is read afresh before each write. Gives NULL if nothing is left to do. */
static bool read_own(struct removal *removal, struct object **ret, struct error *err)
{
    struct run *run = removal->task.run;
    if (!target_read(run, &removal->target.call, removal->record, ret, err))
        return false;
    if (!*ret) {
        forget(removal);
    } else if (target_is_foreign(run, removal->target.call.kind, removal->record, *ret)) {
        removal_release(removal);
        record_as_released(removal);
        object_free(TAKE(*ret));
    } else {
        removal->record->was_seen = true;
        slot_share(&removal->view, (*ret)->view);
    }
    return true;
}

static bool retain(struct removal *removal, struct error *err)
{
    struct run *run = removal->task.run;
    struct record *record = removal->record;
    CLEANUP(object_free_at) struct object *object = NULL;
    if (!read_own(removal, &object, err))
        return false;
    if (!object)
        return true;

    json_auto_t *marks = record_marks(record, run->session->name, state_holder(&run->state), true);
    if (!record->read_only && !json_same(marks, object->marks) &&
        (!removal_review(removal, err) || !task_before_write(&removal->task, err) ||
         !target_mark(run, &removal->target.call, object, marks, err)))
        return false;
    slot_copy_text(&record->why, json_text_at(removal->task.change, "detail"));
    record->since = run_now(run);
    record->is_deleting = false;
    state_set_status(&run->state, record, RECORD_RETAINED);
    return true;
}

/* Empties the fields that name other objects in a cycle, or none of them could go first. */
static bool strip(struct removal *removal, struct error *err)
{
    struct run *run = removal->task.run;
    const struct call *call = &removal->target.call;
    CLEANUP(object_free_at) struct object *object = NULL;
    if (!read_own(removal, &object, err))
        return false;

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
        if (!removal_review(removal, err) || !task_before_write(&removal->task, err) ||
            !UNLOCKED(&run->scheduler, call->driver->ops->update(call, &update, err)))
            return false;
    }
    removal->must_strip = false;
    scheduler_stir(&run->scheduler);
    return true;
}

static bool is_going(const struct record *record)
{
    return record->removal && record->removal->task.state == TASK_OPEN &&
           !removal_keeps(record->removal);
}

/* The first record that it still has to wait for, or NULL. */
static const struct record *awaited(const struct removal *removal)
{
    for (size_t i = removal->dependents.count; i-- > 0;)
        if (is_going(removal->dependents.items[i]))
            return removal->dependents.items[i];
    for (size_t i = 0; i < removal->namers.count; i++)
        if (is_going(removal->namers.items[i]) && removal->namers.items[i]->removal->must_strip)
            return removal->namers.items[i];
    return NULL;
}

static bool is_unused(const struct runnable *runnable)
{
    return !awaited((const struct removal *)runnable);
}

static bool check_none_remain(struct removal *removal, const struct record_list *users,
                              struct error *err)
{
    for (size_t i = 0; i < users->count; i++) {
        const struct record *user = users->items[i];
        if (user->status == RECORD_GONE || is_going(user))
            continue;
        error_format(err, ERROR_IN_USE, "%s still uses it", user->node);
        /* What was found released just now keeps its supports, which is for a new plan to show. */
        return task_give_up(&removal->task,
                            user->status == RECORD_RELEASED ? TASK_REPLAN : TASK_BLOCKED);
    }
    return true;
}

static bool await_dependents(struct removal *removal, struct error *err)
{
    const struct record *dependent = awaited(removal);
    if (dependent) {
        error_format(err, ERROR_BUSY, "waiting for %s to be deleted", dependent->node);
        return task_await(&removal->task, is_unused);
    }
    return check_none_remain(removal, &removal->dependents, err) &&
           check_none_remain(removal, &removal->namers, err);
}

static bool send_destroy(struct removal *removal, const struct object *object, struct error *err)
{
    struct run *run = removal->task.run;
    struct record *record = removal->record;
    const struct call *call = &removal->target.call;
    json_auto_t *options = json_share(record->delete_options);
    const struct deletion deletion = {options, record->token};
    if (!removal_review(removal, err))
        return false;

    record->is_deleting = true;
    state_touch(&run->state, record);
    if (task_before_write(&removal->task, err) &&
        UNLOCKED(&run->scheduler, call->driver->ops->destroy(call, object, &deletion, err))) {
        removal->destroyed_at = run_now(run);
        return true;
    }
    record->is_deleting = err->kind == ERROR_UNCERTAIN || err->kind == ERROR_BUSY ||
                          err->kind == ERROR_ABSENT || removal->destroyed_at;
    state_touch(&run->state, record);
    return false;
}

static bool leave_to_lapse(struct removal *removal, const struct error *err)
{
    if (err->kind != ERROR_ABSENT || !text_equal(err->code, DELETION_LAPSES))
        return false;
    run_warn(removal->task.run, removal->record->node, "%s", err->message);
    forget(removal);
    return true;
}

static bool destroy(struct removal *removal, struct error *err)
{
    const struct run *run = removal->task.run;
    for (;;) {
        CLEANUP(object_free_at) struct object *object = NULL;
        if (!read_own(removal, &object, err))
            return false;
        if (!object)
            return true;
        bool was_just_sent =
            removal->destroyed_at && run_now(run) < removal->destroyed_at + run_visibility_ms(run);
        if (object->state == OBJECT_DELETING || was_just_sent)
            return error_set(err, ERROR_BUSY, "%s",
                             object->state == OBJECT_DELETING && object->reason
                                 ? object->reason
                                 : "it is being deleted");
        if (!send_destroy(removal, object, err))
            return leave_to_lapse(removal, err);
    }
}

static bool delete_in_turn(struct removal *removal, struct error *err)
{
    const struct record *record = removal->record;
    /* One that has to go first comes here without having been assessed. */
    if (!removal->target.call.kind &&
        !target_of_record(removal->task.run, record, &removal->target, err))
        return false;
    if (record_is_intent(record) && !removal_settle_intent(removal, err))
        return false;
    if (record_is_held(record) && removal->must_strip && !strip(removal, err))
        return false;
    return !record_is_held(record) || (await_dependents(removal, err) && destroy(removal, err));
}

bool removal_carry_out(struct removal *removal, struct error *err)
{
    switch (removal->action) {
    case REMOVAL_RETAIN:
        return retain(removal, err);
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
