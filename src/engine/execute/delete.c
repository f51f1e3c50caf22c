/* Carrying a fate out: the writes that retain or delete an object, each in its turn. */
#include "base/slot.h"
#include "engine/execute/removal.h"
#include "resource/marks.h"

static void forget(struct disposal *disposal)
{
    ledger_set_status(&disposal->effort.run->ledger, disposal->record, RECORD_GONE);
}

static void record_as_released(struct disposal *disposal)
{
    slot_copy_text(&disposal->record->former_holder, NULL);
    ledger_set_status(&disposal->effort.run->ledger, disposal->record, RECORD_RELEASED);
}

/* The holder is read afresh before each write. Gives NULL if nothing is left to do. */
static bool read_own(struct disposal *disposal, struct object **ret, struct error *err)
{
    struct run *run = disposal->effort.run;
    if (!target_read(run, &disposal->target.call, disposal->record, ret, err))
        return false;
    if (!*ret) {
        forget(disposal);
    } else if (target_is_foreign(run, disposal->target.call.kind, disposal->record, *ret)) {
        disposal_release(disposal);
        record_as_released(disposal);
        object_free(TAKE(*ret));
    } else {
        disposal->record->was_seen = true;
        slot_share(&disposal->view, (*ret)->view);
    }
    return true;
}

static bool retain(struct disposal *disposal, struct error *err)
{
    struct run *run = disposal->effort.run;
    struct record *record = disposal->record;
    CLEANUP(object_free_at) struct object *object = NULL;
    if (!read_own(disposal, &object, err))
        return false;
    if (!object)
        return true;

    json_auto_t *marks =
        record_marks(record, run->session->name, ledger_holder(&run->ledger), true);
    if (!record->read_only && !json_same(marks, object->marks) &&
        (!disposal_review(disposal, err) || !effort_before_write(&disposal->effort, err) ||
         !target_mark(run, &disposal->target.call, object, marks, err)))
        return false;
    slot_copy_text(&record->why, json_text_at(disposal->effort.change, "detail"));
    record->since = run_now(run);
    record->is_deleting = false;
    ledger_set_status(&run->ledger, record, RECORD_RETAINED);
    return true;
}

/* Empties the fields that name other objects in a cycle, or none of them could go first. */
static bool strip(struct disposal *disposal, struct error *err)
{
    struct run *run = disposal->effort.run;
    const struct call *call = &disposal->target.call;
    CLEANUP(object_free_at) struct object *object = NULL;
    if (!read_own(disposal, &object, err))
        return false;

    json_auto_t *fields = object ? json_deep_copy(object->fields) : NULL;
    json_auto_t *paths = json_array();
    for (size_t i = 0; object && i < call->kind->field_count; i++) {
        const char *path = call->kind->fields[i].path;
        if ((call->kind->fields[i].traits & FIELD_LATE) &&
            json_at(disposal->target.managed, path) && !json_is_blank(json_at(fields, path))) {
            json_put(fields, path, json_array());
            json_strings_add(paths, path);
        }
    }
    if (json_array_size(paths) && object->state != OBJECT_DELETING) {
        const struct update update = {object, fields, paths, object->marks};
        if (!disposal_review(disposal, err) || !effort_before_write(&disposal->effort, err) ||
            !UNLOCKED(&run->walker, call->driver->ops->update(call, &update, err)))
            return false;
    }
    disposal->must_strip = false;
    walker_stir(&run->walker);
    return true;
}

static bool is_going(const struct record *record)
{
    return record->disposal && record->disposal->effort.outcome == OUTCOME_OPEN &&
           !disposal_keeps(record->disposal);
}

/* The first record that it still has to wait for, or NULL. */
static const struct record *awaited(const struct disposal *disposal)
{
    for (size_t i = disposal->dependents.count; i-- > 0;)
        if (is_going(disposal->dependents.items[i]))
            return disposal->dependents.items[i];
    for (size_t i = 0; i < disposal->namers.count; i++)
        if (is_going(disposal->namers.items[i]) && disposal->namers.items[i]->disposal->must_strip)
            return disposal->namers.items[i];
    return NULL;
}

static bool is_unused(const struct task *task)
{
    return !awaited((const struct disposal *)task);
}

