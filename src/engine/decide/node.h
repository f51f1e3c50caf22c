/* The one decision that plan and apply share: from what is wanted, recorded and observed to the
 * next step and its reasons. Pure. */
#pragma once
#include "engine/decide/compare.h"
#include "engine/decide/consent.h"
#include "engine/decide/ownership.h"
#include "engine/plan/change.h"

enum step_type {
    STEP_KEEP,   /* it is as it should be */
    STEP_READ,   /* not ours to write: only show it to dependents */
    STEP_FOLLOW, /* the same, and record that another holder has it */
    /* These write. */
    STEP_CLAIM, /* make the candidate this node's current object */
    STEP_CREATE,
    STEP_MARK,
    STEP_UPDATE,
};

/* What the node has. Everything is NULL if it has no record. */
struct current {
    struct record *record;
    const struct kind *kind;
    struct object *object; /* NULL if it has vanished */
    struct comparison comparison;
    bool is_going; /* it counts as vanished, but is still being deleted */
    bool is_foreign;
    bool has_wrong_marks;
};

/* What it could have instead. `object` is NULL if nothing was found. */
struct candidate {
    struct object *object;
    struct record *record; /* if we have one of it */
    struct comparison comparison;
    enum ownership ownership;
    bool is_found_by_key;
};

/* What one look at a node has shown. It owns its objects and comparisons. */
struct observed {
    struct current current;
    struct candidate candidate;
    struct record *intent;        /* one whose object could yet appear */
    struct object_list older;     /* earlier generations that a lost state left behind */
    struct record_list obstacles; /* leftovers that a new object cannot exist beside */
    bool is_in_the_way;           /* nor can it exist beside the current one */
    bool is_key_unknown;          /* so that nothing could be looked for */
    bool is_cached;               /* the current object is as the plan saw it, not freshly read */
};

struct facts {
    const char *node;
    const char *sought; /* what was looked for, as a message would put it after the kind */
    const struct kind *kind;
    const struct lifecycle *lifecycle;
    const struct current *current;
    const struct candidate *candidate;
    const char *origin; /* the stack of this run that gives the candidate up; or NULL */
    bool is_in_the_way;
    bool is_key_unknown;
    bool is_untraceable; /* no search could find an object of this node */
    enum consent_means consent_means;
    bool may_adopt;   /* --adopt */
    bool may_replace; /* by flag or annotation, or in the run that began this replacement */
    bool is_rollback;
    bool takes_over;
    bool has_released; /* the stack has, anything, and this node does not take over */
};

struct decision {
    enum step_type step;
    enum action action;
    enum reason reason;
    char detail[320];
    bool is_old_first;
    const struct comparison *comparison; /* borrowed from the facts; may be NULL */
};

/* False if a rule refuses; the error then names the way on. */
bool decide(const struct facts *facts, struct decision *ret, struct error *err) MUST_CHECK;
/* For `status` and `drift`, which have no manifest: what would put the object back as it was. */
void decide_drift(const struct current *current, struct decision *ret);
