/* The last few inputs that a stack was applied from, kept with its state. A revision is
 *
 *   {version, revision, time, by, result, changes?, snapshot}
 *
 * `result` is "started" until its apply ends, then the state of that apply's report. */
#pragma once
#include "engine/engine.h"

enum { REVISIONS_KEPT = 10 };

/* Oldest first. The caller owns the array. */
bool revisions_list(const struct session *session, json_t **ret, struct error *err) MUST_CHECK;
json_int_t revision_number(const json_t *revision);
bool revision_has_converged(const json_t *revision);
/* As snapshot_of_stack() gave it. The caller owns it. */
bool revision_snapshot(const json_t *revision, json_t **ret, struct error *err) MUST_CHECK;

/* Adds a revision, unless the newest has the same snapshot. */
bool revision_begin(struct session *session, const json_t *snapshot, struct error *err) MUST_CHECK;
/* Notes how the newest revision's apply ended. One that has once converged stays so. */
bool revision_end(struct session *session, const json_t *report, struct error *err) MUST_CHECK;
