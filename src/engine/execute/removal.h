/* The effort that sees one record off: deletes its object, retains it, or just lets go of it. */
#pragma once
#include "engine/observe/target.h"
#include "engine/run/task.h"

enum fate {
    FATE_UNREAD, /* not known yet */
    FATE_DELETE,
    FATE_FORGET, /* the object is gone already */
    FATE_RETAIN,
    FATE_RELEASE,
    FATE_STAY, /* retained or released before, and only looked at */
};

struct disposal {
    struct effort effort;
    struct record *record;
    struct target target;
    enum fate fate;
    json_t *view; /* as last read */
    bool is_linking;
    struct record_list dependents; /* what rests on it and may not have gone yet */
    struct record_list namers;     /* what names it in a late field */
    bool must_strip;               /* its own late fields name something that is going too */
    int64_t destroyed_at;
};

/* Owned by the run. Its first attempt reads the object and settles on a fate, unless one is set;
 * an attempt with a fate carries that out. */
struct disposal *disposal_new(struct run *run, struct record *record);
/* Fills in `dependents`, `namers` and `must_strip` for every disposal among `records`. Unless it
 * `counts_survivors`, only records that have disposals too are taken in. */
void disposals_link(struct run *run, const struct record_list *records, bool counts_survivors);
void disposal_retain(struct disposal *disposal, const char *reason, const char *why);
void disposal_release(struct disposal *disposal);
bool disposal_review(struct disposal *disposal, struct error *err) MUST_CHECK;
/* Looks for what came of an intent. The fate is set unless there is an object. */
bool disposal_settle_intent(struct disposal *disposal, struct error *err) MUST_CHECK;
/* disposal_steps.c: an attempt of a disposal that has its fate. */
bool disposal_carry_out(struct disposal *disposal, struct error *err) MUST_CHECK;

/* Whether its fate leaves the object where it is. */
bool disposal_keeps(const struct disposal *disposal);
/* Whether the record's object is to stay although it is no longer the stack's to manage. */
bool record_is_kept(const struct record *record);
