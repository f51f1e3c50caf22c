#include "aws/kinds/ec2/ec2.h"

static bool get_associations(struct aws_task *task, json_t *request, json_t **reply,
                             struct error *err)
{
    return ec2_get_associations(task, "association.gateway-id", reply, err);
}

static bool disassociate(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    json_auto_t *associations = NULL;
    if (!get_associations(task, NULL, &associations, err))
        return false;

    size_t index;
    json_t *association;
    json_array_foreach (associations, index, association) {
        json_auto_t *undo = aws_bind(task, "associationID=routeTableAssociationID", association);
        if (text_equal(json_text_at(association, "routeTableID"), aws_variable(task, "item")))
            return aws_send(task, "DisassociateRouteTable", undo, NULL, err);
    }
    return true;
}

/* A gateway cannot leave a VPC that has public addresses, and when a VPC is replaced those go last.
 * So another VPC gets another gateway, while a detached one is only attached again. */
static bool fix_vpc(struct aws_task *task, const struct lifecycle *lifecycle, struct error *err)
{
    json_put(task->spec, "homeVPC", json_share(json_at(task->spec, "vpc")));
    return true;
}

static const struct aws_reference REFERENCES[] = {
    REFERENCE("vpcRef", "vpc", "ec2/VPC", "status.vpcID"),
    REFERENCE("routeTableRefs", "routeTables", "ec2/RouteTable", "status.routeTableID"),
    {0},
};

static const struct aws_field FIELDS[] = {
    FIELD("homeVPC", .type = "string", .is_hidden = true),
    FIELD("vpc", .type = "string"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.each = "vpc",
     .put = CALL("AttachInternetGateway", "internetGatewayID=$id vpcID=$item"),
     .remove = CALL("DetachInternetGateway", "internetGatewayID=$id vpcID=$item",
                    .absent = "Gateway.NotAttached"),
     .is_detached_first = true},
    {.each = "routeTables",
     .get = {.run = get_associations, .gives = "routeTables=[].routeTableID"},
     .put = CALL("AssociateRouteTable", "gatewayID=$id routeTableID=$item"),
     .remove = {.run = disassociate},
     .is_detached_first = true},
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE(
        "InvalidInternetGatewayID.NotFound InvalidRouteTableID.NotFound InvalidVpcID.NotFound",
        ERROR_ABSENT),
    {0},
};

const struct aws_table aws_ec2_internet_gateway = {
    .service = "ec2",
    .kind = "InternetGateway",
    .traits = KIND_IS_LET_GO_LATE | KIND_READS_LAG,
    .update_lag_windows = LONG_UPDATE_LAG,
    .identity = "internetGatewayID",
    .id_prefix = "igw-",
    .arn = EC2_ARN("internet-gateway"),
    .create = CALL("CreateInternetGateway", EC2_TAGS("internet-gateway"), .at = "internetGateway"),
    .read =
        CALL("DescribeInternetGateways", "internetGatewayIDs[]=$id", .at = "internetGateways",
             .gives = "vpc=attachments[0].vpcID", .absent = "InvalidInternetGatewayID.NotFound"),
    .list = CALL("DescribeInternetGateways", "filters=$filters", .at = "internetGateways"),
    .destroy = CALL("DeleteInternetGateway", "internetGatewayID=$id"),
    .batch_filter = "internet-gateway-id",
    .tagging = &ec2_tagging,
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
    .prepare = fix_vpc,
    .hook_calls = "DescribeRouteTables DisassociateRouteTable",
};
