/* The separate worlds of AWS: the commercial one, China, GovCloud and the rest. */
#pragma once
#include <stdbool.h>

struct aws_partition {
    const char *region_prefix;
    const char *name;       /* as in an ARN */
    const char *dns_suffix; /* "amazonaws.com" */
};

/* Never NULL: a region that is not known is taken to be commercial. */
const struct aws_partition *aws_partition_of(const char *region);
/* Whether it has the form of a region, and so is safe within a host name. */
bool aws_region_is_valid(const char *region);
