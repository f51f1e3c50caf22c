/* The engine, as the command line and the controller see it.
 *
 * Each run returns a report, which the caller owns and which holds no secret:
 *
 *   {name, ok, state, errors: [], warnings: [], outputs: {}, changes: []}
 *
 *   state     planned | converged | deleted | waiting | failed | interrupted | replan | inspected
 *   ok        true for planned, converged, deleted and inspected
 *   errors    as error_to_json(), with `node` where there is one; warnings likewise
 *   digest    in a plan: equal for two plans of the same changes over the same state and objects
 *   writes    in a plan: false if everything is ready and as it should be, records included
 *
 * `waiting` comes only with `never_waits`. `replan` means that values which were not known call for
 * a delete or a replacement that the plan did not show: plan and ask again.
 *
 * A change is {node, kind, apiVersion, action, state, dependsOn: [], fields: []}, and may have:
 *
 *   id          the object's; `oldID` is the one that it replaces, `movedFrom` the former node
 *   action      none create adopt update replace move delete retain release read skip
 *   reason      one word: new edit drift vanished unfinished removed superseded needed unknown ...
 *   detail      the cause and consequence, for people
 *   order       of a replacement: new-first | old-first
 *   downtime    true if the update interrupts the object
 *   fields      [{path, from, to, replaces, drift?, unknown?}]
 *   notes       [{path, note}] for a field that is `unverified`, `ahead` or `fixed` and left alone
 *   state       planned | done | waiting | failed | blocked; from an inspection, ready | waiting |
 *               failed | missing | released | superseded | unknown
 *   waitingFor  what it waits for, or which node blocks it
 *   policy      [{policy, message, result: deny | warn | pending}] */
#pragma once
#include "driver/registry.h"
#include "engine/schedule/scheduler.h"
#include "graph/expansion.h"
#include "graph/project.h"
#include "store/store.h"

#include <stdatomic.h>
#include <stdint.h>

/* Judges each change when it is planned and again just before it is written. */
struct reviewer {
    /* Appends {policy, message, result} for each rule that does not plainly hold. `object` and
     * `old_object` may be NULL, and may hold placeholders. May be called from several threads. */
    void (*review)(const struct reviewer *reviewer, const json_t *change, const json_t *object,
                   const json_t *old_object, json_t *findings);
};

/* Filled in by the caller, who owns everything here and keeps it for as long as its sessions. */
struct engine {
    const struct registry *registry;
    struct store *store;
    const struct reviewer *reviewer; /* may be NULL */
    struct clock_source *clock;      /* NULL: the system's. Needs a parallelism of 1 */
    const atomic_bool *stop;         /* once true, nothing new is started; may be NULL */

    /* Optional, and never called twice at once for a run. Tells of a change, as in a report, each
     * time that it starts (`state` is then "working"), waits or ends in an apply or a delete. */
    void (*observe)(void *context, const char *stack, const json_t *change);
    /* Optional. Whether `stack` may read the outputs and records of `other`. */
    bool (*may_read)(void *context, const char *stack, const char *other);
    /* Optional. Called as a plan or an apply ends, while its values can still be evaluated. */
    void (*examine)(void *context, struct expansion *expansion, const json_t *report);
    void *context;
};

/* {0} is a sound default. Node lists are arrays of keys or "*", and may be NULL. */
struct run_options {
    bool adopt;
    bool retain_all;
    const json_t *allow_replace;
    const json_t *take_over;
    const json_t *retain;
    /* {STACK: session_outputs()} of stacks planned before this one. */
    const json_t *planned_outputs;
    unsigned parallelism;  /* calls in flight; 0 is ENGINE_PARALLELISM */
    int64_t timeout_ms;    /* for the whole run; 0 is ENGINE_TIMEOUT_MS */
    int64_t visibility_ms; /* how long a write may stay unseen; 0 is ENGINE_VISIBILITY_MS */
    bool never_waits;      /* end as `waiting` when only waits are left; run again to go on */
};

enum {
    ENGINE_PARALLELISM = 32,
    ENGINE_TIMEOUT_MS = 60 * 60 * 1000,
    ENGINE_VISIBILITY_MS = 20 * 1000,
};

/* One stack's state, loaded. For one thread at a time. */
struct session;

/* With `who`, takes the stack's lock in that name; with NULL, the session can only look. */
bool session_open(const struct engine *engine, const char *stack, const char *who,
                  struct session **ret, struct error *err) MUST_CHECK;
void session_close(struct session *session);
DEFINE_CLEANUP(struct session, session_close)

json_t *session_plan(struct session *session, const struct stack *stack,
                     const struct run_options *options) NEVER_NULL;
/* `plan` is this session's latest, and was ok. */
json_t *session_apply(struct session *session, const struct stack *stack, const json_t *plan,
                      const struct run_options *options) NEVER_NULL;

json_t *session_plan_delete(struct session *session, const struct run_options *options) NEVER_NULL;
json_t *session_delete(struct session *session, const json_t *plan,
                       const struct run_options *options) NEVER_NULL;

/* Reads every recorded object afresh. Each change has its state, and the action that would repair
 * its drift. Needs no manifest. */
json_t *session_inspect(struct session *session, const struct run_options *options) NEVER_NULL;

/* {node: what expressions would see} as of the latest inspection, secrets wrapped. Borrowed. */
const json_t *session_views(const struct session *session);

/* Of the latest plan or apply, with their placeholders. Borrowed; NULL before the first. */
const json_t *session_outputs(const struct session *session);

/* From the store alone, owned by the caller:
 *
 *   {name, exists, state, updated, objects, outputs, retained: [], movedTo?}
 *
 * `exists` is false for a stack that was never applied or has been deleted, `objects` is a count,
 * and each retained object is {node, kind, id, place, since, why}. */
json_t *session_summary(const struct session *session) NEVER_NULL;

/* The nodes whose objects are reached through the driver's `home`, sorted. The caller owns them. */
json_t *session_nodes_at_home(const struct session *session, const struct driver *driver)
    NEVER_NULL;

/* Entries that others keep with the stack, under keys that begin "extra/". The getter's result is
 * borrowed. The setter commits at once; NULL removes. */
const json_t *session_extra(const struct session *session, const char *key);
bool session_set_extra(struct session *session, const char *key, const json_t *value,
                       struct error *err) MUST_CHECK;

/* Everything that is stored for the stack, as {format, name, entries}, which the caller owns. */
json_t *session_export(const struct session *session) NEVER_NULL;
/* Fills a stack that has no records. What came from another shared store counts as a copy. */
bool session_import(struct session *session, const json_t *exported, struct error *err) MUST_CHECK;
/* Moves a stack with its holder, leaving `from` disabled and pointing to `destination`. Both
 * sessions hold their locks. If it is cut short, the same call finishes it. */
bool session_migrate(struct session *from, struct session *to, const char *destination,
                     struct error *err) MUST_CHECK;