static bool check_none_remain(struct disposal *disposal, const struct record_list *users,
                              struct error *err)
{
    for (size_t i = 0; i < users->count; i++) {
        const struct record *user = users->items[i];
        if (user->status == RECORD_GONE || is_going(user))
            continue;
        error_format(err, ERROR_IN_USE, "%s still uses it", user->node);
        /* What was found released just now keeps its supports, which is for a new plan to show. */
        return effort_give_up(&disposal->effort,
                              user->status == RECORD_RELEASED ? OUTCOME_REPLAN : OUTCOME_BLOCKED);
    }
    return true;
}

static bool await_dependents(struct disposal *disposal, struct error *err)
{
    const struct record *dependent = awaited(disposal);
    if (dependent) {
        error_format(err, ERROR_BUSY, "waiting for %s to be deleted", dependent->node);
        return effort_await(&disposal->effort, is_unused);
    }
    return check_none_remain(disposal, &disposal->dependents, err) &&
           check_none_remain(disposal, &disposal->namers, err);
}

static bool send_destroy(struct disposal *disposal, const struct object *object, struct error *err)
{
    struct run *run = disposal->effort.run;
    struct record *record = disposal->record;
    const struct call *call = &disposal->target.call;
    const struct removal removal = {record->empty_on_delete, record->skip_final_snapshot,
                                    record->final_snapshot_name, record->token};
    if (!disposal_review(disposal, err))
        return false;

    record->is_deleting = true;
    ledger_touch(&run->ledger, record);
    if (effort_before_write(&disposal->effort, err) &&
        UNLOCKED(&run->walker, call->driver->ops->destroy(call, object, &removal, err))) {
        disposal->destroyed_at = run_now(run);
        return true;
    }
    record->is_deleting = err->kind == ERROR_UNCERTAIN || err->kind == ERROR_BUSY ||
                          err->kind == ERROR_ABSENT || disposal->destroyed_at;
    ledger_touch(&run->ledger, record);
    return false;
}

static bool leave_to_lapse(struct disposal *disposal, const struct error *err)
{
    if (err->kind != ERROR_ABSENT || !text_equal(err->code, REMOVAL_LAPSES))
        return false;
    run_warn(disposal->effort.run, disposal->record->node, "%s", err->message);
    forget(disposal);
    return true;
}

static bool destroy(struct disposal *disposal, struct error *err)
{
    const struct run *run = disposal->effort.run;
    for (;;) {
        CLEANUP(object_free_at) struct object *object = NULL;
        if (!read_own(disposal, &object, err))
            return false;
        if (!object)
            return true;
        bool was_just_sent = disposal->destroyed_at &&
                             run_now(run) < disposal->destroyed_at + run_visibility_ms(run);
        if (object->state == OBJECT_DELETING || was_just_sent)
            return error_set(err, ERROR_BUSY, "%s",
                             object->state == OBJECT_DELETING && object->reason
                                 ? object->reason
                                 : "it is being deleted");
        if (!send_destroy(disposal, object, err))
            return leave_to_lapse(disposal, err);
    }
}

static bool delete_in_turn(struct disposal *disposal, struct error *err)
{
    const struct record *record = disposal->record;
    /* One that has to go first comes here without having been assessed. */
    if (!disposal->target.call.kind &&
        !target_of_record(disposal->effort.run, record, &disposal->target, err))
        return false;
    if (record_is_intent(record) && !disposal_settle_intent(disposal, err))
        return false;
    if (record_is_held(record) && disposal->must_strip && !strip(disposal, err))
        return false;
    return !record_is_held(record) || (await_dependents(disposal, err) && destroy(disposal, err));
}

bool disposal_carry_out(struct disposal *disposal, struct error *err)
{
    switch (disposal->fate) {
    case FATE_RETAIN:
        return retain(disposal, err);
    case FATE_RELEASE:
        record_as_released(disposal);
        return true;
    case FATE_FORGET:
        /* It keeps its place in the order, for what it rested on must outlast its dependents. */
        if (awaited(disposal))
            return await_dependents(disposal, err);
        forget(disposal);
        return true;
    case FATE_DELETE:
        return delete_in_turn(disposal, err);
    default:
        return true;
    }
}
