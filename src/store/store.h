/* Where stacks are kept. A stack's state is a flat JSON object of entries, whose meaning is the
 * engine's business; a store keeps them whole and lets one writer at a time change them. It looks
 * into them only to index which stacks read which: see entries_reads(). */
#pragma once
#include "base/error.h"

struct store;

/* Embedded first in each store's own lock. */
struct store_lock {
    struct store *store;
};

/* Safe to call from several threads, but for one lock only from one at a time. State that cannot
 * be read, or is of a newer format, is ERROR_STATE and never an empty stack. */
struct store_ops {
    /* Sorted names of the stacks that have entries. Reading never creates a store. */
    bool (*list)(struct store *store, json_t **ret, struct error *err);
    /* Optional, for a store whose `list` is costly: sorted names that include every stack whose
     * name ends in "/" and `last_part`, or every stack if that is NULL. It loads no stack, so some
     * of them may have no entries. */
    bool (*list_named)(struct store *store, const char *last_part, json_t **ret, struct error *err);
    /* The entries, which the caller owns; {} for a stack that was never stored. */
    bool (*load)(struct store *store, const char *stack, json_t **ret, struct error *err);
    /* Two sorted arrays of names, which the caller owns. `candidates` has every stack that reads
     * this one, and perhaps some that no longer do. `unreadable` has damaged stacks that are not in
     * the index, so that nobody can tell. A store with no index is read whole, and gets one only
     * from a process that has taken a lock. */
    bool (*readers)(struct store *store, const char *stack, json_t **candidates,
                    json_t **unreadable, struct error *err);

    /* Does not wait: ERROR_LOCKED names the live holder by the `who` that it gave. A dead holder's
     * lock frees itself. */
    bool (*lock)(struct store *store, const char *stack, const char *who, struct store_lock **ret,
                 struct error *err);
    /* Sets each entry of `changes`, or removes it if its value is null: all or none, and durably.
     * Fails if the lock has passed to another. It may keep the values, so they must not be edited.
     */
    bool (*commit)(struct store_lock *lock, const json_t *changes, struct error *err);
    /* Optional: `commit`, when nothing more is likely to be written. A store whose locks can be
     * taken up again, provided that nobody has written since, may let go in the same request. */
    bool (*commit_last)(struct store_lock *lock, const json_t *changes, struct error *err);
    /* Optional, for locks that expire: fails once this one may have. Called before every write to
     * a service, from any thread and even during a commit, so it must be cheap. */
    bool (*check)(struct store_lock *lock, struct error *err);
    void (*unlock)(struct store_lock *lock);
    /* Frees a lock whose holder is known to be gone. */
    bool (*break_lock)(struct store *store, const char *stack, struct error *err);

    void (*close)(struct store *store);
};

/* Embedded first in each store's own struct. */
struct store {
    const struct store_ops *ops;
    /* Names a shared store, so that a copy of its state found elsewhere is known for a copy. NULL
     * for a store that may move freely. Valid once `load` or `lock` has succeeded. */
    const char *location;
};

static inline void store_close(struct store *store)
{
    store->ops->close(store);
}
DEFINE_CLEANUP(struct store, store_close)
