/* Deletes a CloudFormation stack and leaves all its resources. */
#pragma once
#include "aws/client.h"

#include <stdatomic.h>

/* It can be cut short at any point, and called again. The stack is deleted only once its templates,
 * as CloudFormation shows them, retain everything. `region` may be NULL. */
bool cloudformation_retire(struct aws_client *client, const char *region, const char *stack,
                           const atomic_bool *stop, struct error *err) MUST_CHECK;
