#include "aws/kinds/elbv2/elbv2.h"

#define BALANCER "loadBalancerARN=$arn"

static bool observe_mappings(struct aws_task *task, struct error *err)
{
    json_t *mappings = json_array();
    size_t index;
    json_t *zone;
    json_array_foreach (json_at(task->raw, "availabilityZones"), index, zone)
        json_array_append_new(mappings,
                              aws_bind(task, "subnetID .=loadBalancerAddresses[0]", zone));
    json_put(task->observed, "subnetMappings", mappings);
    return true;
}

/* The call takes the subnets every time, in one of their two forms. */
static bool keep_subnets(struct aws_task *task, json_t *request, struct error *err)
{
    if (!aws_has(request, "subnets subnetMappings"))
        json_put(request, "subnets", json_share(json_at(task->observed, "subnets")));
    return true;
}

static bool check_groups(struct aws_task *task, struct error *err)
{
    if (!text_equal(json_text_at(task->observed, "type"), "network") ||
        !aws_changed(task, "securityGroups") || aws_has(task->observed, "securityGroups"))
        return true;
    error_format(err, ERROR_REFUSED,
                 "a network balancer that was made without security groups can never have any");
    return error_hint(err, "give it another name too, so that it is replaced");
}

static void check(const json_t *spec, json_t *problems)
{
    if (!aws_may_have(spec, "subnets subnetRefs subnetMappings") ||
        (aws_has(spec, "subnets subnetRefs") && aws_has(spec, "subnetMappings")))
        aws_problem(problems, "subnets", "give one of subnets, subnetRefs and subnetMappings");
    if (text_starts_with(json_text_at(spec, "name"), "internal-"))
        aws_problem(problems, "name", "AWS keeps names that begin with internal- for itself");
}

static const struct aws_field FIELDS[] = {
    FIELD("attributes", .is_pairs = true),
    FIELD("ipAddressType", .default_json = "\"ipv4\""),
    FIELD("scheme", .default_json = "\"internet-facing\"", .values = "internet-facing internal"),
    FIELD("type", .default_json = "\"application\"", .values = "application network gateway"),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE("securityGroupRefs", "securityGroups", "ec2/SecurityGroup", "status.id"),
    REFERENCE("subnetMappings.subnetRef", "subnetID", "ec2/Subnet", "status.subnetID"),
    REFERENCE("subnetRefs", "subnets", "ec2/Subnet", "status.subnetID"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.put = CALL("SetSecurityGroups", BALANCER " securityGroups")},
    {.put = CALL("SetSubnets", BALANCER " subnets subnetMappings enablePrefixForIPv6SourceNAT",
                 .adjust = keep_subnets)},
    {.put = CALL("SetIpAddressType", BALANCER " ipAddressType")},
    ELBV2_ATTRIBUTES("LoadBalancer", BALANCER),
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("InvalidSubnet", ERROR_ABSENT, "no internet gateway"),
    ERROR_CODE("OperationNotPermitted", ERROR_REFUSED, "deletion protection",
               "set the attribute deletion_protection.enabled to false, and apply, first"),
    /* The policy of the bucket for its logs is new. */
    ERROR_CODE("InvalidConfigurationRequest", ERROR_ABSENT, "Access Denied for bucket"),
    {0},
};

static const struct aws_content CONTENTS[] = {
    {"elbv2/Listener", CALL("DescribeListeners", "loadBalancerARN=$arn", .at = "listeners",
                            .gives = "arn=listenerARN", .absent = "LoadBalancerNotFound")},
    {0},
};

static const struct aws_need NEEDS[] = {
    NEED("ec2:DescribeAccountAttributes ec2:DescribeInternetGateways "
         "ec2:DescribeSecurityGroups ec2:DescribeSubnets ec2:DescribeVpcs "
         "ec2:GetSecurityGroupsForVpc iam:CreateServiceLinkedRole"),
    {0},
};

const struct aws_table aws_elbv2_load_balancer = {
    .service = "elbv2",
    .kind = "LoadBalancer",
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG,
    .name_path = "name",
    .name_limit = 32,
    .key = "name",
    .identity = "arn=loadBalancerARN",
    .arn = "loadBalancerARN",
    .create = CALL("CreateLoadBalancer",
                   "name type scheme subnets subnetMappings securityGroups ipAddressType "
                   "customerOwnedIPv4Pool enablePrefixForIPv6SourceNAT tags=$tags",
                   .at = "loadBalancers[0]"),
    .read = CALL("DescribeLoadBalancers", "loadBalancerARNs[]=$arn", .at = "loadBalancers",
                 .gives = "name=loadBalancerName subnets=availabilityZones[].subnetID",
                 .absent = "LoadBalancerNotFound"),
    .search = CALL("DescribeLoadBalancers", "names[]=name", .at = "loadBalancers",
                   .absent = "LoadBalancerNotFound"),
    .list = CALL("DescribeLoadBalancers", .at = "loadBalancers"),
    .destroy = CALL("DeleteLoadBalancer", BALANCER),
    .tagging = &elbv2_tagging,
    .states = {.path = "state.code",
               .ready = "active active_impaired",
               .failed = "failed",
               .reason = "state.reason"},
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .contents = CONTENTS,
    .errors = ERRORS,
    .check = check,
    .check_update = check_groups,
    .observe = observe_mappings,
    .observes = "subnetMappings",
    .needs = NEEDS,
};
