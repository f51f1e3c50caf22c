#include "engine/observe/target.h"

#include "base/placeholder.h"
#include "base/slot.h"
#include "engine/state/conceal.h"
#include "resource/marks.h"

/* The service has given its id, so it exists. To give up on it would be to make a second. */
enum { UNSEEN_WINDOWS = 15 };

void warn_of_unreadable(struct run *run, const struct call *call, const struct object_list *found)
{
    if (found->unreadable)
        run_warn(run, NULL,
                 "a search passed over %zu of the %s objects, as their tags may not be read",
                 found->unreadable, call->kind->name);
}

bool target_find(struct run *run, const struct call *call, const struct query *query,
                 struct object_list *found, struct error *err)
{
    if (!UNLOCKED(&run->scheduler, call->driver->ops->find(call, query, found, err)))
        return false;
    warn_of_unreadable(run, call, found);
    return true;
}

bool target_of_record(struct run *run, const struct record *record, struct target *ret,
                      struct error *err)
{
    struct driver *driver = registry_driver(run->engine->registry, record->driver);
    if (!driver)
        return error_set(err, ERROR_REFUSED,
                         "its %s was made by the %s driver, which this run lacks", record->kind,
                         record->driver);

    slot_share(&ret->place, record->place);
    slot_take(&ret->managed, record->sent ? json_share(record->sent) : json_object());
    ret->call = (struct call){
        .driver = driver,
        .place = ret->place,
        .managed = ret->managed,
        .wanted = record->sent && !concealed_within(record->sent) ? ret->managed : NULL,
        .wants_fresh = !run->is_dry,
    };
    AUTO_FREE char *api_version = text_copy(record->api_version);
    return run_guard(run, driver, ret->place, err) &&
           UNLOCKED(&run->scheduler,
                    driver->ops->describe(driver, api_version, record->kind, &ret->call.kind, err));
}

void target_release(struct target *target)
{
    json_decref(target->place);
    json_decref(target->managed);
}

bool target_read(struct run *run, const struct call *call, const struct record *record,
                 struct object **ret, struct error *err)
{
    json_auto_t *identity = json_share(record->identity);
    struct object *object = NULL;
    /* Timed from before the read, whose answer may be as old as the request. */
    bool is_recent = run_is_recent(run, record->since, record->was_seen ? 1 : UNSEEN_WINDOWS);
    if (!UNLOCKED(&run->scheduler, call->driver->ops->read(call, identity, &object, err)))
        return false;

    bool has_lost_name =
        object && record_has_lost_name(record, run->session->name, call->kind, object);
    if (has_lost_name)
        object_free(TAKE(object));
    const struct operation *operation = &record->operation;
    bool is_in_progress = operation->handle && !operation->has_ended && record_is_held(record);
    bool may_lag = !record->was_seen || ((call->kind->traits & KIND_READS_LAG) &&
                                         !record->is_deleting && record_is_held(record));
    bool is_being_made = is_in_progress && operation->type == OPERATION_CREATE;
    if (!object && ((may_lag && is_recent) || is_being_made))
        return error_set(err, ERROR_BUSY, "%s is not visible yet", record->id);
    if (has_lost_name && run->is_dry && record->removal && record_is_held(record))
        run_warn(run, record->node,
                 "%s \"%s\" has none of this stack's ownership tags, and may have been made anew "
                 "by someone "
                 "else; it is left alone",
                 record->kind, record->id);
    /* An object's own state need not show that a request is in progress. */
    if (object && is_in_progress && object->state != OBJECT_DELETING) {
        object->state = operation->type == OPERATION_DELETE ? OBJECT_DELETING : OBJECT_PENDING;
        slot_copy_text(&object->reason, operation->waiting_for);
    }
    *ret = object;
    return true;
}

bool target_has_wrong_marks(const struct run *run, const struct current *current)
{
    if (current->object->goes_unmarked)
        return !json_is_blank(current->object->marks);
    json_auto_t *marks =
        record_marks(current->record, run->session->name, state_holder(&run->state), false);
    return !(current->kind->traits & KIND_UNMARKABLE) && !json_same(marks, current->object->marks);
}

bool target_compare(struct run *run, const struct call *call, const struct object *object,
                    const struct comparands *comparands, const json_t *last_sent,
                    struct comparison *ret, struct error *err)
{
    const struct driver_ops *ops = call->driver->ops;
    if (!ops->compare || unknown_within(comparands->wanted)) {
        comparison_make(comparands, ret);
        return true;
    }

    json_auto_t *sent = json_share(last_sent);
    json_auto_t *answer = NULL;
    if (!UNLOCKED(&run->scheduler,
                  ops->compare(call, object, comparands->wanted, sent, &answer, err)))
        return false;
    comparison_import(comparands, answer, ret);
    return true;
}

bool target_may_hide_marks(const struct kind *kind, const struct object *object)
{
    return (kind->traits & KIND_CREATE_MARKS) && (kind->traits & KIND_READS_LAG) &&
           json_is_blank(object->marks);
}

static bool came_of_intent(const struct run *run, const struct call *call,
                           const struct record *intent, const struct object *object)
{
    bool is_markable = !(call->kind->traits & KIND_UNMARKABLE);
    if (is_markable && object_mark(object, MARK_HOLDER))
        return text_equal(object_mark(object, MARK_TOKEN), intent->token);

    if (call->kind->traits & KIND_CREATE_MARKS)
        return false;
    /* The intent saw its name free, so an unmarked object there is its own. */
    const struct record *other = state_by_id(&run->state, call->kind, call->place, object->id);
    return intent->status == RECORD_CREATING &&
           !(other && json_same(other->identity, object->identity));
}

static bool look_for_intent(struct run *run, const struct call *call, const struct record *intent,
                            struct object_list *found, struct error *err)
{
    const struct driver_ops *ops = call->driver->ops;
    json_auto_t *key = json_share(intent->key);
    json_auto_t *identity = json_share(intent->identity);
    if (identity) {
        struct object *object = NULL;
        if (!UNLOCKED(&run->scheduler, ops->read(call, identity, &object, err)))
            return false;
        if (object)
            *APPEND(found->items, found->count) = object;
        return true;
    }
    json_auto_t *marks = key ? NULL : json_pack("{s:s}", MARK_TOKEN, intent->token);
    const struct query query = {.key = key, .marks = marks};
    return target_find(run, call, &query, found, err);
}

bool target_find_intent(struct run *run, const struct record *intent, struct object **ret,
                        struct error *err)
{
    AUTO_TARGET target = {0};
    AUTO_OBJECTS found = {0};
    if (!target_of_record(run, intent, &target, err))
        return false;
    target.call.wants_fresh = true;
    if (!look_for_intent(run, &target.call, intent, &found, err))
        return false;
    *ret = NULL;
    for (size_t i = 0; i < found.count && !*ret; i++)
        if (came_of_intent(run, &target.call, intent, found.items[i]))
            *ret = TAKE(found.items[i]);
    for (size_t i = 0; i < found.count && !*ret; i++)
        if (found.items[i]->state == OBJECT_PENDING &&
            target_may_hide_marks(target.call.kind, found.items[i]))
            return error_set(err, ERROR_BUSY, "%s may get its ownership tags once it is ready",
                             found.items[i]->id);
    return true;
}
