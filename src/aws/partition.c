#include "aws/partition.h"

#include "base/text.h"

#include <string.h>

enum { LONGEST_HOST_LABEL = 63 };

const struct aws_partition *aws_partition_of(const char *region)
{
    static const struct aws_partition commercial = {"", "aws", "amazonaws.com"};
    static const struct aws_partition others[] = {
        {"cn-", "aws-cn", "amazonaws.com.cn"},       {"us-gov-", "aws-us-gov", "amazonaws.com"},
        {"eusc-", "aws-eusc", "amazonaws.eu"},       {"us-iso-", "aws-iso", "c2s.ic.gov"},
        {"us-isob-", "aws-iso-b", "sc2s.sgov.gov"},  {"eu-isoe-", "aws-iso-e", "cloud.adc-e.uk"},
        {"us-isof-", "aws-iso-f", "csp.hci.ic.gov"},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (text_starts_with(region, others[i].region_prefix))
            return &others[i];
    return &commercial;
}

bool aws_is_host_label(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-");
    return length && length <= LONGEST_HOST_LABEL && !name[length] && name[0] != '-' &&
           name[length - 1] != '-';
}

bool aws_region_check(const char *region, struct error *err)
{
    if (!aws_is_host_label(region))
        return error_set(err, ERROR_INVALID, "\"%s\" is not the name of an AWS region", region);
    return true;
}
