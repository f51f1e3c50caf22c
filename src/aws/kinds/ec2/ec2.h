/* What EC2's kinds have in common. */
#pragma once
#include "aws/driver/table.h"

/* The bindings that tag an object of this resource type as it is created. */
#define EC2_TAGS(type) " tagSpecifications[].resourceType='" type "' tagSpecifications[].tags=$tags"
/* A source for the ARN of an object of this resource type. */
#define EC2_ARN(type) "'arn:{$partition}:ec2:{$region}:{$account}:" type "/{$id}'"

/* For any kind whose id is its EC2 resource id. Bindings can always reach the id as $id. */
extern const struct aws_tagging ec2_tagging;

/* The route table associations of the task's subnet or gateway, which `filter` finds by its id. */
bool ec2_get_associations(struct aws_task *task, const char *filter, json_t **ret,
                          struct error *err) MUST_CHECK;

bool ec2_is_block(const char *text);
/* Whether two CIDR blocks, of either family, share an address. False if one is not a block. */
bool ec2_blocks_overlap(const char *left, const char *right);
/* A field's `normalise`: writes a CIDR block as AWS does, with its host bits cleared. */
bool ec2_normalise_block(struct aws_task *task, const char *text, json_t **ret, struct error *err);
/* For a `check` hook: `block`, if it is text, must be a CIDR block with no host bits set. */
void ec2_check_block(const json_t *block, const char *path, json_t *problems);
