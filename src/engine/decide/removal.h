/* What becomes of the objects that leave a stack: which are deleted, and which must stay. Pure. */
#pragma once
#include "engine/plan/change.h"
#include "engine/state/state.h"

enum removal_action {
    REMOVAL_UNDECIDED,
    REMOVAL_DELETE,
    REMOVAL_FORGET, /* the object is gone already */
    /* These leave the object where it is. */
    REMOVAL_RETAIN,
    REMOVAL_RELEASE,
    REMOVAL_STAY, /* retained or released before, and only looked at */
};

/* Its record points back at it. It owns `why` and its lists. */
struct removal {
    struct record *record;
    unsigned kind_traits;
    const char *destination; /* borrowed: the stack of this run that takes its object; or NULL */
    bool can_be_kept;        /* its object is there, and is not being deleted */
    enum removal_action action;
    enum reason reason; /* with `why`, for one that is retained */
    char *why;

    /* From removal_order.h. */
    struct record_list dependents; /* what depends on it and may not have gone yet */
    struct record_list namers;     /* what names it in a late field */
    bool must_strip;               /* its own late fields name something that is going too */
    bool is_linking;
    long rank;
    bool goes_first;
    const char *goes_before; /* borrowed: the node whose old object takes this one along */
};

void removal_release(struct removal *removal);

/* From the object alone, which is NULL if it is gone. `is_asked_to_stay` is by the run's options.
 */
void decide_removal(struct removal *removal, const char *holder, const struct object *object,
                    bool is_asked_to_stay);
/* Retains an object that was to be deleted. The two texts together say why. */
void removal_keep_for(struct removal *removal, const char *why, const char *what);
/* Then from the others: retains what a kept object depends on, and what another holder may use. */
void decide_retention(const struct state *state, const struct record_list *leaving,
                      bool has_released);
/* Refuses to delete what a policy of the record keeps. */
bool removal_check(const struct removal *removal, struct error *err) MUST_CHECK;

/* Whether it was marked so by a run whose own record of that is lost. */
bool record_is_marked_retained(const struct record *record, const struct object *object);
bool removal_keeps(const struct removal *removal);
/* Whether the record, retained earlier, depends on one that is leaving now, or may have been taken
 * by the stack that it was to move to. */
bool removal_needs_look_at(const struct state *state, const struct record *record);
/* Whether it is retained, and yet what it depends on may go. */
bool record_stays_alone(const struct record *record);
/* Why a rollback must not delete the object, as words to follow "keeps"; NULL if it may. */
const char *rollback_spares(const struct record *record, unsigned kind_traits);
