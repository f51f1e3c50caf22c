#include "aws/kinds/ec2/cidr.h"
#include "aws/kinds/ec2/ec2.h"

#define NAME_OPTIONS "privateDNSNameOptionsOnLaunch."

static bool get_route_tables(struct aws_task *task, json_t *request, json_t **reply,
                             struct error *err)
{
    return ec2_get_associations(task, "association.subnet-id", reply, err);
}

/* A subnet has one table at most. Swapping it in one call leaves no moment without routes. */
static bool put_route_table(struct aws_task *task, json_t *request, json_t **reply,
                            struct error *err)
{
    json_auto_t *associations = NULL;
    if (!get_route_tables(task, NULL, &associations, err))
        return false;

    json_t *current = json_at(associations, "[0].routeTableAssociationID");
    json_t *table = json_at(task->spec, "routeTables[0]");
    aws_set_variable(task, "association", json_share(current));
    if (!current)
        return !table || aws_do(task, "AssociateRouteTable",
                                "subnetID=$id routeTableID=routeTables[0]", NULL, err);
    if (!table)
        return aws_do(task, "DisassociateRouteTable", "associationID=$association", NULL, err);
    return aws_do(task, "ReplaceRouteTableAssociation",
                  "associationID=$association routeTableID=routeTables[0]", NULL, err);
}

/* The API takes the pool together with the switch that turns it on. */
static bool switch_customer_pool(struct aws_task *task, json_t *request, struct error *err)
{
    bool has_pool = !json_is_blank(json_at(request, "customerOwnedIPv4Pool"));
    json_put(request, "mapCustomerOwnedIPOnLaunch.value", json_boolean(has_pool));
    return true;
}

static bool observe_ipv6_block(struct aws_task *task, struct error *err)
{
    size_t index;
    json_t *association;
    json_array_foreach (json_at(task->raw, "ipv6CIDRBlockAssociationSet"), index, association)
        if (text_is_one_of(json_text_at(association, "ipv6CIDRBlockState.state"),
                           "associating associated"))
            json_put(task->observed, "ipv6CIDRBlock",
                     json_share(json_at(association, "ipv6CIDRBlock")));
    return true;
}

static bool share_addresses(const json_t *old_spec, const json_t *new_spec)
{
    return json_same(json_at(old_spec, "vpcID"), json_at(new_spec, "vpcID")) &&
           (cidr_blocks_overlap(json_text_at(old_spec, "cidrBlock"),
                                json_text_at(new_spec, "cidrBlock")) ||
            cidr_blocks_overlap(json_text_at(old_spec, "ipv6CIDRBlock"),
                                json_text_at(new_spec, "ipv6CIDRBlock")));
}

static void check(const json_t *spec, json_t *problems)
{
    cidr_check(json_at(spec, "cidrBlock"), "cidrBlock", problems);
    cidr_check(json_at(spec, "ipv6CIDRBlock"), "ipv6CIDRBlock", problems);
    if (!json_at(spec, "cidrBlock") && !json_at(spec, "ipv6CIDRBlock"))
        aws_problem(problems, "cidrBlock", "a subnet needs cidrBlock or ipv6CIDRBlock");
    if (json_at(spec, "routeTables[1]") || json_at(spec, "routeTableRefs[1]"))
        aws_problem(problems, "routeTables", "a subnet can have only one route table");
}

static const struct aws_field FIELDS[] = {
    FIELD("assignIPv6AddressOnCreation", .default_json = "false"),
    FIELD("customerOwnedIPv4Pool", FIELD_REMOVABLE),
    FIELD("enableDNS64", .default_json = "false"),
    FIELD("enableResourceNameDNSAAAARecord", .default_json = "false"),
    FIELD("enableResourceNameDNSARecord", .default_json = "false"),
    FIELD("hostnameType", .values = "ip-name resource-name"),
    FIELD("ipv6CIDRBlock", .normalise = cidr_normalise),
    FIELD("mapPublicIPOnLaunch", .default_json = "false"),
    FIELD("routeTables", .default_json = "[]", .type = "[string]"),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE("vpcRef", "vpcID", "ec2/VPC", "status.vpcID"),
    REFERENCE("routeTableRefs", "routeTables", "ec2/RouteTable", "status.routeTableID"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.put = CALL("ModifySubnetAttribute",
                 "subnetID=$id mapPublicIPOnLaunch.value=mapPublicIPOnLaunch "
                 "assignIPv6AddressOnCreation.value=assignIPv6AddressOnCreation "
                 "enableDNS64.value=enableDNS64 privateDNSHostnameTypeOnLaunch=hostnameType "
                 "enableResourceNameDNSARecordOnLaunch.value=enableResourceNameDNSARecord "
                 "enableResourceNameDNSAAAARecordOnLaunch.value=enableResourceNameDNSAAAARecord"),
     .sending = SEND_EACH_CHANGE},
    {.put = CALL("ModifySubnetAttribute", "subnetID=$id customerOwnedIPv4Pool",
                 .adjust = switch_customer_pool)},
    {.fields = "routeTables",
     .get = {.run = get_route_tables, .gives = "routeTables=[].routeTableID"},
     .put = {.run = put_route_table}},
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("InvalidSubnet.Conflict", ERROR_EXISTS),
    ERROR_CODE("InvalidRouteTableID.NotFound InvalidVpcID.NotFound", ERROR_ABSENT),
    {0},
};

const struct aws_table aws_ec2_subnet = {
    .service = "ec2",
    .kind = "Subnet",
    .traits = KIND_IS_LET_GO_LATE | KIND_CREATE_IS_REPEATABLE | KIND_BLOCKS_DELETE | KIND_READS_LAG,
    .update_lag_windows = LONG_UPDATE_LAG,
    .key = "vpcID cidrBlock",
    .identity = "subnetID",
    .id_prefix = "subnet-",
    .arn = EC2_ARN("subnet"),
    .create = CALL("CreateSubnet",
                   "vpcID cidrBlock ipv6CIDRBlock ipv6Native availabilityZone availabilityZoneID "
                   "outpostARN" EC2_TAGS("subnet"),
                   .at = "subnet"),
    .read = CALL(
        "DescribeSubnets", "subnetIDs[]=$id", .at = "subnets",
        .gives = "hostnameType=" NAME_OPTIONS "hostnameType "
                 "enableResourceNameDNSARecord=" NAME_OPTIONS "enableResourceNameDNSARecord "
                 "enableResourceNameDNSAAAARecord=" NAME_OPTIONS "enableResourceNameDNSAAAARecord",
        .absent = "InvalidSubnetID.NotFound"),
    .search = CALL("DescribeSubnets",
                   "filters[0].name='vpc-id' filters[0].values[]=vpcID "
                   "filters[1].name='cidr-block' filters[1].values[]=cidrBlock",
                   .at = "subnets"),
    .list = CALL("DescribeSubnets", "filters=$filters", .at = "subnets"),
    .destroy = CALL("DeleteSubnet", "subnetID=$id", .run = ec2_delete_naming_users),
    .batch_filter = "subnet-id",
    .batch_search = "cidrBlock",
    .tagging = &ec2_tagging,
    .states = {.path = "state",
               .ready = "available",
               .unready = "unavailable",
               .failed = "failed failed-insufficient-capacity"},
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
    .check = check,
    .observe = observe_ipv6_block,
    .observes = "ipv6CIDRBlock",
    .conflicts = share_addresses,
    .hook_calls = "DescribeRouteTables AssociateRouteTable DisassociateRouteTable "
                  "ReplaceRouteTableAssociation DescribeNetworkInterfaces "
                  "DeleteNetworkInterface",
};
