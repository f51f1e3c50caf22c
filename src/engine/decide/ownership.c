#include "engine/decide/ownership.h"

#include "base/text.h"
#include "resource/kind.h"
#include "resource/marks.h"

static enum ownership ownership_by_marks(const struct owner *owner, unsigned kind_traits,
                                         const struct object *object)
{
    const char *holder = object_mark(object, MARK_HOLDER);
    if (!holder)
        return object->is_inherited ? OWNERSHIP_INHERITED : OWNERSHIP_UNMARKED;
    bool is_retained = object_mark(object, MARK_RETAINED) != NULL;
    /* Borrowed marks do not make ours what somebody else put under our object. */
    if (text_equal(holder, owner->holder))
        return (kind_traits & KIND_UNMARKABLE) && !is_retained ? OWNERSHIP_UNMARKED
                                                               : OWNERSHIP_OURS;
    AUTO_FREE char *stack = mark_value(owner->stack);
    if (text_equal(object_mark(object, MARK_STACK), stack))
        return is_retained ? OWNERSHIP_RETAINED_BY_NAMESAKE : OWNERSHIP_HELD_BY_NAMESAKE;
    return is_retained ? OWNERSHIP_RETAINED_BY_OTHER : OWNERSHIP_HELD_BY_OTHER;
}

enum ownership ownership_of(const struct owner *owner, unsigned kind_traits,
                            const struct record *record, const struct object *object)
{
    if (!record)
        return ownership_by_marks(owner, kind_traits, object);
    if (record_is_foreign(record, owner->holder, kind_traits, object))
        return record->status == RECORD_RETAINED ? ownership_by_marks(owner, kind_traits, object)
                                                 : OWNERSHIP_RELEASED;
    if (!record_is_held(record))
        return OWNERSHIP_OURS;
    return text_equal(record->node, owner->node) ? OWNERSHIP_SUPERSEDED : OWNERSHIP_MOVED;
}

bool ownership_is_held(enum ownership ownership)
{
    return ownership == OWNERSHIP_MOVED || ownership == OWNERSHIP_SUPERSEDED;
}

const char *ownership_describe(enum ownership ownership)
{
    switch (ownership) {
    case OWNERSHIP_OURS:
    case OWNERSHIP_RETAINED_BY_NAMESAKE:
        return "retained earlier by this stack";
    case OWNERSHIP_INHERITED:
        return "made for this stack by the tool that ran it before";
    case OWNERSHIP_RETAINED_BY_OTHER:
        return "retained earlier by another stack";
    case OWNERSHIP_UNMARKED:
        return "exists already, and no stack owns it";
    case OWNERSHIP_HELD_BY_NAMESAKE:
        return "held under this stack's name with other state";
    default:
        return "taken over from another owner";
    }
}
