/* The AWS driver, and what can be told of its kinds without a network. */
#pragma once
#include "driver/driver.h"
#include "graph/catalog.h"

struct aws_client;

/* Texts are copied; any of them may be NULL. */
struct aws_driver_options {
    const char *region;   /* of nodes that name none; NULL for the client's own */
    const char *role_arn; /* assumed for every call; NULL to act as the client's credentials */
    bool allows_role_annotations;
    /* Optional: true sends new objects of a kind that has a table to the next driver. */
    bool (*declines)(void *context, const char *api_version, const char *kind);
    void *context;
};

/* Borrows the client, which carries the profile. It is cheap to make, and touches neither
 * credentials nor the network until an operation needs them. */
struct driver *aws_driver_new(struct aws_client *client, const struct aws_driver_options *options)
    NEVER_NULL;
void aws_driver_free(struct driver *driver);
DEFINE_CLEANUP(struct driver, aws_driver_free)

/* Knows only the kinds that have a table, and passes over all others. Constant. */
const struct catalog *aws_catalog(void);
bool aws_has_kind(const char *api_version, const char *kind);

/* [{apiVersion, kind, service, holdsData, markable, key: [path], adoptionFields: [name]}], by
 * service and then kind. The caller owns it. */
json_t *aws_list_kinds(void);
/* Every field of a kind, parents before their members, or NULL for an unknown kind:
 * [{path, type, required?, replaces?, disruptive?, writeOnly?, createOnly?, secret?, default?,
 *   values?: [text], refersTo?: kind, unsupported?: reason}]. The caller owns it. */
json_t *aws_list_fields(const char *api_version, const char *kind);
