/* What a read of each kind gives beyond what a person would write. A kind needs no row to be
 * imported; a row makes the result shorter, or keeps it true when it is edited. */
#include "aws/import/parts.h"

static bool note_attribute(json_t *parent, const char *name, const char *where, void *names)
{
    json_array_append(names, json_object_get(parent, name));
    return true;
}

/* A table can only be created with the definitions that its keys use. */
static void drop_unused_attributes(json_t *spec, const json_t *status)
{
    json_auto_t *used = json_array();
    aws_visit(spec, "keySchema.attributeName", note_attribute, used);
    aws_visit(spec, "globalSecondaryIndexes.keySchema.attributeName", note_attribute, used);
    aws_visit(spec, "localSecondaryIndexes.keySchema.attributeName", note_attribute, used);
    json_t *definitions = json_at(spec, "attributeDefinitions");
    for (size_t i = json_array_size(definitions); i-- > 0;)
        if (!json_strings_have(used, json_text_at(json_array_get(definitions, i), "attributeName")))
            json_array_remove(definitions, i);
}

/* Where the default version is the latest, it follows each edit unless it is pinned. */
static void unpin_latest_version(json_t *spec, const json_t *status)
{
    if (json_same(json_at(spec, "defaultVersion"), json_at(status, "latestVersion")))
        json_put(spec, "defaultVersion", NULL);
}

static void drop_vpc_of_subnet(json_t *spec, const json_t *status)
{
    if (json_at(spec, "subnetID"))
        json_put(spec, "vpcID", NULL);
}

static bool drop_own_account(json_t *parent, const char *name, const char *where, void *account)
{
    if (json_same(json_object_get(parent, name), account))
        json_object_del(parent, name);
    return true;
}

static void drop_account_of_peers(json_t *spec, const json_t *status)
{
    json_t *account = json_at(status, "ackResourceMetadata.ownerAccountID");
    aws_visit(spec, "ingressRules.userIDGroupPairs.userID", drop_own_account, account);
    aws_visit(spec, "egressRules.userIDGroupPairs.userID", drop_own_account, account);
}

/* One target group is reported in both the short form and the long. */
static void shorten_forwarding(json_t *spec, const json_t *status)
{
    size_t index;
    json_t *action;
    json_array_foreach (json_at(spec, "defaultActions"), index, action)
        if (json_at(action, "targetGroupARN") &&
            !json_is_true(json_at(action, "forwardConfig.targetGroupStickinessConfig.enabled")))
            json_put(action, "forwardConfig", NULL);
}

/* Mappings say more than the subnets only where they give addresses. */
static void choose_subnets_or_mappings(json_t *spec, const json_t *status)
{
    bool has_addresses = false;
    size_t index;
    json_t *mapping;
    json_array_foreach (json_at(spec, "subnetMappings"), index, mapping)
        has_addresses |= json_object_size(mapping) > 1;
    json_put(spec, has_addresses ? "subnets" : "subnetMappings", NULL);
}

static void drop_default_logging(json_t *spec, const json_t *status)
{
    json_auto_t *plain = json_pack("{ss, ss+}", "logFormat", "Text", "logGroup", "/aws/lambda/",
                                   json_text_at(spec, "name"));
    if (json_same(json_at(spec, "loggingConfig"), plain))
        json_put(spec, "loggingConfig", NULL);
}

/* The default groups are named for the engine's version, and so would block an upgrade. */
static void drop_default_groups(json_t *spec, const json_t *status)
{
    if (text_starts_with(json_text_at(spec, "dbParameterGroupName"), "default."))
        json_put(spec, "dbParameterGroupName", NULL);
    if (text_starts_with(json_text_at(spec, "optionGroupName"), "default:"))
        json_put(spec, "optionGroupName", NULL);
}

#define JSON(...) #__VA_ARGS__

