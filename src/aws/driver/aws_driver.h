/* The driver that calls AWS itself, for the kinds that have a table. */
#pragma once
#include "driver/driver.h"

struct aws_client;

/* As whom, and where, the driver acts. Either text may be NULL. */
struct aws_access {
    const char *region;   /* of nodes that name none; NULL for the client's own */
    const char *role_arn; /* assumed for every call; NULL to act as the client's credentials */
    bool allows_role_annotations;
};

/* {0} acts as the client's credentials, and lets nodes name roles. The hooks may be called from
 * several threads at once. */
struct aws_driver_options {
    /* Asked whenever AWS is needed. May refuse. The texts must last as long as the driver. */
    bool (*find_access)(void *context, struct aws_access *ret, struct error *err);
    /* May refuse a manifest before it is prepared. */
    bool (*check_manifest)(void *context, const struct kind *kind, const json_t *manifest,
                           struct error *err);
    void *context;
};

/* Borrows the client, which carries the profile, and may be NULL for a driver that is only asked
 * about its kinds. It is cheap to make, and touches neither credentials nor the network until an
 * operation needs them. */
struct driver *aws_driver_new(struct aws_client *client, const struct aws_driver_options *options)
    NEVER_NULL;
void aws_driver_free(struct driver *driver);
DEFINE_CLEANUP(struct driver, aws_driver_free)

/* What the driver tells the compiler. It passes over kinds that have no table. */
extern const struct catalog aws_catalog;
