/* One pass of the engine over one stack. It never waits: what is not ready is left for the next. */
#pragma once
#include "controller/runtime.h"
#include "controller/status.h"

/* The first four members are borrowed. */
struct pass {
    struct controller *controller;
    struct document *document;
    struct kube_observer *observer;
    const char *stack;

    struct outcome outcome;
    json_t *conditions; /* the definition's own, if it has any and they could be told */
    json_t *done;       /* the changes that were carried out */
};

void pass_release(struct pass *pass);

/* These set the outcome. */
void pass_apply(struct pass *pass);
void pass_delete(struct pass *pass);
/* For an instance whose stack's name is another's: removes only what kro made for it. */
void pass_delete_unrecorded(struct pass *pass);