// clang-format off
static const struct import_hints HINTS[] = {
    {"cloudfront/Distribution",
     .private = "distributionConfig.origins.items.customHeaders.items"},
    {"dynamodb/Table",
     .derived = "globalSecondaryIndexes.warmThroughput",
     .tidy = drop_unused_attributes},
    {"ec2/ElasticIPAddress",
     .derived = "address",
     .usual = JSON({"publicIPv4Pool": "amazon"})},
    {"ec2/Instance",
     .derived = "iamInstanceProfile.name placement.availabilityZone placement.availabilityZoneID "
                "privateIPAddress securityGroups kernelID ramDiskID cpuOptions",
     .private = "userData",
     .usual = JSON({"ebsOptimized": false, "placement.tenancy": "default",
                    "maintenanceOptions.autoRecovery": "default",
                    "enclaveOptions.enabled": false, "hibernationOptions.configured": false,
                    "capacityReservationSpecification.capacityReservationPreference": "open",
                    "metadataOptions.httpEndpoint": "enabled",
                    "metadataOptions.httpProtocolIPv6": "disabled",
                    "metadataOptions.instanceMetadataTags": "disabled"})},
    {"ec2/LaunchTemplate", .private = "data.userData", .tidy = unpin_latest_version},
    {"ec2/NATGateway", .tidy = drop_vpc_of_subnet},
    {"ec2/SecurityGroup", .tidy = drop_account_of_peers},
    {"ec2/Subnet",
     .derived = "availabilityZoneID",
     .usual = JSON({"ipv6Native": false, "hostnameType": "ip-name"})},
    {"ec2/VPC",
     .usual = JSON({"instanceTenancy": "default", "disallowSecurityGroupDefaultRules": false})},
    {"ec2/VPCEndpoint", .usual = JSON({"ipAddressType": "ipv4"})},
    {"ecr/Repository",
     .derived = "registryID",
     .usual = JSON({"encryptionConfiguration.encryptionType": "AES256"})},
    {"eks/Cluster", .usual = JSON({"kubernetesNetworkConfig.ipFamily": "ipv4"})},
    {"eks/Nodegroup",
     .derived = "releaseVersion launchTemplate.name",
     .usual = JSON({"capacityType": "ON_DEMAND"})},
    {"elbv2/Listener", .tidy = shorten_forwarding},
    {"elbv2/LoadBalancer",
     .usual = JSON({"attributes.deletion_protection.enabled": "false",
                    "attributes.access_logs.s3.enabled": "false",
                    "attributes.idle_timeout.timeout_seconds": "60"}),
     .tidy = choose_subnets_or_mappings},
    {"elbv2/TargetGroup",
     .usual = JSON({"healthCheckPort": "traffic-port", "healthCheckIntervalSeconds": 30,
                    "protocolVersion": "HTTP1", "ipAddressType": "ipv4",
                    "attributes.deregistration_delay.timeout_seconds": "300",
                    "attributes.load_balancing.algorithm.type": "round_robin",
                    "attributes.load_balancing.cross_zone.enabled":
                        "use_load_balancer_configuration",
                    "attributes.slow_start.duration_seconds": "0",
                    "attributes.stickiness.enabled": "false"})},
    {"lambda/Function",
     .derived = "code.sha256",
     .private = "environment.variables",
     .tidy = drop_default_logging},
    {"rds/DBInstance",
     .derived = "availabilityZone",
     .usual = JSON({"manageMasterUserPassword": false, "useDefaultProcessorFeatures": true}),
     .tidy = drop_default_groups},
    {"route53/HostedZone", .derived = "vpc"},
    {"s3/Bucket", .derived = "objectOwnership"},
    {"sqs/Queue", .usual = JSON({"fifoQueue": "false", "sqsManagedSSEEnabled": "true"})},
};
// clang-format on

const struct import_hints *import_hints_of(const struct aws_table *table)
{
    static const struct import_hints NONE = {0};
    for (size_t i = 0; i < COUNT_OF(HINTS); i++)
        if (aws_table_named(HINTS[i].kind) == table)
            return &HINTS[i];
    return &NONE;
}
