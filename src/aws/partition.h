/* The separate worlds of AWS: the commercial one, China, GovCloud and the rest. */
#pragma once
#include "base/error.h"

struct aws_partition {
    const char *region_prefix;
    const char *name;       /* as in an ARN */
    const char *dns_suffix; /* "amazonaws.com" */
};

/* Never NULL: a region that is not known is taken to be commercial. */
const struct aws_partition *aws_partition_of(const char *region);
/* Whether the name of a region or a bucket is safe as one part of a host name. */
bool aws_is_host_label(const char *name);
bool aws_region_check(const char *region, struct error *err) MUST_CHECK;
