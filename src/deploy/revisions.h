/* The last few inputs that a stack was applied from, kept with its state. A revision is
 *
 *   {version, revision, time, by, result, changes?, snapshot, file?, first?, revertible?,
 * accepted?, rollbackOf?, failure?, failedInput?}
 *
 * `result` is "started" until its apply ends, then the state of that apply's report. `first` says
 * that the stack had been deleted before it. A `revertible` one keeps the old objects until it is
 * `accepted`. A rollback has the number of the revision that failed, and why that did. */
#pragma once
#include "engine/run/session.h"

enum { REVISIONS_KEPT = 10 };

/* Oldest first. The caller owns the array. */
bool revisions_list(const struct session *session, json_t **ret, struct error *err) MUST_CHECK;
json_int_t revision_number(const json_t *revision);
/* The revision to roll back to, and its snapshot: the one numbered `wanted`, or if that is NULL the
 * last before the newest that converged. The caller owns both, whatever the result. */
bool revision_choose(const struct session *session, const char *stack, const char *wanted,
                     json_t **ret, json_t **snapshot, struct error *err) MUST_CHECK;

/* Borrowed until the next commit; NULL if there is none. The second is the last that converged, or
 * was accepted, since the stack was last deleted. */
const json_t *revision_newest(const struct session *session);
const json_t *revision_last_good(const struct session *session);
/* The caller owns it; NULL if it is damaged. */
json_t *revision_snapshot(const json_t *revision);
bool revision_is_of(const json_t *revision, const json_t *snapshot);
/* Whether the newest is a revertible one that failed, or an unfinished rollback. */
bool revisions_await_rollback(const struct session *session);

/* Fails if the newest has a later format, and so must not be added to. */
bool revisions_check(const struct session *session, struct error *err) MUST_CHECK;
/* These go out with the session's next commit. The first adds a revision with the members of
 * `facts`, unless the newest has the same snapshot. The others note how the newest's apply went;
 * one that has converged stays so. */
void revision_begin(struct session *session, const json_t *snapshot, const json_t *facts);
void revision_accept(struct session *session);
void revision_end(struct session *session, const char *result, const char *changes);
