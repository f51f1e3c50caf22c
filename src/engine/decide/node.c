#include "engine/decide/node.h"
#include "engine/decide/removal.h"

#include "base/text.h"
#include "resource/marks.h"

#include <stdarg.h>

static bool conclude(struct decision *ret, enum step_type step, enum action action,
                     enum reason reason)
{
    ret->step = step;
    ret->action = action;
    ret->reason = reason;
    return true;
}

PRINTF_LIKE(2, 3) static void explain(struct decision *decision, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *detail = text_vformat(format, arguments);
    va_end(arguments);
    text_copy_into(decision->detail, sizeof decision->detail, detail);
}

static struct advice advise(const struct facts *facts, enum consent consent)
{
    return consent_advice(consent, facts->consent_means, facts->node);
}

static bool decide_read_only(const struct facts *facts, struct decision *ret, struct error *err)
{
    if (facts->current->object || facts->candidate->object || facts->is_key_unknown)
        return conclude(ret, STEP_READ, ACTION_READ, REASON_READ_ONLY);
    error_format(err, ERROR_ABSENT, "there is no %s %s, and a read-only node creates none",
                 facts->kind->name, facts->sought);
    return error_hint(err, "check its name or adoption-fields");
}

/* Handover: the object is only ever read again. */
static bool decide_released(const struct facts *facts, struct decision *ret, struct error *err)
{
    const struct record *record = facts->current->record;
    if (!facts->current->object && !facts->candidate->object) {
        error_format(err, ERROR_REFUSED, "%s \"%s\" was released to another owner, and is now gone",
                     record->kind, record->id);
        return error_hint(err, "to make it again from here, run with %s",
                          advise(facts, CONSENT_TAKE_OVER).text);
    }
    explain(ret, "another owner has it now; it is only read, until %s",
            advise(facts, CONSENT_TAKE_OVER).text);
    bool is_news = !record || record->status != RECORD_RELEASED;
    return conclude(ret, STEP_FOLLOW, is_news ? ACTION_RELEASE : ACTION_READ, REASON_RELEASED);
}

static bool decide_in_place(const struct facts *facts, struct decision *ret)
{
    const struct current *current = facts->current;
    const struct comparison *comparison = &current->comparison;
    ret->comparison = comparison;

    if (comparison->count && facts->has_released && (facts->kind->traits & KIND_UNMARKABLE)) {
        explain(ret, "not written: it cannot be tagged, and another owner has part of this stack");
        return conclude(ret, STEP_READ, ACTION_READ, REASON_RELEASED);
    }
    if (!comparison->count && !current->has_wrong_marks)
        return conclude(ret, STEP_KEEP, ACTION_NONE, REASON_NONE);

    enum step_type step = current->has_wrong_marks ? STEP_MARK : STEP_UPDATE;
    if (!current->record->was_ready) {
        explain(ret, "an earlier run left it unfinished");
        return conclude(ret, step, ACTION_UPDATE, REASON_UNFINISHED);
    }
    if (!comparison_is_all_drift(comparison))
        return conclude(ret, step, ACTION_UPDATE, REASON_EDIT);
    explain(ret, "%s outside stackctl; will be put back",
            comparison->count ? "changed" : "its ownership tags were changed");
    return conclude(ret, step, ACTION_UPDATE, REASON_DRIFT);
}

static bool refuse_adoption(const struct facts *facts, struct error *err)
{
    const struct object *object = facts->candidate->object;
    const char *kind = facts->kind->name;
    const char *owner = object_mark(object, MARK_STACK);
    owner = owner ? owner : "(unnamed)";

    switch (facts->candidate->ownership) {
    case OWNERSHIP_UNMARKED:
        error_format(err, ERROR_REFUSED, "%s \"%s\" already exists and no stack owns it", kind,
                     object->id);
        break;
    case OWNERSHIP_HELD_BY_NAMESAKE:
        error_format(err, ERROR_REFUSED,
                     "%s \"%s\" is held by stack %s with other state (it was lost, or the stack "
                     "also runs elsewhere)",
                     kind, object->id, owner);
        break;
    case OWNERSHIP_HELD_BY_OTHER:
    case OWNERSHIP_RELEASED:
        error_format(err, ERROR_REFUSED, "%s \"%s\" belongs to stack %s", kind, object->id, owner);
        return error_hint(err, "choose another name, or take it from that stack with %s",
                          advise(facts, CONSENT_TAKE_OVER).text);
    default:
        error_format(err, ERROR_REFUSED, "%s \"%s\" already exists, retained by stack %s", kind,
                     object->id, owner);
    }
    return error_hint(err, "to take it over, run again with %s", advise(facts, CONSENT_ADOPT).text);
}

