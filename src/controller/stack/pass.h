/* One pass of the engine over one stack. It never waits: what is not ready is left for the next. */
#pragma once
#include "controller/runtime.h"
#include "controller/stack/status.h"

/* The first four members are borrowed. */
struct pass {
    struct controller *controller;
    struct document *document;
    struct kube_observer *observer;
    const char *stack;

    struct outcome outcome;
    struct report *report; /* that the outcome borrows */
    struct standing standing;
    json_t *rollout;    /* of an instance's definition, as the pass began; may be NULL */
    bool needs_another; /* the outcome is older than its last write */
    json_t *done;       /* the changes that a service carried out */
};

void pass_release(struct pass *pass);

/* The name of the document's stack, which the caller frees. */
char *stack_name_of(const struct document *document) NEVER_NULL;

/* These set the outcome. */
void pass_apply(struct pass *pass);
void pass_delete(struct pass *pass);
