/* Takes from a VPC's default security group the rules that AWS gives it. Unlike CDK's handler, a
 * delete does not put them back. */
#include "aws/cloudformation/kinds.h"

static bool is_default_rule(const json_t *rule)
{
    return text_equal(json_text_at(rule, "IpProtocol"), "-1") &&
           (json_is_true(json_at(rule, "IsEgress"))
                ? text_equal(json_text_at(rule, "CidrIpv4"), "0.0.0.0/0")
                : json_same(json_at(rule, "ReferencedGroupInfo.GroupId"),
                            json_at(rule, "GroupId")));
}

static bool default_rules(const struct call *call, const json_t *identity, json_t **ret,
                          struct error *err)
{
    json_auto_t *input = json_pack("{s[{ss, s[O]}]}", "Filters", "Name", "group-id", "Values",
                                   json_at(identity, "GroupId"));
    const struct aws_request request = {
        .service = "ec2", .operation = "DescribeSecurityGroupRules", .input = input};
    json_auto_t *rules = NULL;
    if (!aws_driver_call(direct_driver_of(call), call, &request, "SecurityGroupRules", &rules, err))
        return false;
    *ret = json_array();
    for (size_t i = 0; i < json_array_size(rules); i++)
        if (is_default_rule(json_array_get(rules, i)))
            json_array_append(*ret, json_array_get(rules, i));
    return true;
}

/* The restriction exists for as long as those rules do not. */
static bool read_restriction(const struct call *call, struct object *object, struct error *err)
{
    json_auto_t *rules = NULL;
    if (!default_rules(call, object->identity, &rules, err))
        return false;
    object->fields = json_is_blank(rules) ? json_pack("{s{}}", "spec") : NULL;
    return true;
}

static bool restrict_group(const struct call *call, const json_t *identity, const json_t *spec,
                           const json_t *marks, struct receipt *receipt, struct error *err)
{
    json_auto_t *rules = NULL;
    if (!default_rules(call, identity, &rules, err))
        return false;
    for (size_t i = 0; i < json_array_size(rules); i++) {
        const json_t *rule = json_array_get(rules, i);
        json_t *input = json_pack("{sO, s[O]}", "GroupId", json_at(identity, "GroupId"),
                                  "SecurityGroupRuleIds", json_at(rule, "SecurityGroupRuleId"));
        if (!template_send(call,
                           json_is_true(json_at(rule, "IsEgress"))
                               ? "ec2:RevokeSecurityGroupEgress"
                               : "ec2:RevokeSecurityGroupIngress",
                           input, NULL, err))
            return false;
    }
    return true;
}

static const struct field FIELDS[] = {{"spec.GroupId", .traits = FIELD_FIXED}};

const struct template_kind default_group_restriction = {
    .kind = {GROUP_OF("ec2"), "DefaultGroupRestriction",
             KIND_UNMARKABLE | KIND_IS_NEVER_DELETED | KIND_CREATE_IS_REPEATABLE, FIELDS,
             .field_count = COUNT_OF(FIELDS)},
    .schema = "spec: {GroupId: string}",
    .key = "GroupId",
    .reads = "ec2:DescribeSecurityGroupRules",
    .writes = "ec2:RevokeSecurityGroupEgress ec2:RevokeSecurityGroupIngress",
    .read = read_restriction,
    .put = restrict_group,
};
