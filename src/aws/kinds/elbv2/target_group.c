#include "aws/kinds/elbv2/elbv2.h"

#define GROUP "targetGroupARN=$arn"
#define HEALTH_CHECK                                                                               \
    " healthCheckEnabled healthCheckIntervalSeconds healthCheckPath healthCheckPort "              \
    "healthCheckProtocol healthCheckTimeoutSeconds healthyThresholdCount "                         \
    "unhealthyThresholdCount matcher"

/* A target that was taken out stays listed while its connections drain. */
static bool get_targets(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    json_auto_t *listed = NULL;
    if (!aws_list(task, "DescribeTargetHealth", GROUP, "targetHealthDescriptions", &listed, err))
        return false;
    *reply = json_array();
    size_t index;
    json_t *description;
    json_array_foreach (listed, index, description)
        if (!text_is_one_of(json_text_at(description, "targetHealth.state"),
                            "draining unhealthy.draining"))
            json_array_append(*reply, json_at(description, "target"));
    return true;
}

static void check(const json_t *spec, json_t *problems)
{
    if (!aws_may_be(spec, "targetType", "instance", "lambda") &&
        !(aws_may_have(spec, "port") && aws_may_have(spec, "protocol") &&
          aws_may_have(spec, "vpcID vpcRef")))
        aws_problem(problems, "targetType",
                    "unless its target is a function, a group needs port, protocol and vpcID");
}

static const struct aws_field FIELDS[] = {
    FIELD("attributes", .is_pairs = true),
    FIELD("targetType", .default_json = "\"instance\"", .values = "instance ip lambda alb"),
    FIELD("targets.id", .is_required = true),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE("vpcRef", "vpcID", "ec2/VPC", "status.vpcID"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.put = CALL("ModifyTargetGroup", GROUP HEALTH_CHECK)},
    ELBV2_ATTRIBUTES("TargetGroup", GROUP),
    {.each = "targets",
     .get = {.run = get_targets, .gives = "targets=."},
     .put = CALL("RegisterTargets", GROUP " targets[]=$item"),
     .remove = CALL("DeregisterTargets", GROUP " targets[]=$item")},
    {0},
};

static const struct aws_error ERRORS[] = {
    /* An instance that is not running yet. */
    ERROR_CODE("InvalidTarget", ERROR_ABSENT),
    {0},
};

static const struct aws_need NEEDS[] = {
    NEED("ec2:DescribeVpcs"),
    {0},
};

const struct aws_table aws_elbv2_target_group = {
    .service = "elbv2",
    .kind = "TargetGroup",
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_BLOCKS_DELETE | KIND_READS_LAG,
    .name_path = "name",
    .name_limit = 32,
    .key = "name",
    .identity = "arn=targetGroupARN",
    .arn = "targetGroupARN",
    .create = CALL("CreateTargetGroup",
                   "name targetType protocol protocolVersion port vpcID ipAddressType "
                   "tags=$tags" HEALTH_CHECK,
                   .at = "targetGroups[0]", .run = elbv2_create),
    .read = CALL("DescribeTargetGroups", "targetGroupARNs[]=$arn", .at = "targetGroups",
                 .gives = "name=targetGroupName", .absent = "TargetGroupNotFound"),
    .search = CALL("DescribeTargetGroups", "names[]=name", .at = "targetGroups",
                   .absent = "TargetGroupNotFound"),
    .list = CALL("DescribeTargetGroups", .at = "targetGroups"),
    .destroy = CALL("DeleteTargetGroup", GROUP),
    .tagging = &elbv2_tagging,
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
    .check = check,
    .needs = NEEDS,
    .hook_calls = "DescribeTargetHealth",
};
