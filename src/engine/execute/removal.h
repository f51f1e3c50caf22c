/* The task that sees one record off: deletes its object, retains it, or just lets go of it. */
#pragma once
#include "engine/observe/target.h"
#include "engine/run/task.h"

enum removal_action {
    REMOVAL_UNDECIDED, /* not known yet */
    REMOVAL_DELETE,
    REMOVAL_FORGET, /* the object is gone already */
    REMOVAL_RETAIN,
    REMOVAL_RELEASE,
    REMOVAL_STAY, /* retained or released before, and only looked at */
};

struct removal {
    struct task task;
    struct record *record;
    struct target target;
    enum removal_action action;
    json_t *view; /* as last read */
    bool is_linking;
    struct record_list dependents; /* what depends on it and may not have gone yet */
    struct record_list namers;     /* what names it in a late field */
    bool must_strip;               /* its own late fields name something that is going too */
    int64_t destroyed_at;
};

/* Owned by the run. Its first attempt reads the object and settles on a action, unless one is set;
 * an attempt with a action carries that out. */
struct removal *removal_new(struct run *run, struct record *record);
/* Fills in `dependents`, `namers` and `must_strip` for every removal among `records`. Unless it
 * `counts_survivors`, only records that have removals too are taken in. */
void removals_link(struct run *run, const struct record_list *records, bool counts_survivors);
void removal_retain(struct removal *removal, const char *reason, const char *why);
void removal_release(struct removal *removal);
bool removal_review(struct removal *removal, struct error *err) MUST_CHECK;
/* Looks for what came of an intent. The action is set unless there is an object. */
bool removal_settle_intent(struct removal *removal, struct error *err) MUST_CHECK;
/* delete.c: an attempt of a removal that has its action. */
bool removal_carry_out(struct removal *removal, struct error *err) MUST_CHECK;

/* Whether its action leaves the object where it is. */
bool removal_keeps(const struct removal *removal);
/* Whether the record's object is to stay although it is no longer the stack's to manage. */
bool record_is_kept(const struct record *record);
