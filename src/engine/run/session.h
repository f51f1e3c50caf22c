/* One stack's stored state, loaded. For one thread at a time. */
#pragma once
#include "engine/run/options.h"

struct session;

/* With `who`, takes the stack's lock in that name; with NULL, the session can only look. */
bool session_open(const struct engine *engine, const char *stack, const char *who,
                  struct session **ret, struct error *err) MUST_CHECK;
void session_close(struct session *session);
DEFINE_CLEANUP(struct session, session_close)

/* From the store alone, owned by the caller:
 *
 *   {name, exists, state, updated, objects, outputs, retained: [], movedTo?}
 *
 * `exists` is false for a stack that was never applied or has been deleted, `objects` is a count,
 * and each retained object is {node, kind, id, place, since, why}. */
json_t *session_summary(const struct session *session) NEVER_NULL;

/* The objects that it holds or has retained, which the caller owns:
 * [{stack, node, token, apiVersion, kind, id?, place, isRetained?}]. */
json_t *session_objects(const struct session *session) NEVER_NULL;

/* Whether the store has anything of the stack. */
bool session_is_stored(const struct session *session);
/* Whether it has been applied, and not deleted since. */
bool session_exists(const struct session *session);
/* Before a run with other input: forgets what the runs so far were refused, and were to replace. */
void session_start_over(struct session *session);
/* The node of each record. The caller owns the array. */
json_t *session_nodes(const struct session *session) NEVER_NULL;
/* The nodes whose objects are reached through the driver's `home`, sorted. The caller owns them. */
json_t *session_nodes_at_home(const struct session *session, const struct driver *driver)
    NEVER_NULL;

/* Entries that others keep with the stack, under keys that begin "extra/". The getter's result is
 * borrowed. What is set, or removed by NULL, goes out with the next commit. */
const json_t *session_extra(const struct session *session, const char *key);
void session_set_extra(struct session *session, const char *key, const json_t *value);
/* Commits those, if there are any. */
bool session_flush(struct session *session, struct error *err) MUST_CHECK;

/* Everything that is stored for the stack, as {format, name, entries}, which the caller owns. */
json_t *session_export(const struct session *session) NEVER_NULL;
/* Fills a stack that has no records. What came from another shared store counts as a copy. */
bool session_import(struct session *session, const json_t *exported, struct error *err) MUST_CHECK;
/* Moves a stack with its holder, leaving `from` disabled and pointing to `destination`. Both
 * sessions hold their locks. If it is cut short, the same call finishes it. */
bool session_migrate(struct session *from, struct session *to, const char *destination,
                     struct error *err) MUST_CHECK;
