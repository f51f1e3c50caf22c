/* What AWS makes and keeps by itself, from each service's reference. */
#include "aws/discover/parts.h"
#include "aws/driver/binding.h"

#include <fnmatch.h>

struct rule {
    const char *type;
    const char *source;  /* over what the service shows, as in a binding; NULL for the id */
    const char *pattern; /* for fnmatch(), or "true" */
    const char *reason;
};

#define DEFAULT "default"
#define SERVICE "made by a service"

static const struct rule RULES[] = {
    {"AccessEntry", "principalARN", "*:role/aws-service-role/*", "service role"},
    {"AccessEntry", "username", "system:node:*", "made for nodes"},
    {"DBSubnetGroup", NULL, "default", DEFAULT},
    {"DBSubnetGroup", NULL, "default-vpc-*", DEFAULT},
    {"ElasticIPAddress", "serviceManaged", "?*", SERVICE},
    {"HostedZone", "linkedService.servicePrincipal", "?*", SERVICE},
    {"InstanceProfile", NULL, "eks-*-*-*-*-*", "made by a node group"},
    {"Key", "keyManager", "AWS", "a service's default key"},
    {"Role", "path", "/aws-service-role/*", "service role"},
    {"Role", "path", "/aws-reserved/*", "made by IAM Identity Center"},
    {"RouteTable", "associations[].main", "true", "main route table"},
    {"Secret", "owningService", "?*", SERVICE},
    {"SecurityGroup", "groupName", "default", DEFAULT},
    {"Subnet", "defaultForAZ", "true", DEFAULT},
    {"VPC", "isDefault", "true", DEFAULT},
    {"VPCEndpoint", "requesterManaged", "true", SERVICE},
    {"AWS::Athena::DataCatalog", NULL, "AwsDataCatalog", DEFAULT},
    {"AWS::Athena::WorkGroup", NULL, "primary", DEFAULT},
    {"AWS::Backup::BackupVault", NULL, "Default", DEFAULT},
    {"AWS::Backup::BackupVault", NULL, "aws/*", SERVICE},
    {"AWS::Backup::BackupPlan", NULL, "aws/*", SERVICE},
    {"AWS::Cassandra::Keyspace", NULL, "system*", DEFAULT},
    {"AWS::CloudFront::CachePolicy", "CachePolicyConfig.Name", "Managed-*", DEFAULT},
    {"AWS::CloudFront::OriginRequestPolicy", "OriginRequestPolicyConfig.Name", "Managed-*",
     DEFAULT},
    {"AWS::CloudFront::ResponseHeadersPolicy", "ResponseHeadersPolicyConfig.Name", "Managed-*",
     DEFAULT},
    {"AWS::CloudWatch::Alarm", NULL, "TargetTracking-*", "made by a scaling policy"},
    {"AWS::CodeDeploy::DeploymentConfig", NULL, "CodeDeployDefault.*", DEFAULT},
    {"AWS::EC2::PrefixList", "OwnerId", "AWS", DEFAULT},
    {"AWS::ECS::CapacityProvider", NULL, "FARGATE*", DEFAULT},
    {"AWS::ElastiCache::ParameterGroup", NULL, "default.*", DEFAULT},
    {"AWS::ElastiCache::SubnetGroup", NULL, "default", DEFAULT},
    {"AWS::ElastiCache::User", NULL, "default", DEFAULT},
    {"AWS::ElasticLoadBalancingV2::ListenerRule", "IsDefault", "true", "part of its listener"},
    {"AWS::Events::EventBus", NULL, "default", DEFAULT},
    {"AWS::Events::Rule", "Name", "AutoScalingManagedRule", SERVICE},
    {"AWS::KMS::Alias", NULL, "alias/aws/*", "a service's default key"},
    {"AWS::MemoryDB::ACL", NULL, "open-access", DEFAULT},
    {"AWS::MemoryDB::ParameterGroup", NULL, "default.*", DEFAULT},
    {"AWS::MemoryDB::User", NULL, "default", DEFAULT},
    {"AWS::RDS::DBClusterParameterGroup", NULL, "default.*", DEFAULT},
    {"AWS::RDS::DBParameterGroup", NULL, "default.*", DEFAULT},
    {"AWS::RDS::OptionGroup", NULL, "default:*", DEFAULT},
    {"AWS::Route53Resolver::ResolverRule", NULL, "rslvr-autodefined-*", DEFAULT},
    {"AWS::Route53Resolver::ResolverRuleAssociation", NULL, "rslvr-autodefined-*", DEFAULT},
    {"AWS::SSM::Document", NULL, "AWS*", DEFAULT},
    {"AWS::Scheduler::ScheduleGroup", NULL, "default", DEFAULT},
    {"AWS::XRay::Group", "GroupName", "Default", DEFAULT},
    {"AWS::XRay::SamplingRule", "SamplingRule.RuleName", "Default", DEFAULT},
};

