#include "engine/decide/removal.h"

#include "base/text.h"
#include "resource/marks.h"

void removal_release(struct removal *removal)
{
    record_list_release(&removal->dependents);
    record_list_release(&removal->namers);
    free(removal->why);
}

bool removal_keeps(const struct removal *removal)
{
    return removal->action >= REMOVAL_RETAIN;
}

static void retain(struct removal *removal, enum reason reason, const char *why, const char *node)
{
    removal->action = REMOVAL_RETAIN;
    removal->reason = reason;
    removal->why = text_format("%s%s", why, node);
}

bool record_is_marked_retained(const struct record *record, const struct object *object)
{
    return object_mark(object, MARK_RETAINED) && !record->is_adopted_now &&
           text_equal(object_mark(object, MARK_TOKEN), record->token);
}

void decide_removal(struct removal *removal, const char *holder, const struct object *object,
                    bool is_asked_to_stay)
{
    const struct record *record = removal->record;
    bool can_be_kept = removal->can_be_kept = object && object->state != OBJECT_DELETING;
    if (!object ||
        (record->is_moving && record_is_foreign(record, holder, removal->kind_traits, object)))
        removal->action = REMOVAL_FORGET;
    else if (!record_is_held(record) || record->may_be_wanted)
        removal->action = REMOVAL_STAY;
    else if (can_be_kept && removal->destination)
        retain(removal, REASON_MOVED, "moves to stack ", removal->destination);
    else if (record_is_foreign(record, holder, removal->kind_traits, object))
        removal->action = REMOVAL_RELEASE;
    else if (can_be_kept && (record->retain || record->read_only))
        retain(removal, REASON_POLICY, record->retain ? "by its deletion policy" : "read-only", "");
    else if (can_be_kept && record_is_marked_retained(record, object))
        retain(removal, REASON_POLICY, "its ownership tags say that it is retained", "");
    else if (can_be_kept && is_asked_to_stay)
        retain(removal, REASON_ASKED, "as asked", "");
    else if (can_be_kept && record->read_by)
        retain(removal, REASON_NEEDED, "read by ", record->read_by);
    else
        removal->action = REMOVAL_DELETE;
}

void removal_keep_for(struct removal *removal, const char *why, const char *what)
{
    if (removal->action == REMOVAL_DELETE)
        retain(removal, REASON_NEEDED, why, what);
}

static bool is_kept(const struct record *record)
{
    if (record->removal && record->removal->action != REMOVAL_UNDECIDED && !record->may_be_wanted)
        return removal_keeps(record->removal);
    return record->status == RECORD_RETAINED || record->status == RECORD_RELEASED ||
           record->read_only;
}

bool record_stays_alone(const struct record *record)
{
    return record->retains_alone && record->status != RECORD_RELEASED && !record->read_only &&
           is_kept(record);
}

/* The other holder may be using what this stack still has, and would not be told of its loss. */
static void retain_after_handover(const struct record_list *leaving)
{
    for (size_t i = 0; i < leaving->count; i++) {
        struct removal *removal = leaving->items[i]->removal;
        if (removal->action == REMOVAL_DELETE && !removal->record->is_deleting &&
            (removal->kind_traits & (KIND_HOLDS_DATA | KIND_UNMARKABLE)))
            retain(removal, REASON_RELEASED, "another owner has part of this stack", "");
    }
}

static void retain_dependencies(const struct state *state)
{
    AUTO_RECORDS keepers = {0};
    for (size_t i = 0; i < state->records.count; i++)
        if (state->records.items[i]->status != RECORD_GONE && is_kept(state->records.items[i]))
            record_list_add(&keepers, state->records.items[i]);

    for (size_t next = 0; next < keepers.count; next++) {
        const struct record *keeper = keepers.items[next];
        for (size_t i = 0; i < record_dependency_count(keeper); i++) {
            struct record *needed = state_by_token(state, record_dependency(keeper, i));
            if (!needed || !needed->removal || needed->removal->action != REMOVAL_DELETE ||
                needed->removal->goes_first ||
                (record_stays_alone(keeper) && !(needed->removal->kind_traits & KIND_HOLDS_DATA)))
                continue;
            retain(needed->removal, REASON_NEEDED, "needed by ", keeper->node);
            record_list_add(&keepers, needed);
        }
    }
}

void decide_retention(const struct state *state, const struct record_list *leaving,
                      bool has_released)
{
    if (has_released)
        retain_after_handover(leaving);
    retain_dependencies(state);
}

bool removal_check(const struct removal *removal, struct error *err)
{
    const struct record *record = removal->record;
    if (!record->protect || removal->action != REMOVAL_DELETE)
        return true;
    error_format(err, ERROR_REFUSED, "%s \"%s\" is protected, so nothing is deleted", record->kind,
                 record->id ?: record->node);
    return error_hint(err,
                      "apply the node once without " ANNOTATION_PREFIX "protect, or retain it");
}

bool removal_needs_look_at(const struct state *state, const struct record *record)
{
    if (record->is_moving && record->status == RECORD_RETAINED)
        return true;
    for (size_t i = 0; record->status == RECORD_RETAINED && i < record_dependency_count(record);
         i++) {
        const struct record *needed = state_by_token(state, record_dependency(record, i));
        if (needed && needed->removal && record_is_held(needed))
            return true;
    }
    return false;
}

const char *rollback_spares(const struct record *record, unsigned kind_traits)
{
    if (!record->is_tentative)
        return "what the failed revision did not make";
    if (kind_traits & KIND_HOLDS_DATA)
        return "what may hold data";
    return record->protect ? "what is protected" : NULL;
}
