#include "aws/kinds/rds/rds.h"

static const struct aws_reference REFERENCES[] = {
    REFERENCE("subnetRefs", "subnetIDs", "ec2/Subnet", "status.subnetID"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.put = CALL("ModifyDBSubnetGroup",
                 "dbSubnetGroupName=$name dbSubnetGroupDescription=description subnetIDs"),
     .sending = SEND_MERGED},
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("InvalidDBSubnetGroupStateFault", ERROR_IN_USE),
    {0},
};

static const struct aws_tagging TAGGING = {
    .get = CALL("ListTagsForResource", "resourceName=$arn", .at = "tagList"),
    RDS_TAG_WRITES,
};

static const struct aws_need NEEDS[] = {
    NEED("iam:CreateServiceLinkedRole"),
    {0},
};

const struct aws_table aws_rds_db_subnet_group = {
    .service = "rds",
    .kind = "DBSubnetGroup",
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_BLOCKS_DELETE | KIND_NAME_IS_LOWER_CASE,
    .name_path = "name",
    .name_limit = 255,
    .key = "name",
    .identity = "name=dbSubnetGroupName",
    .locate = "name",
    .arn = "dbSubnetGroupARN",
    .create =
        CALL("CreateDBSubnetGroup",
             "dbSubnetGroupName=name dbSubnetGroupDescription=description subnetIDs tags=$tags",
             .at = "dbSubnetGroup"),
    .read = CALL("DescribeDBSubnetGroups", "dbSubnetGroupName=$name", .at = "dbSubnetGroups",
                 .gives = "name=dbSubnetGroupName description=dbSubnetGroupDescription "
                          "subnetIDs=subnets[].subnetIdentifier",
                 .absent = "DBSubnetGroupNotFoundFault"),
    .list = CALL("DescribeDBSubnetGroups", .at = "dbSubnetGroups"),
    .destroy = CALL("DeleteDBSubnetGroup", "dbSubnetGroupName=$name"),
    .tagging = &TAGGING,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
    .needs = NEEDS,
};
