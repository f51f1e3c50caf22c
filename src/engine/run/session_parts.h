/* The inside of a session: a stack's stored entries, and what its latest plan hands to an apply. */
#pragma once
#include "engine/run/session.h"

/* What a plan read, which an apply that follows at once need not read again. */
struct cached_read {
    struct object *object; /* NULL: there was nothing */
    int64_t seen_at;
};

struct session {
    const struct engine *engine;
    char *name;
    struct store_lock *lock; /* NULL if it can only look */
    json_t *entries;         /* always with a header, though perhaps not stored yet */
    json_t *staged;          /* {entry: value or null} to go out with the next commit */

    json_t *refusals; /* {task key: error} of its runs that waited, for the rounds that follow */
    /* {token: true} of the objects to replace although they fit. It is settled by the first run
     * that needs it, so that later rounds leave the new objects alone. */
    json_t *to_replace;
    bool has_released; /* the plan found a release that is not recorded yet */
    struct cached_read *cached_reads;
    size_t cached_read_count;
    json_t *cached_read_index; /* {label: position} */
};

/* Adds to `changes` what every commit carries: the staged entries, and the header with its next
 * serial number. The header in `changes`, if there is one, must not be shared. */
void session_stamp(const struct session *session, json_t *changes);
/* Takes in changes that the store has accepted. */
void session_absorb(struct session *session, const json_t *changes);
/* Both of those, and the commit between them. */
bool session_commit(struct session *session, json_t *changes, struct error *err) MUST_CHECK;
bool session_check_lock(const struct session *session, struct error *err) MUST_CHECK;

void session_forget_plan(struct session *session);
/* Keeps a copy of the object. */
void session_cache_read(struct session *session, const char *label, const struct object *object,
                        int64_t now);
/* Hands over a recent read, once. False if there is none. */
bool session_take_cached_read(struct session *session, const char *label, int64_t now,
                              struct object **ret);
