#include "aws/kinds/ec2/cidr.h"
#include "aws/kinds/ec2/ec2.h"

#include "base/placeholder.h"

#define ATTRIBUTE(field, attribute)                                                                \
    {                                                                                              \
        .get = CALL("DescribeVpcAttribute", "vpcID=$id attribute='" attribute "'",                 \
                    .gives = field "=" field ".value"),                                            \
        .put = CALL("ModifyVpcAttribute", "vpcID=$id " field ".value=" field)                      \
    }

static bool is_live(const json_t *association, const char *state_path)
{
    return text_is_one_of(json_text_at(association, state_path), "associating associated");
}

static const json_t *amazon_ipv6_association(const json_t *vpc)
{
    size_t index;
    json_t *association;
    json_array_foreach (json_at(vpc, "ipv6CIDRBlockAssociationSet"), index, association) {
        const char *pool = json_text_at(association, "ipv6Pool");
        if (is_live(association, "ipv6CIDRBlockState.state") &&
            (!pool || !*pool || text_equal(pool, "Amazon")))
            return association;
    }
    return NULL;
}

static bool observe_blocks(struct aws_task *task, struct error *err)
{
    json_t *blocks = json_pack("[O*]", json_at(task->raw, "cidrBlock"));
    size_t index;
    json_t *association;
    json_array_foreach (json_at(task->raw, "cidrBlockAssociationSet"), index, association) {
        const char *block = json_text_at(association, "cidrBlock");
        const char *state = json_text_at(association, "cidrBlockState.state");
        if (block && is_live(association, "cidrBlockState.state"))
            json_strings_add(blocks, block);
        if (block && text_equal(state, "associating"))
            aws_set_state(task, OBJECT_PENDING, "%s is being associated", block);
    }
    json_put(task->observed, "cidrBlocks", blocks);

    const json_t *ipv6 = amazon_ipv6_association(task->raw);
    json_put(task->observed, "amazonProvidedIPv6CIDRBlock", json_boolean(ipv6));
    if (text_equal(json_text_at(ipv6, "ipv6CIDRBlockState.state"), "associating"))
        aws_set_state(task, OBJECT_PENDING, "its IPv6 block is being associated");
    return true;
}

static bool name_association(struct aws_task *task, json_t *request, struct error *err)
{
    size_t index;
    json_t *association;
    json_array_foreach (json_at(task->raw, "cidrBlockAssociationSet"), index, association)
        if (is_live(association, "cidrBlockState.state") &&
            text_equal(json_text_at(association, "cidrBlock"), aws_variable(task, "item")))
            bindings_apply("associationID", association, NULL, request);
    return true;
}

static bool put_amazon_ipv6(struct aws_task *task, json_t *request, json_t **reply,
                            struct error *err)
{
    if (json_is_true(json_at(request, "amazonProvidedIPv6CIDRBlock"))) {
        bindings_apply("ipv6CIDRBlockNetworkBorderGroup", task->spec, NULL, request);
        return aws_send_once(task, "AssociateVpcCidrBlock", request, NULL, err);
    }
    json_auto_t *removal = aws_bind(task, "associationID", amazon_ipv6_association(task->raw));
    return aws_send(task, "DisassociateVpcCidrBlock", removal, NULL, err);
}

/* Gives the requests that would revoke the default group's own two rules, by operation. */
static bool find_default_rules(struct aws_task *task, json_t **ret, struct error *err)
{
    json_auto_t *groups = NULL;
    if (!aws_list(task, "DescribeSecurityGroups",
                  "filters[0].name='vpc-id' filters[0].values[]=$id "
                  "filters[1].name='group-name' filters[1].values[]='default'",
                  "securityGroups", &groups, err))
        return false;

    const json_t *group = json_array_get(groups, 0);
    *ret = json_object();
    size_t index;
    json_t *rule;
    json_array_foreach (json_at(group, "ipPermissions"), index, rule) {
        json_auto_t *peers = source_value("userIDGroupPairs[].groupID", rule, NULL);
        if (text_equal(json_text_at(rule, "ipProtocol"), "-1") &&
            json_strings_have(peers, json_text_at(group, "groupID")))
            json_put(*ret, "RevokeSecurityGroupIngress",
                     aws_bind(task,
                              "groupID ipPermissions[].ipProtocol='-1' "
                              "ipPermissions[].userIDGroupPairs[].groupID=groupID",
                              group));
    }
    json_array_foreach (json_at(group, "ipPermissionsEgress"), index, rule) {
        json_auto_t *blocks = source_value("ipRanges[].cidrIP", rule, NULL);
        if (text_equal(json_text_at(rule, "ipProtocol"), "-1") &&
            json_strings_have(blocks, "0.0.0.0/0"))
            json_put(*ret, "RevokeSecurityGroupEgress",
                     aws_bind(task,
                              "groupID ipPermissions[].ipProtocol='-1' "
                              "ipPermissions[].ipRanges[].cidrIP='0.0.0.0/0'",
                              group));
    }
    return true;
}

static bool get_default_rules(struct aws_task *task, json_t *request, json_t **reply,
                              struct error *err)
{
    json_auto_t *revocations = NULL;
    if (!find_default_rules(task, &revocations, err))
        return false;
    bool exist = !json_is_blank(revocations);
    *reply = json_pack("{sb, sb}", "exist", exist, "areGone", !exist);
    return true;
}

