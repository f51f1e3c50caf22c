/* The drivers for one run of one stack, with no more rights than that stack has been given. */
#pragma once
#include "controller/runtime.h"

#include <pthread.h>

/* Its members are its own, but for `drivers`, which the engine is given. */
struct tenant {
    struct driver gate; /* stands before the AWS driver */
    struct driver_ops gate_operations;
    struct driver *drivers[2];

    struct controller *controller;
    struct kube_observer *observer;
    char *namespace; /* NULL for a cluster-scoped instance */
    char *user;      /* NULL: the controller itself */
    json_t *labels;
    bool is_deleting;
    const char *recorded_role; /* borrowed: the one that the stack was last applied with */

    pthread_mutex_t lock;
    struct driver *tables; /* answers what needs no credentials */
    struct driver *aws;    /* made when AWS is first needed */
    char *role_arn;
};

/* Borrows its arguments. */
void tenant_open(struct tenant *tenant, struct controller *controller,
                 const struct document *document, const char *stack,
                 struct kube_observer *observer);
void tenant_close(struct tenant *tenant);

/* Whether it may read the outputs and records of the stack `other`. */
bool tenant_may_read(const struct tenant *tenant, const char *other);

/* In aws_gate.c. */
void aws_gate_open(struct tenant *tenant);
bool aws_gate_eks_token(void *context, const struct eks_target *target, char **ret,
                        struct error *err);
