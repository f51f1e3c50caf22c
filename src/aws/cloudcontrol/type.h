/* All that is derived from a resource schema. Made on first use, then constant and never freed.
 *
 * A property is written as a path below the spec, such as "Config.Name". `[]` stands for every
 * element of a list. */
#pragma once
#include "aws/cloudcontrol/overrides.h"
#include "aws/cloudcontrol/schemas.h"
#include "resource/kind.h"

struct cc_type {
    struct kind kind; /* first, so that the engine's pointer leads back here */
    const char *name; /* "AWS::ECS::Service" */
    const struct cc_override *override;
    json_t *source; /* CloudFormation's schema */
    json_t *schema; /* OpenAPI, of a whole manifest */

    /* Arrays of properties. */
    json_t *identifier;
    json_t *key; /* the natural key; may be empty */
    json_t *read_only;
    json_t *write_only;
    json_t *fixed;
    json_t *conditionally_fixed;

    const char *name_property; /* without which `key` is none; may be NULL */
    bool is_named_by_client;   /* no part of its identifier is read-only */
    bool can_list;
    const char *tags;  /* the property that carries marks; NULL if none can */
    bool tags_are_map; /* rather than a list of Key and Value */
    bool tags_say_whether_to_propagate;
};

/* By a name such as "ecs/Service"; NULL unless it can be provisioned. `name` may be NULL. */
const struct cc_type *cc_type_named(const char *name);
const struct cc_type *cc_type_of_kind(const char *api_version, const char *kind);
const struct cc_type *cc_type_of_manifest(const json_t *manifest);

/* How an object of the type is found when there is no record of it, for people. */
const char *cc_type_found_by(const struct cc_type *type);

/* Whether `property` is one of `properties`, or lies within one. */
bool cc_is_within_any(const char *property, const json_t *properties);

/* convert.c */

/* The OpenAPI schema of each of the source's properties, by name. The caller owns it. */
json_t *cc_convert_properties(const json_t *source);

/* fields.c */

/* Completes type->kind with its fields and its generated name. */
void cc_describe_fields(struct cc_type *type);
