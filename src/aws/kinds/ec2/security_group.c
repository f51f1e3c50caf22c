#include "aws/kinds/ec2/cidr.h"
#include "aws/kinds/ec2/ec2.h"
#include "aws/kinds/ec2/security_rules.h"

static void split_rules(json_t *spec)
{
    for (struct words field = {.rest = "ingressRules egressRules"}; words_next(&field);)
        json_put(spec, field.word,
                 security_rules_split(json_at(spec, field.word), json_at(spec, "name")));
}

/* The VPC is part of the key, so the default one has to be named. */
static bool prepare(struct aws_task *task, const struct lifecycle *lifecycle, struct error *err)
{
    split_rules(task->spec);
    if (!json_is_blank(json_at(task->spec, "vpcID")) || lifecycle->adoption_fields)
        return true;

    json_auto_t *vpcs = NULL;
    if (!aws_list_shared(task, "DescribeVpcs",
                         "filters[].name='is-default' filters[].values[]='true'", "vpcs", &vpcs,
                         err))
        return false;
    if (json_is_blank(vpcs))
        return error_set(err, ERROR_INVALID, "vpcID or vpcRef is required: %s has no default VPC",
                         aws_variable(task, "region"));
    json_put(task->spec, "vpcID", json_share(json_at(vpcs, "[0].vpcID")));
    return true;
}

static bool observe(struct aws_task *task, struct error *err)
{
    split_rules(task->observed);
    return security_rules_name_groups(task, "ingressRules", err) &&
           security_rules_name_groups(task, "egressRules", err);
}

static bool put_rules(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    return security_rules_write(task, "ingressRules", "Ingress", err) &&
           security_rules_write(task, "egressRules", "Egress", err);
}

static void check(const json_t *spec, json_t *problems)
{
    if (text_starts_with(json_text_at(spec, "name"), "sg-"))
        aws_problem(problems, "name", "a security group's name cannot begin with sg-");
    security_rules_check(spec, "ingressRules", problems);
    security_rules_check(spec, "egressRules", problems);
}

#define RULE_FIELDS(rules, default_rules)                                                          \
    FIELD(rules, FIELD_LATE, default_rules, .type = "[IpPermission]"),                             \
        FIELD(rules ".ipRanges.cidrIP", .normalise = cidr_normalise),                              \
        FIELD(rules ".ipv6Ranges.cidrIPv6", .normalise = cidr_normalise),                          \
        FIELD(rules ".userIDGroupPairs.peeringStatus",                                             \
              .refusal = "AWS reports it, and it cannot be set")

static const struct aws_field FIELDS[] = {
    RULE_FIELDS("ingressRules", "[]"),
    RULE_FIELDS("egressRules",
                "[{\"ipProtocol\": \"-1\", \"ipRanges\": [{\"cidrIP\": \"0.0.0.0/0\"}]}]"),
    {0},
};

#define PEER_REFERENCES(rules)                                                                     \
    REFERENCE(rules ".userIDGroupPairs.groupRef", "groupID", "ec2/SecurityGroup", "status.id",     \
              .is_late = true),                                                                    \
        REFERENCE(NULL, rules ".userIDGroupPairs.groupName", "ec2/SecurityGroup",                  \
                  .is_late = true),                                                                \
        REFERENCE(rules ".userIDGroupPairs.vpcRef", "vpcID", "ec2/VPC", "status.vpcID")

static const struct aws_reference REFERENCES[] = {
    REFERENCE("vpcRef", "vpcID", "ec2/VPC", "status.vpcID"),
    PEER_REFERENCES("ingressRules"),
    PEER_REFERENCES("egressRules"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.fields = "ingressRules egressRules",
     .get = CALL("DescribeSecurityGroupRules", "filters[].name='group-id' filters[].values[]=$id",
                 .at = "securityGroupRules", .status = "rules=."),
     .put = {.run = put_rules}},
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("InvalidGroup.Duplicate", ERROR_EXISTS),
    /* The rules are not what the last read showed. */
    ERROR_CODE("InvalidPermission.Duplicate InvalidPermission.NotFound", ERROR_CONFLICT),
    {0},
};

const struct aws_table aws_ec2_security_group = {
    .service = "ec2",
    .kind = "SecurityGroup",
    .traits = KIND_IS_LET_GO_LATE | KIND_CREATE_IS_REPEATABLE | KIND_BLOCKS_DELETE | KIND_READS_LAG,
    .name_path = "name",
    .name_limit = 255,
    .key = "vpcID name",
    .identity = "id=groupID",
    .id_prefix = "sg-",
    .arn = EC2_ARN("security-group"),
    .create =
        CALL("CreateSecurityGroup", "groupName=name description vpcID" EC2_TAGS("security-group")),
    .read = CALL(
        "DescribeSecurityGroups", "groupIDs[]=$id", .at = "securityGroups",
        .gives = "name=groupName ingressRules=ipPermissions egressRules=ipPermissionsEgress",
        .status = "id=groupID", .absent = "InvalidGroup.NotFound InvalidSecurityGroupID.NotFound"),
    .search = CALL("DescribeSecurityGroups",
                   "filters[0].name='vpc-id' filters[0].values[]=vpcID "
                   "filters[1].name='group-name' filters[1].values[]=name",
                   .at = "securityGroups"),
    .list = CALL("DescribeSecurityGroups", "filters=$filters", .at = "securityGroups"),
    .destroy = CALL("DeleteSecurityGroup", "groupID=$id", .run = ec2_delete_naming_users),
    .batch_filter = "group-id",
    .batch_search = "groupName",
    .tagging = &ec2_tagging,
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
    .check = check,
    .prepare = prepare,
    .observe = observe,
    .hook_calls = "DescribeVpcs AuthorizeSecurityGroupIngress AuthorizeSecurityGroupEgress "
                  "RevokeSecurityGroupIngress RevokeSecurityGroupEgress "
                  "UpdateSecurityGroupRuleDescriptionsIngress "
                  "UpdateSecurityGroupRuleDescriptionsEgress DescribeNetworkInterfaces "
                  "DeleteNetworkInterface",
};
