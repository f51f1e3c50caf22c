/* The workflow of both front ends: plan every stack, have the plan approved, then apply each stack
 * and record its revision. It prints nothing. */
#pragma once
#include "engine/engine.h"

/* How the front end takes part. Each member may be NULL. `index` is that of a stack. */
struct front_end {
    void (*on_planning)(void *context);
    /* `is_again`: an apply has come to a step that the last plan did not show. */
    void (*on_planned)(void *context, size_t index, bool is_again);
    /* Asks a person. NULL agrees. */
    bool (*confirm)(void *context, const struct plan *plan);
    /* Around each round of an apply. The first may call it off. */
    bool (*on_applying)(void *context, size_t index);
    void (*on_applied)(void *context, size_t index);
    /* For the revision: what the stack was compiled from, and what its apply did, in words. The
     * caller owns both. */
    json_t *(*snapshot)(void *context, size_t index);
    char *(*summarise)(const struct report *result);
};

/* Owns its members, but for `stack` and `digest`. */
struct deployed_stack {
    const struct stack *stack; /* NULL to delete the session's stack */
    json_t *annotations;       /* for a delete: see `struct run_options` */
    struct session *session;
    const char *digest; /* of the plan that was reviewed; may be NULL */
    struct approval approval;
    struct report *result; /* of all rounds so far; NULL before the first */

    /* A revertible apply keeps the old objects until every node has converged. */
    bool is_revertible;
    bool is_accepted; /* they have, so there is no way back */
    bool is_rollback; /* from a revertible apply that failed */
    /* Set by deployment_turn_back(). */
    json_t *snapshot;
    json_t *facts;
};

/* The caller sets the members down to `skips_idle`, which are borrowed. */
struct deployment {
    const struct front_end *front_end;
    void *context;
    struct run_options options;
    const char *actor; /* who makes the revisions */
    bool needs_digest; /* only a plan with its stack's `digest` is approved */
    /* With that: an approval is kept with the stack, and covers later plans until the stack has
     * converged or this value has changed. May be NULL. */
    const json_t *approval_subject;
    bool covers_unknown; /* see approval_of_plan() */
    bool skips_idle;     /* a plan that would write nothing is not applied */

    struct deployed_stack *stacks;
    struct plan plan; /* the latest of each stack */
    json_t *moves;
    json_t *peers;
};

void deployment_release(struct deployment *deployment);
/* Takes the session. Stacks are carried out in the order in which they are added. */
void deployment_add(struct deployment *deployment, const struct stack *stack,
                    struct session *session);

/* Plans the stacks together. Returns whether every plan is ok. A stack that reads one whose plan
 * failed gets none. */
bool deployment_plan(struct deployment *deployment) MUST_CHECK;
/* If a digest is missing or another, *unapproved is that stack's plan; else it is NULL. */
bool deployment_approve(struct deployment *deployment, const struct report **unapproved) MUST_CHECK;

enum deployment_end {
    DEPLOYMENT_APPLIED,    /* `result` says how that went */
    DEPLOYMENT_IDLE,       /* the plan stands for the result */
    DEPLOYMENT_STOPPED,    /* a later plan failed, or the front end said no */
    DEPLOYMENT_UNAPPROVED, /* it needs a plan with another digest */
    DEPLOYMENT_UNSETTLED,  /* every plan called for another */
};

/* Carries out one stack's approved plan. Where that did not show all that has to be done, it plans
 * and seeks approval again. */
enum deployment_end deployment_apply(struct deployment *deployment, size_t index) MUST_CHECK;

/* Whether a revertible apply that came to this end has failed, and can still be undone. An
 * interruption is no failure. */
bool deployment_needs_rollback(const struct deployment *deployment, size_t index,
                               enum deployment_end end);
/* Makes the stack that of an earlier revision, whose `snapshot` is shared. From then on it needs
 * nobody's approval, and deletes only what the failed revision made and holds no data. `facts`,
 * which may be NULL, go into its revision. */
void deployment_turn_back(struct deployment *deployment, size_t index, const struct stack *stack,
                          const json_t *snapshot, const json_t *facts);
/* After that: plans it, and carries that out. */
enum deployment_end deployment_roll_back(struct deployment *deployment, size_t index) MUST_CHECK;
