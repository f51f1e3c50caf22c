#include "aws/kinds/ec2/ec2.h"

/* Without an internet gateway AWS accepts a public NAT gateway, and fails it minutes later. */
static bool require_internet_gateway(struct aws_task *task, json_t *request, struct error *err)
{
    if (!json_at(request, "allocationID"))
        return true;
    json_auto_t *subnets = NULL;
    json_auto_t *gateways = NULL;
    if (!aws_list(task, "DescribeSubnets", "subnetIDs[]=subnetID", "subnets", &subnets, err))
        return false;
    aws_set_variable(task, "vpc", json_share(json_at(subnets, "[0].vpcID")));
    if (!aws_list(task, "DescribeInternetGateways",
                  "filters[].name='attachment.vpc-id' filters[].values[]=$vpc", "internetGateways",
                  &gateways, err))
        return false;
    if (json_array_size(gateways))
        return true;
    error_format(err, ERROR_ABSENT, "the VPC of %s has no internet gateway",
                 json_text_at(request, "subnetID"));
    return error_hint(err, "a public NAT gateway needs one: add an InternetGateway");
}

static bool observe_primary_address(struct aws_task *task, struct error *err)
{
    size_t index;
    json_t *address;
    json_array_foreach (json_at(task->raw, "natGatewayAddresses"), index, address)
        if (index == 0 || json_is_true(json_at(address, "isPrimary")))
            json_put(task->observed, "allocationID", json_share(json_at(address, "allocationID")));
    return true;
}

static json_t *addresses_of(const json_t *spec)
{
    json_t *addresses = json_array();
    json_array_append(addresses, json_at(spec, "allocationID"));
    size_t index;
    json_t *zone;
    json_array_foreach (json_at(spec, "availabilityZoneAddresses"), index, zone)
        json_array_extend(addresses, json_at(zone, "allocationIDs"));
    return addresses;
}

static bool share_address(const json_t *old_spec, const json_t *new_spec)
{
    json_auto_t *held = addresses_of(old_spec);
    json_auto_t *wanted = addresses_of(new_spec);
    return aws_texts_overlap(held, wanted);
}

static void check(const json_t *spec, json_t *problems)
{
    if (aws_has(spec, "allocationID allocationRef") &&
        !aws_may_be(spec, "connectivityType", "public", "public"))
        aws_problem(problems, "allocationID", "a private NAT gateway takes no address");
    if (aws_may_be(spec, "availabilityMode", "zonal", "regional"))
        return;
    if (!aws_may_have(spec, "subnetID subnetRef"))
        aws_problem(problems, "subnetID", "subnetID or subnetRef is required");
    if (!aws_may_have(spec, "allocationID allocationRef") &&
        !aws_may_be(spec, "connectivityType", "public", "private"))
        aws_problem(problems, "allocationID",
                    "a public NAT gateway needs allocationID or allocationRef");
}

static const struct aws_field FIELDS[] = {
    FIELD("availabilityMode", .default_json = "\"zonal\"", .values = "zonal regional"),
    FIELD("connectivityType", .default_json = "\"public\"", .values = "public private"),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE("allocationRef", "allocationID", "ec2/ElasticIPAddress", "status.allocationID"),
    REFERENCE("subnetRef", "subnetID", "ec2/Subnet", "status.subnetID"),
    REFERENCE("vpcRef", "vpcID", "ec2/VPC", "status.vpcID"),
    {0},
};

const struct aws_table aws_ec2_nat_gateway = {
    .service = "ec2",
    .kind = "NATGateway",
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG,
    .identity = "natGatewayID",
    .id_prefix = "nat-",
    .arn = EC2_ARN("natgateway"),
    .create = CALL("CreateNatGateway",
                   "allocationID subnetID connectivityType availabilityMode vpcID "
                   "availabilityZoneAddresses clientToken=$token" EC2_TAGS("natgateway"),
                   .at = "natGateway", .adjust = require_internet_gateway),
    .read = CALL("DescribeNatGateways", "natGatewayIDs[]=$id", .at = "natGateways",
                 .status = "vpcID", .absent = "NatGatewayNotFound InvalidNatGatewayID.NotFound"),
    .list = CALL("DescribeNatGateways", "filter=$filters", .at = "natGateways"),
    .destroy = CALL("DeleteNatGateway", "natGatewayID=$id"),
    .batch_filter = "nat-gateway-id",
    .tagging = &ec2_tagging,
    .states = {.path = "state",
               .ready = "available",
               .failed = "failed",
               .deleting = "deleting",
               .gone = "deleted",
               .reason = "failureMessage"},
    .fields = FIELDS,
    .references = REFERENCES,
    .check = check,
    .observe = observe_primary_address,
    .observes = "allocationID",
    .conflicts = share_address,
    .hook_calls = "DescribeSubnets DescribeInternetGateways",
};
