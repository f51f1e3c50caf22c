/* The last few inputs that a stack was applied from, kept with its state. A revision is
 *
 *   {version, revision, time, by, result, changes?, snapshot}
 *
 * `result` is "started" until its apply ends, then the state of that apply's report. */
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

/* Fails if the newest has a later format, and so must not be added to. */
bool revisions_check(const struct session *session, struct error *err) MUST_CHECK;
/* These go out with the session's next commit. The first adds a revision, unless the newest has the
 * same snapshot. The second notes how the newest's apply ended; one that has converged stays so. */
void revision_begin(struct session *session, const json_t *snapshot, const char *actor);
void revision_end(struct session *session, const char *result, const char *changes);