/* The adoption table. */
static bool check_adoption(const struct facts *facts, struct error *err)
{
    const struct candidate *candidate = facts->candidate;
    if (facts->takes_over)
        return true;
    if (facts->has_released) {
        error_format(err, ERROR_REFUSED,
                     "%s \"%s\" already exists, and a stack that has released objects to another "
                     "owner adopts nothing",
                     facts->kind->name, candidate->object->id);
        return error_hint(err, "to take it all the same, run with %s",
                          advise(facts, CONSENT_TAKE_OVER).text);
    }

    bool has_policy = facts->may_adopt || facts->lifecycle->adoption != ADOPTION_UNSET;
    switch (candidate->ownership) {
    case OWNERSHIP_OURS:
    case OWNERSHIP_INHERITED:
        return true;
    case OWNERSHIP_RETAINED_BY_NAMESAKE:
        return candidate->is_found_by_key || has_policy || refuse_adoption(facts, err);
    case OWNERSHIP_HELD_BY_OTHER:
    case OWNERSHIP_RELEASED:
        return refuse_adoption(facts, err);
    default:
        return has_policy || refuse_adoption(facts, err);
    }
}

static bool refuse_misfit(const struct facts *facts, const struct object *object,
                          const struct comparison *comparison, struct error *err)
{
    error_format(err, ERROR_REFUSED,
                 "%s \"%s\" has another %s, which cannot change in place, so adopting it would "
                 "replace it",
                 facts->kind->name, object->id, comparison_cause(comparison)->path);
    return error_hint(err, "make the manifest agree with it, or run with %s",
                      advise(facts, CONSENT_REPLACE).text);
}

static bool decide_claim(const struct facts *facts, struct decision *ret, struct error *err)
{
    const struct candidate *candidate = facts->candidate;
    ret->comparison = &candidate->comparison;
    if (candidate->ownership == OWNERSHIP_MOVED) {
        explain(ret, "was node %s; the object stays", candidate->record->node);
        return conclude(ret, STEP_CLAIM, ACTION_MOVE, REASON_MOVED);
    }
    if (candidate->ownership == OWNERSHIP_SUPERSEDED) {
        explain(ret, "its earlier object fits again, and becomes current");
        return conclude(ret, STEP_CLAIM, ACTION_UPDATE, REASON_REVERTED);
    }

    if (!facts->origin && !check_adoption(facts, err))
        return false;
    /* The stack that it leaves may protect it, or still use it. */
    if (candidate->comparison.replaces && facts->origin) {
        refuse_misfit(facts, candidate->object, &candidate->comparison, err);
        return error_hint(err, "first move it from stack %s as it is", facts->origin);
    }
    if (candidate->comparison.replaces && !facts->may_replace)
        return refuse_misfit(facts, candidate->object, &candidate->comparison, err);
    if (facts->origin) {
        explain(ret, "from stack %s; the object stays", facts->origin);
        return conclude(ret, STEP_CLAIM, ACTION_MOVE, REASON_MOVED);
    }
    explain(ret, "%s", ownership_describe(candidate->ownership));
    bool is_retained = candidate->ownership == OWNERSHIP_OURS ||
                       object_mark(candidate->object, MARK_RETAINED) != NULL;
    return conclude(ret, STEP_CLAIM, ACTION_ADOPT, is_retained ? REASON_RETAINED : REASON_EXISTS);
}

