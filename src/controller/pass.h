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
    struct report *report; /* that the outcome borrows */
    json_t *conditions;    /* the definition's own, if it has any and they could be told */
    json_t *done;          /* the changes that a service carried out */
};

void pass_release(struct pass *pass);

/* These set the outcome. */
void pass_apply(struct pass *pass);
void pass_delete(struct pass *pass);
