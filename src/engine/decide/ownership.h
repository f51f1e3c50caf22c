/* Whose an object is, and whether a node may take it. Pure. */
#pragma once
#include "engine/state/record.h"

/* Of an object that is not the node's current one. */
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

/* Who is asking. */
struct owner {
    const char *stack;
    const char *holder;
    const char *node;
};

/* `record` is the one that the stack has of this very object, or NULL. */
enum ownership ownership_of(const struct owner *owner, unsigned kind_traits,
                            const struct record *record, const struct object *object);
/* Whether the stack holds the object already, so that claiming it is no adoption. */
bool ownership_is_held(enum ownership ownership);
const char *ownership_describe(enum ownership ownership);