static bool decide_arrival(const struct facts *facts, struct decision *ret, struct error *err)
{
    if (facts->candidate->object)
        return decide_claim(facts, ret, err);

    if (facts->lifecycle->adoption == ADOPTION_ADOPT && !facts->is_key_unknown) {
        error_format(err, ERROR_REFUSED, "there is no %s %s to adopt", facts->kind->name,
                     facts->sought);
        return error_hint(err, "check its name or adoption-fields, or use adopt-or-create");
    }
    if (facts->has_released && (facts->kind->traits & KIND_UNMARKABLE)) {
        error_format(err, ERROR_REFUSED,
                     "a %s cannot be tagged, so a stack that has released objects creates none",
                     facts->kind->name);
        return error_hint(err, "apply where the stack is now held, or take it back with %s",
                          advise(facts, CONSENT_TAKE_OVER).text);
    }
    if (facts->is_untraceable)
        explain(ret, "it has no name or tags to be found by if the state is lost");
    return conclude(ret, STEP_CREATE, ACTION_CREATE, REASON_NEW);
}

static bool decide_vanished(const struct facts *facts, struct decision *ret, struct error *err)
{
    const struct current *current = facts->current;
    const struct record *record = current->record;
    if (facts->candidate->object)
        return decide_claim(facts, ret, err);

    bool lost_data =
        (current->kind->traits & KIND_HOLDS_DATA) && record->was_ready && !record->is_deleting;
    if (lost_data && !facts->may_replace) {
        error_format(err, ERROR_REFUSED, "%s \"%s\" has vanished, and a new one would be empty",
                     record->kind, record->id);
        return error_hint(err, "restore it, or accept an empty one with %s",
                          advise(facts, CONSENT_REPLACE).text);
    }
    if (!decide_arrival(facts, ret, err))
        return false;
    explain(ret, "%s is gone; will be made again", record->id);
    return conclude(ret, STEP_CREATE, ACTION_CREATE, REASON_VANISHED);
}

static bool check_replacement(const struct facts *facts, const char *cause, struct error *err)
{
    const struct current *current = facts->current;
    const struct record *record = current->record;
    if (facts->lifecycle->protect || facts->lifecycle->replace == REPLACE_NEVER) {
        const char *guard = facts->lifecycle->protect ? "protect" : "replace-policy";
        error_format(err, ERROR_REFUSED, "%s, and %s \"%s\" is protected from replacement", cause,
                     record->kind, record->id);
        return error_hint(err, "undo the change, or remove " ANNOTATION_PREFIX "%s", guard);
    }
    if (record->protect || record->never_replace) {
        error_format(err, ERROR_REFUSED, "%s, and %s \"%s\" is still protected from replacement",
                     cause, record->kind, record->id);
        return error_hint(
            err, "first apply the node without " ANNOTATION_PREFIX "%s, and without this change",
            record->protect ? "protect" : "replace-policy: never");
    }
    if (facts->may_replace)
        return true;
    if (!record->sent && !current->comparison.is_forced)
        return refuse_misfit(facts, current->object, &current->comparison, err);

    bool is_withdrawn = facts->candidate->object && !record->was_ready &&
                        facts->candidate->ownership == OWNERSHIP_SUPERSEDED;
    bool holds_data = (current->kind->traits & KIND_HOLDS_DATA) && !is_withdrawn;
    if (facts->is_in_the_way) {
        error_format(err, ERROR_REFUSED,
                     "%s, and %s \"%s\" would have to be deleted%s before the new one is made",
                     cause, record->kind, record->id, holds_data ? ", with its data," : "");
        return error_hint(err, "%sallow the replacement with %s",
                          facts->kind->name_path
                              ? "rename it, leave the name out so that one is generated, or "
                              : "",
                          advise(facts, CONSENT_REPLACE).text);
    }
    if (!holds_data && !record->was_refused_in_place)
        return true;
    error_format(err, ERROR_REFUSED, "%s, and replacing %s \"%s\" %s", cause, record->kind,
                 record->id, holds_data ? "leaves its data behind" : "was not planned");
    return error_hint(err, "undo the change, or run with %s", advise(facts, CONSENT_REPLACE).text);
}

