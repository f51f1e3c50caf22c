/* What a front end gives the engine. */
#pragma once
#include "driver/registry.h"
#include "engine/decide/consent.h"
#include "engine/plan/plan.h"
#include "engine/schedule/scheduler.h"
#include "graph/expansion.h"
#include "graph/project.h"
#include "store/store.h"

/* Judges each change when it is planned and again just before it is written. */
struct reviewer {
    /* Appends {policy, message, result} for each rule that does not plainly hold. `object` and
     * `old_object` may be NULL, and may hold placeholders. May be called from several threads. */
    void (*review)(const struct reviewer *reviewer, const json_t *change, const json_t *object,
                   const json_t *old_object, json_t *findings);
    bool has_rules;
};

/* Filled in by the caller, who owns everything here and keeps it for as long as its sessions. */
struct engine {
    const struct registry *registry;
    struct store *store;
    const struct reviewer *reviewer; /* may be NULL */
    struct clock_source *clock;      /* NULL: the system's. Needs a parallelism of 1 */
    const atomic_bool *stop;         /* once true, nothing new is started; may be NULL */

    /* Optional, and never called twice at once for a run. Tells of a change each time that it
     * starts, waits or ends in an apply or a delete. */
    void (*observe)(void *context, const struct change *change);
    /* Optional. Whether `stack` may read the outputs and records of `other`. */
    bool (*may_read)(void *context, const char *stack, const char *other);
    /* Optional. Fails unless the run may take objects from the stack that has this mark. */
    bool (*check_may_take)(void *context, const char *mark, struct error *err);
    /* Optional. Called as a plan or an apply ends, while its values can still be evaluated. */
    void (*examine)(void *context, struct expansion *expansion, struct report *report);
    void *context;
};

/* {0} is a sound default. Node lists are arrays of keys or "*", and may be NULL. */
struct run_options {
    bool adopt;
    bool retain_all;
    const json_t *allow_replace;
    const json_t *take_over;
    const json_t *retain;
    bool refuses_data_loss; /* whatever the annotations say */
    const json_t *allow_data_loss;
    enum consent_means consent_means; /* that a refusal advises */
    const struct plan *earlier; /* of the stacks that go before this one in the run; may be NULL */
    const json_t *moves;        /* between the stacks of the run; may be NULL */
    const json_t *peers;        /* those that are yet to be applied, as in peers.h; may be NULL */
    const char *parent; /* the mark of the stack that holds this one's document; may be NULL */
    bool wants_digest;
    bool wants_details;    /* in a plan: new objects' fields, diffs, and how access widens */
    const json_t *targets; /* only these nodes and what they depend on */
    const json_t *replace; /* the objects that these nodes had when the session was opened */
    /* Remove nothing unless every node has converged. Until then a rollback can return to the
     * superseded objects, and to those of removed nodes. */
    bool defers_cleanup;
    /* Returns from such a run that failed. It deletes only what those runs made, and no data. */
    bool is_rollback;
    bool spares_data;      /* an object that holds data is retained where it would be deleted */
    bool prunes_early;     /* a removed node does not wait for others of its kind to be ready */
    bool remakes_vanished; /* even if the object that has gone held data */
    unsigned parallelism;  /* calls in flight; 0 is ENGINE_PARALLELISM */
    int64_t timeout_ms;    /* for the whole run; 0 is ENGINE_TIMEOUT_MS */
    int64_t visibility_ms; /* how long a write may stay unseen; 0 is ENGINE_VISIBILITY_MS */

    /* A pass: it ends when only waits are left, and the next pass carries on. After a failure, a
     * pass repeats a refused write only once a pause is over, or `epoch` or the manifest has
     * changed. */
    bool never_waits;
    const char *epoch; /* may be NULL */

    /* For a delete. */
    const json_t *annotations; /* stack_known_annotations() of its input; may be NULL */
    const json_t *unrecorded;  /* records for this run alone, in stored form; may be NULL */
    bool forgets_stack;        /* if it leaves no record, remove all that is stored of the stack */
};

enum {
    ENGINE_PARALLELISM = 32,
    ENGINE_TIMEOUT_MS = 60 * 60 * 1000,
    ENGINE_VISIBILITY_MS = 20 * 1000,
};
