/* The drivers for one run of one stack, with no more rights than that stack has been given. */
#pragma once
#include "aws/driver/aws_driver.h"
#include "controller/runtime.h"

#include <pthread.h>

/* It owns its members, and must not move once it is open. */
struct tenant {
    struct registry registry;

    struct controller *controller;
    struct kube_observer *observer;
    char *namespace; /* NULL for a cluster-scoped instance */
    char *user;      /* NULL: the controller itself */
    json_t *labels;
    char *applyset; /* NULL unless it is an instance */
    bool is_deleting;
    const char *recorded_role; /* borrowed: the one that the stack was last applied with */

    pthread_mutex_t lock; /* for what follows, which is set when AWS is first needed */
    bool is_admitted;
    char *region;
    char *role_arn;
};

/* Borrows its arguments. `waves` is that of an instance's definition, and may be NULL. */
void tenant_open(struct tenant *tenant, struct controller *controller,
                 const struct document *document, const char *stack, const json_t *waves,
                 struct kube_observer *observer);
void tenant_close(struct tenant *tenant);

/* Whether it may read the outputs and records of the stack `other`. */
bool tenant_may_read(const struct tenant *tenant, const char *other);

/* Fails unless it may adopt or take over the objects of the stack with this mark. */
bool tenant_check_may_take(const struct tenant *tenant, const char *mark, struct error *err)
    MUST_CHECK;
/* The caller owns *ret, which is NULL only if the namespace has gone during a delete. */
bool tenant_read_namespace(const struct tenant *tenant, json_t **ret, struct error *err) MUST_CHECK;

/* In aws_access.c: the drivers' hooks, whose context is the tenant. */
bool tenant_find_aws_access(void *context, struct aws_access *ret, struct error *err);
bool tenant_check_not_with_ack(void *context, const struct kind *kind, const json_t *manifest,
                               struct error *err);
bool tenant_eks_token(void *context, const struct eks_target *target, char **ret,
                      struct error *err);