static const char *const TAGS[][2] = {
    {"aws:autoscaling:groupName", "made by an Auto Scaling group"},
    {"aws:ec2:fleet-id", "made by a fleet"},
    {"aws:ec2spot:fleet-request-id", "made by a fleet"},
    {"aws:eks:cluster-name", "made by an EKS cluster"},
    {"aws:elasticmapreduce:job-flow-id", "made by an EMR cluster"},
    {"aws:secretsmanager:owningService", SERVICE},
    {"eks:nodegroup-name", "made by a node group"},
    {"elasticbeanstalk:environment-id", "made by Elastic Beanstalk"},
};

static bool matches(const json_t *value, const char *pattern)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (matches(json_array_get(value, i), pattern))
            return true;
    const char *text = json_is_true(value) ? "true" : json_string_value(value);
    return text && fnmatch(pattern, text, 0) == 0;
}

/* Its SOA, and the NS record at its top. */
static bool comes_with_zone(const json_t *record, const json_t *zone)
{
    const char *type = json_text_at(record, "type");
    return text_equal(type, "SOA") ||
           (text_equal(type, "NS") && json_same(json_at(record, "name"), json_at(zone, "name")));
}

const char *discover_why_aws_owns(const struct call *call, const json_t *entry, const json_t *raw,
                                  const json_t *parent)
{
    const char *type = json_text_at(entry, "type");
    for (const struct rule *rule = RULES; rule < RULES + COUNT_OF(RULES); rule++) {
        if (!text_equal(rule->type, type))
            continue;
        json_auto_t *value =
            rule->source ? source_value(rule->source, raw, NULL) : json_share(json_at(entry, "id"));
        if (matches(value, rule->pattern))
            return rule->reason;
    }
    for (size_t i = 0; i < COUNT_OF(TAGS); i++)
        if (json_object_get(json_at(entry, "tags"), TAGS[i][0]))
            return TAGS[i][1];
    if (text_equal(type, "RecordSet") && comes_with_zone(raw, parent))
        return "part of its zone";
    const json_t *owner = json_at(raw, "ownerID");
    return owner && !json_same(owner, json_at(call->place, "at.account"))
               ? "shared by another account"
               : NULL;
}

bool discover_is_edited(const json_t *entry, const json_t *raw)
{
    size_t index;
    json_t *part;
    json_array_foreach (json_at(raw, "routes"), index, part)
        if (!text_equal(json_text_at(part, "gatewayID"), "local"))
            return true;
    /* A default group starts with one rule, for its own members. */
    json_array_foreach (json_at(raw, "ipPermissions"), index, part)
        if (!json_is_blank(json_at(part, "ipRanges")) || json_at(part, "userIDGroupPairs[1]") ||
            !json_same(json_at(part, "userIDGroupPairs[0].groupID"), json_at(entry, "id")))
            return true;
    return false;
}
