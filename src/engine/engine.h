/* The runs of the engine over one stack. Front ends plan and apply through deploy/deployment.h.
 * The caller owns each report. */
#pragma once
#include "engine/plan/approval.h"
#include "engine/run/session.h"

/* A NULL `stack` plans, or carries out, the deletion of the session's stack. */
struct report *engine_plan(struct session *session, const struct stack *stack,
                           const struct run_options *options) NEVER_NULL;

/* Called just before an apply's last commit, so that it can set extra entries. */
struct apply_hook {
    void (*on_ending)(void *context, struct report *report);
    void *context;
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
