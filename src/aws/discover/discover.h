/* What is in an AWS account, and who manages it. It only reads. */
#pragma once
#include "driver/driver.h"

enum { DISCOVER_PARALLELISM = 32 };

/* All are borrowed. */
struct aws_drivers {
    struct driver *direct;        /* from aws_driver_new() */
    struct driver *cloud_control; /* from cc_driver_new() */
};

struct discover_options {
    struct aws_drivers drivers;
    const json_t *regions; /* NULL for the default one */
    const json_t *kinds;   /* as people write them; NULL for the usual ones */
    bool has_all_kinds;
    /* What the store has, as session_objects() gives it. */
    const json_t *records;
    bool wants_links; /* for discover_related() */
    unsigned parallelism;
    /* Optional. Called from any thread, one at a time. */
    void (*progress)(void *context, size_t objects, const char *kind);
    void *context;
};

/* Gives the objects, by kind, region and id:
 *
 *   {apiVersion, kind, type, id, region?, name?, arn?, tags, manager, managedBy?, node?,
 * retainedBy?, unrecorded?, isEdited?, identity?, links?}
 *
 * `type` is the kind as people write it. `manager` is stack, cloudformation, ack, kubernetes, aws,
 * nobody or unknown. `isEdited` is for one of AWS's own to which someone has added rules or routes.
 *
 * What could not be listed or read is no failure, and is appended to `problems` as
 * {type, region?, id?, cause: denied | unsupported | failed, message}. */
bool aws_discover(const struct discover_options *options, json_t **ret, json_t *problems,
                  struct error *err) MUST_CHECK;

/* Of `objects`, those that lie in or rest on any of `seeds`, which are {id, arn?}. The caller owns
 * the array. */
json_t *discover_related(const json_t *objects, const json_t *seeds) NEVER_NULL;

/* Reads "VPC", "ec2/VPC" or "AWS::ECS::Cluster", in any case. */
bool aws_kind_named(const char *name, const struct kind **ret, struct error *err) MUST_CHECK;
/* The shortest of those names. Borrowed. */
const char *aws_name_of_kind(const struct kind *kind) NEVER_NULL;
struct driver *aws_driver_for(const struct aws_drivers *drivers, const struct kind *kind);
/* Borrowed from an object of either driver; NULL if it has none. */
const char *aws_arn_of(const struct kind *kind, const struct object *object);
