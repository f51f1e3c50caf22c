/* The one decision that plan and apply share: from what is wanted, recorded and observed to the
 * next step and its reasons. Pure. */
#pragma once
#include "engine/decide/comparison.h"
#include "resource/object.h"

/* A node's change is reported under the highest of the actions that it goes through. */
enum action {
    ACTION_NONE,
    ACTION_SKIP,
    ACTION_READ,
    ACTION_UPDATE,
    ACTION_MOVE,
    ACTION_ADOPT,
    ACTION_CREATE,
    ACTION_REPLACE,
    ACTION_RELEASE,
    ACTION_RETAIN,
    ACTION_DELETE,
};

enum step {
    STEP_KEEP,   /* it is as it should be */
    STEP_READ,   /* not ours to write: only show it to dependents */
    STEP_FOLLOW, /* the same, and record that another holder has it */
    STEP_CLAIM,  /* make the candidate this node's current object */
    STEP_CREATE,
    STEP_MARK,
    STEP_UPDATE,
};

/* Whose an object is, that is not the node's current one. */
enum ownership {
    OWNERSHIP_MOVED,      /* ours, under a node that no longer wants it */
    OWNERSHIP_SUPERSEDED, /* this node's own earlier object */
    OWNERSHIP_OURS,       /* retained by this holder, or marked as its own */
    OWNERSHIP_INHERITED,
    OWNERSHIP_RETAINED_BY_NAMESAKE, /* by another holder under this stack's name */
    OWNERSHIP_RETAINED_BY_OTHER,
    OWNERSHIP_UNMARKED,
    OWNERSHIP_HELD_BY_NAMESAKE,
    OWNERSHIP_HELD_BY_OTHER,
    OWNERSHIP_RELEASED, /* once ours */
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

struct facts {
    const char *node;
    const char *sought; /* what was looked for, as a message would put it after the kind */
    const struct kind *kind;
    const struct lifecycle *lifecycle;
    const struct current *current;
    const struct candidate *candidate;
    bool is_in_the_way; /* the held object cannot exist beside a new one */
    bool may_adopt;     /* --adopt */
    bool may_replace;   /* by flag or annotation, or in the run that began this replacement */
    bool takes_over;
    bool has_released;   /* the stack has, anything, and this node does not take over */
    bool is_key_unknown; /* so that nothing could be looked for */
};

struct decision {
    enum step step;
    enum action action;
    const char *reason;
    char detail[320];
    bool is_old_first;
    const struct comparison *comparison; /* borrowed from the facts; may be NULL */
};

/* False if a rule refuses; the error then names the way on. */
bool decide(const struct facts *facts, struct decision *ret, struct error *err) MUST_CHECK;

const char *action_name(enum action action);
bool step_writes(enum step step);
/* Whether the stack holds the object already, so that claiming it is no adoption. */
bool ownership_is_held(enum ownership ownership);
