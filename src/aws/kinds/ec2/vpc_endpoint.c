#include "aws/kinds/ec2/ec2.h"
#include "aws/kinds/iam/iam.h"

#define FULL_ACCESS                                                                                \
    "\"{\\\"Statement\\\":[{\\\"Effect\\\":\\\"Allow\\\",\\\"Principal\\\":\\\"*\\\","             \
    "\\\"Action\\\":\\\"*\\\",\\\"Resource\\\":\\\"*\\\"}]}\""

/* One call adds and removes, so a subnet can take the place of another in its zone. */
static bool add_differences(struct aws_task *task, json_t *request, struct error *err)
{
    static const struct {
        const char *field, *add, *remove;
    } LISTS[] = {
        {"routeTableIDs", "addRouteTableIDs", "removeRouteTableIDs"},
        {"securityGroupIDs", "addSecurityGroupIDs", "removeSecurityGroupIDs"},
        {"subnetIDs", "addSubnetIDs", "removeSubnetIDs"},
    };
    for (size_t i = 0; i < COUNT_OF(LISTS); i++) {
        const json_t *wanted = json_at(task->spec, LISTS[i].field);
        const json_t *held = json_at(task->observed, LISTS[i].field);
        if (aws_changed(task, LISTS[i].field)) {
            aws_put_unless_blank(request, LISTS[i].add, aws_texts_not_in(wanted, held));
            aws_put_unless_blank(request, LISTS[i].remove, aws_texts_not_in(held, wanted));
        }
    }
    return true;
}

/* This call reports a failure inside a successful reply. */
static bool delete_endpoint(struct aws_task *task, json_t *request, json_t **reply,
                            struct error *err)
{
    json_auto_t *outcome = NULL;
    if (!aws_send(task, "DeleteVpcEndpoints", request, &outcome, err))
        return false;
    const char *code = json_text_at(outcome, "unsuccessful[0].error.code");
    const char *message = json_text_at(outcome, "unsuccessful[0].error.message");
    if (!code || text_ends_with(code, ".NotFound"))
        return true;
    return error_set(err, text_equal(code, "InvalidState") ? ERROR_BUSY : ERROR_FAILED, "%s: %s",
                     code, message ? message : "it was not deleted");
}

static void check(const json_t *spec, json_t *problems)
{
    iam_check_document(spec, "policyDocument", problems);
    if (!aws_may_have(spec, "serviceName serviceRef serviceNetworkARN"))
        aws_problem(problems, "serviceName", "serviceName or serviceRef is required");
}

static const struct aws_field FIELDS[] = {
    FIELD("policyDocument", FIELD_JSON, FULL_ACCESS, iam_policy_is_met),
    FIELD("routeTableIDs", .default_json = "[]"),
    FIELD("subnetIDs", .default_json = "[]"),
    FIELD("vpcEndpointType", .default_json = "\"Gateway\"",
          .values = "Gateway GatewayLoadBalancer Interface Resource ServiceNetwork"),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE("routeTableRefs", "routeTableIDs", "ec2/RouteTable", "status.routeTableID"),
    REFERENCE("securityGroupRefs", "securityGroupIDs", "ec2/SecurityGroup", "status.id"),
    REFERENCE("serviceRef", "serviceName", "ec2/VPCEndpointServiceConfiguration",
              "status.serviceName"),
    REFERENCE("subnetRefs", "subnetIDs", "ec2/Subnet", "status.subnetID"),
    REFERENCE("vpcRef", "vpcID", "ec2/VPC", "status.vpcID"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.fields = "routeTableIDs securityGroupIDs subnetIDs",
     .put = CALL("ModifyVpcEndpoint",
                 "vpcEndpointID=$id policyDocument ipAddressType dnsOptions privateDNSEnabled",
                 .adjust = add_differences),
     .sending = SEND_CHANGED,
     .is_slow = true},
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("InvalidState", ERROR_BUSY),
    {0},
};

static const struct aws_need NEEDS[] = {
    NEED("ec2:DescribeVpcs route53:AssociateVPCWithHostedZone", "subnetIDs privateDNSEnabled"),
    {0},
};

const struct aws_table aws_ec2_vpc_endpoint = {
    .service = "ec2",
    .kind = "VPCEndpoint",
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG,
    .identity = "vpcEndpointID",
    .id_prefix = "vpce-",
    .arn = EC2_ARN("vpc-endpoint"),
    .create = CALL("CreateVpcEndpoint",
                   "vpcID vpcEndpointType serviceName serviceNetworkARN serviceRegion "
                   "policyDocument routeTableIDs securityGroupIDs subnetIDs ipAddressType "
                   "dnsOptions privateDNSEnabled clientToken=$token" EC2_TAGS("vpc-endpoint"),
                   .at = "vpcEndpoint"),
    .read = CALL("DescribeVpcEndpoints", "vpcEndpointIDs[]=$id", .at = "vpcEndpoints",
                 .gives = "securityGroupIDs=groups[].groupID",
                 .absent = "InvalidVpcEndpointId.NotFound InvalidVpcEndpoint.NotFound"),
    .list = CALL("DescribeVpcEndpoints", "filters=$filters", .at = "vpcEndpoints"),
    .destroy = CALL("DeleteVpcEndpoints", "vpcEndpointIDs[]=$id", .run = delete_endpoint),
    .batch_filter = "vpc-endpoint-id",
    .tagging = &ec2_tagging,
    /* The API's reference capitalises these, and the service does not. */
    .states = {.path = "state",
               .ready = "available Available",
               .unready = "pendingAcceptance PendingAcceptance partial Partial",
               .failed = "failed Failed rejected Rejected expired Expired",
               .deleting = "deleting Deleting",
               .gone = "deleted Deleted",
               .reason = "failureReason"},
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
    .check = check,
    .needs = NEEDS,
};
