/* The runs of the engine over one stack. Front ends plan and apply through deploy/deployment.h.
 * The caller owns each report. */
#pragma once
#include "engine/plan/approval.h"
#include "engine/run/session.h"

/* A NULL `stack` plans, or carries out, the deletion of the session's stack. */
struct report *engine_plan(struct session *session, const struct stack *stack,
                           const struct run_options *options) NEVER_NULL;

/* Extra entries that these set go out with the apply's next commit. */
struct apply_hook {
    void (*on_ending)(void *context, struct report *report); /* just before the last */
    void *context;
    void (*on_accepted)(void *context); /* optional: every node has converged, and none has gone */
};

/* Decides each step again from a fresh look, and takes it only if `approval` covers it. Call it
 * after engine_plan(). `hook` may be NULL. */
struct report *engine_apply(struct session *session, const struct stack *stack,
                            const struct approval *approval, const struct run_options *options,
                            const struct apply_hook *hook) NEVER_NULL;

/* Reads every recorded object afresh. Each change has its state, and the action that would repair
 * its drift. Needs no manifest. `views`, which may be NULL, gets what expressions would see of each
 * node, secrets wrapped. */
struct report *engine_inspect(struct session *session, const struct run_options *options,
                              json_t *views) NEVER_NULL;

/* Objects that leave a stack with no manifest involved: for another stack, or for none. */
struct relocation {
    struct session *from;
    struct session *to;  /* NULL lets them go */
    const json_t *nodes; /* {key: key in `to`}, each with all that is within it; NULL for all */
    bool keeps_marks;    /* when letting go: no service is asked */
};

/* The second does what the first showed. Both sessions must have held their locks since. If it is
 * cut short, the same two calls finish it. */
struct report *engine_plan_relocation(const struct relocation *relocation,
                                      const struct run_options *options) NEVER_NULL;
struct report *engine_relocate(const struct relocation *relocation,
                               const struct run_options *options) NEVER_NULL;