static bool decide_replacement(const struct facts *facts, struct decision *ret, struct error *err)
{
    const struct current *current = facts->current;
    const struct difference *difference = comparison_cause(&current->comparison);
    enum reason reason = !difference                              ? REASON_ASKED
                         : text_equal(difference->path, "status") ? REASON_FAILED
                                                                  : REASON_EDIT;
    AUTO_FREE char *cause = reason == REASON_EDIT
                                ? text_format("%s cannot change in place", difference->path)
                            : reason == REASON_FAILED ? text_copy("it has failed")
                            : facts->is_rollback ? text_copy("it came with the failed revision")
                                                 : text_copy("a new one was asked for");
    if (!check_replacement(facts, cause, err) || !decide_arrival(facts, ret, err))
        return false;

    bool is_kept = current->record->retain || facts->lifecycle->retain ||
                   (facts->is_rollback && rollback_spares(current->record, current->kind->traits));
    /* Scripts for the first release, which had no `losesData`, read this from the detail. */
    bool loses_data = (current->kind->traits & KIND_HOLDS_DATA) && !is_kept;
    ret->is_old_first = facts->is_in_the_way;
    ret->comparison = &current->comparison;
    explain(ret, "%s; %s%s", cause,
            ret->is_old_first ? "old deleted first, then new"
            : is_kept         ? "new first, old retained"
                              : "new first, old deleted once ready",
            loses_data ? "; its data is lost" : "");
    return conclude(ret, ret->step, ACTION_REPLACE, reason);
}

/* Whether what was found has passed, or is passing, from this holder to another of its name. */
static bool is_handed_over(const struct facts *facts)
{
    const struct current *current = facts->current;
    if (facts->takes_over || facts->origin)
        return false;
    if (current->is_foreign)
        return true;
    if (!facts->candidate->object || current->object)
        return false;
    enum ownership ownership = facts->candidate->ownership;
    return ownership == OWNERSHIP_RELEASED ||
           (ownership == OWNERSHIP_HELD_BY_NAMESAKE && (current->record || facts->has_released));
}

bool decide(const struct facts *facts, struct decision *ret, struct error *err)
{
    const struct current *current = facts->current;
    *ret = (struct decision){0};

    if (facts->lifecycle->read_only)
        return decide_read_only(facts, ret, err);
    if (is_handed_over(facts))
        return decide_released(facts, ret, err);
    if (!current->record)
        return decide_arrival(facts, ret, err);
    if (!current->object)
        return decide_vanished(facts, ret, err);
    if (current->comparison.replaces)
        return decide_replacement(facts, ret, err);
    return decide_in_place(facts, ret);
}

void decide_drift(const struct current *current, struct decision *ret)
{
    *ret = (struct decision){0};
    if (current->record->status == RECORD_SUPERSEDED) {
        explain(ret, "the next apply removes it");
        conclude(ret, STEP_KEEP, ACTION_DELETE, REASON_SUPERSEDED);
    } else if (current->is_foreign) {
        explain(ret, "another owner has it now");
        conclude(ret, STEP_FOLLOW,
                 current->record->status == RECORD_RELEASED ? ACTION_READ : ACTION_RELEASE,
                 REASON_RELEASED);
    } else if (!current->object || current->object->state == OBJECT_DELETING) {
        explain(ret, "it is gone");
        conclude(ret, STEP_CREATE, ACTION_CREATE, REASON_VANISHED);
    } else if (!comparison_is_all_drift(&current->comparison) && current->record->pending) {
        explain(ret, "an earlier apply could not finish this update");
        conclude(ret, STEP_UPDATE, ACTION_UPDATE, REASON_UNFINISHED);
    } else if (current->comparison.count || current->has_wrong_marks) {
        explain(ret, "%s outside stackctl",
                current->comparison.count ? "changed" : "its ownership tags were changed");
        conclude(ret, STEP_UPDATE, ACTION_UPDATE, REASON_DRIFT);
    }
}
