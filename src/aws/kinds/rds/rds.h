/* What RDS's kinds have in common. */
#pragma once
#include "aws/driver/table.h"

/* The two writes of a struct aws_tagging. */
#define RDS_TAG_WRITES                                                                             \
    .put = CALL("AddTagsToResource", "resourceName=$arn tags=$tags"),                              \
    .drop = CALL("RemoveTagsFromResource", "resourceName=$arn tagKeys=$keys")
