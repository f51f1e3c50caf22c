/* What may be done: the steps of an approved plan. Every write is checked against it. */
#pragma once
#include "engine/plan/plan.h"

/* One thing that an apply is about to do. It borrows its members. */
struct step {
    enum action action;
    const char *node;
    const json_t *paths; /* that an update writes */
    /* As in `struct change`, for a step that replaces or removes an object. */
    const char *token;
    const char *object;
    bool goes_first;
};

/* Owns its members. {0} approves nothing. */
struct approval {
    json_t *steps; /* [{node, action, paths?, token?, object?, first?}]: a stored format */
    json_t *index; /* the same by node, token and object */
};

#define AUTO_APPROVAL CLEANUP(approval_release) struct approval

/* With `covers_unknown`, nodes of which the plan could tell nothing may be created and updated. */
void approval_of_plan(struct approval *approval, const struct report *plan, bool covers_unknown);
/* From `steps` as they were stored, which it shares. */
void approval_restore(struct approval *approval, const json_t *steps);
void approval_release(struct approval *approval);

bool approval_covers(const struct approval *approval, const struct step *step);
/* Whether a later plan only goes on with what was approved. */
bool approval_covers_plan(const struct approval *approval, const struct report *plan);
