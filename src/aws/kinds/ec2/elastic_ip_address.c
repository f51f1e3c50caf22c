#include "aws/kinds/ec2/ec2.h"

static bool share_address(const json_t *old_spec, const json_t *new_spec)
{
    const char *address = json_text_at(new_spec, "address");
    return address && text_equal(address, json_text_at(old_spec, "address"));
}

static const struct aws_error ERRORS[] = {
    /* EC2's answer while a NAT gateway or a load balancer is still letting go of the address. */
    ERROR_CODE("AuthFailure", ERROR_IN_USE, "permission to access the specified resource"),
    ERROR_CODE("InvalidNetworkInterfaceID.NotFound", ERROR_IN_USE),
    {0},
};

const struct aws_table aws_ec2_elastic_ip_address = {
    .service = "ec2",
    .kind = "ElasticIPAddress",
    .traits = KIND_BLOCKS_DELETE | KIND_READS_LAG,
    .identity = "allocationID",
    .id_prefix = "eipalloc-",
    .arn = EC2_ARN("elastic-ip"),
    .create = CALL("AllocateAddress", "domain='vpc' address customerOwnedIPv4Pool "
                                      "networkBorderGroup publicIPv4Pool" EC2_TAGS("elastic-ip")),
    .read = CALL("DescribeAddresses", "allocationIDs[]=$id", .at = "addresses",
                 .gives = "address=publicIP", .status = "publicIP",
                 .absent = "InvalidAllocationID.NotFound"),
    .list = CALL("DescribeAddresses", "filters=$filters", .at = "addresses"),
    .destroy =
        CALL("ReleaseAddress", "allocationID=$id networkBorderGroup=$raw.networkBorderGroup"),
    .batch_filter = "allocation-id",
    .tagging = &ec2_tagging,
    .errors = ERRORS,
    .conflicts = share_address,
};
