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

/* The `run` that deletes a VPC, a subnet or a group. EC2 does not say what still uses one. */
bool ec2_delete_naming_users(struct aws_task *task, json_t *request, json_t **reply,
                             struct error *err);