static bool revoke_default_rules(struct aws_task *task, json_t *request, json_t **reply,
                                 struct error *err)
{
    json_auto_t *revocations = NULL;
    if (!find_default_rules(task, &revocations, err))
        return false;
    const char *operation;
    json_t *revocation;
    json_object_foreach (revocations, operation, revocation)
        if (!aws_send(task, operation, revocation, NULL, err))
            return false;
    return true;
}

/* Allowing the rules does not ask for them back. */
static bool ban_is_met(const json_t *want, const json_t *have)
{
    return !json_is_true(want) || json_is_true(have);
}

/* The first block is the only one that cannot change, so it is compared by itself. */
static bool name_primary_block(struct aws_task *task, const struct lifecycle *lifecycle,
                               struct error *err)
{
    const json_t *blocks = json_at(task->spec, "cidrBlocks");
    json_put(task->spec, "primaryCIDRBlock",
             json_share(unknown_source(blocks) ? blocks : json_array_get(blocks, 0)));
    return true;
}

static void check(const json_t *spec, json_t *problems)
{
    const json_t *blocks = json_at(spec, "cidrBlocks");
    if (json_is_blank(blocks) && !json_at(spec, "ipv4IPAMPoolID"))
        aws_problem(problems, "cidrBlocks", "a VPC needs cidrBlocks or ipv4IPAMPoolID");
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        AUTO_FREE char *path = text_format("cidrBlocks[%zu]", i);
        cidr_check(json_array_get(blocks, i), path, problems);
    }
}

static const struct aws_field FIELDS[] = {
    FIELD("amazonProvidedIPv6CIDRBlock", FIELD_SHRINKS_LAST, "false"),
    FIELD("cidrBlocks", FIELD_SHRINKS_LAST),
    FIELD("disallowSecurityGroupDefaultRules", .is_met = ban_is_met, .type = "boolean"),
    FIELD("enableDNSHostnames", .default_json = "false"),
    FIELD("enableDNSSupport", .default_json = "true"),
    FIELD("enableNetworkAddressUsageMetrics", .default_json = "false"),
    FIELD("instanceTenancy", .values = "default dedicated"),
    FIELD("primaryCIDRBlock", .is_hidden = true),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    ATTRIBUTE("enableDNSSupport", "enableDnsSupport"),
    ATTRIBUTE("enableDNSHostnames", "enableDnsHostnames"),
    ATTRIBUTE("enableNetworkAddressUsageMetrics", "enableNetworkAddressUsageMetrics"),
    {.each = "cidrBlocks",
     .put = CALL("AssociateVpcCidrBlock", "vpcID=$id cidrBlock=$item"),
     .remove = CALL("DisassociateVpcCidrBlock", .adjust = name_association)},
    {.put = CALL("AssociateVpcCidrBlock", "vpcID=$id amazonProvidedIPv6CIDRBlock",
                 .run = put_amazon_ipv6)},
    {.fields = "disallowSecurityGroupDefaultRules",
     .get = {.run = get_default_rules,
             .gives = "disallowSecurityGroupDefaultRules=areGone",
             .status = "securityGroupDefaultRulesExist=exist"},
     .put = {.run = revoke_default_rules}},
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("InvalidCidrBlock.InUse", ERROR_IN_USE),
    ERROR_CODE("UnsupportedOperation", ERROR_ABSENT, "is not monitored by IPAM"),
    {0},
};

const struct aws_table aws_ec2_vpc = {
    .service = "ec2",
    .kind = "VPC",
    .traits = KIND_IS_LET_GO_LATE | KIND_BLOCKS_DELETE | KIND_READS_LAG,
    .update_lag_windows = LONG_UPDATE_LAG,
    .identity = "vpcID",
    .id_prefix = "vpc-",
    .arn = EC2_ARN("vpc"),
    .create = CALL("CreateVpc",
                   "cidrBlock=primaryCIDRBlock instanceTenancy amazonProvidedIPv6CIDRBlock "
                   "ipv4IPAMPoolID ipv4NetmaskLength ipv6CIDRBlock ipv6CIDRBlockNetworkBorderGroup "
                   "ipv6IPAMPoolID ipv6NetmaskLength ipv6Pool" EC2_TAGS("vpc"),
                   .at = "vpc"),
    .read = CALL("DescribeVpcs", "vpcIDs[]=$id", .at = "vpcs",
                 .gives = "primaryCIDRBlock=cidrBlock", .absent = "InvalidVpcID.NotFound"),
    .list = CALL("DescribeVpcs", "filters=$filters", .at = "vpcs"),
    .destroy = CALL("DeleteVpc", "vpcID=$id", .run = ec2_delete_naming_users),
    .batch_filter = "vpc-id",
    .tagging = &ec2_tagging,
    .states = {.path = "state", .ready = "available", .deleting = "deleting"},
    .fields = FIELDS,
    .settings = SETTINGS,
    .errors = ERRORS,
    .status_types = "securityGroupDefaultRulesExist=boolean",
    .check = check,
    .prepare = name_primary_block,
    .observe = observe_blocks,
    .observes = "cidrBlocks amazonProvidedIPv6CIDRBlock",
    .hook_calls = "AssociateVpcCidrBlock DisassociateVpcCidrBlock DescribeSecurityGroups "
                  "RevokeSecurityGroupIngress RevokeSecurityGroupEgress "
                  "DescribeNetworkInterfaces DescribeSubnets DescribeVpcEndpoints",
};
