#include "aws/kinds/eks/eks.h"

#include <string.h>

#define NETWORK "resourcesVPCConfig."
#define CONFIGURE(fields, ...)                                                                     \
    {                                                                                              \
        .put = CALL("UpdateClusterConfig", "name=$name " fields), .is_slow = true, __VA_ARGS__     \
    }

static const char LOG_TYPES[] = "api audit authenticator controllerManager scheduler";

static json_t *enabled_log_types(const json_t *setups)
{
    json_t *enabled = json_array();
    for (size_t i = 0; i < json_array_size(setups); i++) {
        const json_t *setup = json_array_get(setups, i);
        const json_t *types = json_at(setup, "types");
        for (size_t j = 0; json_is_true(json_at(setup, "enabled")) && j < json_array_size(types);
             j++)
            if (json_is_string(json_array_get(types, j)))
                json_strings_add(enabled, json_string_value(json_array_get(types, j)));
    }
    return enabled;
}

static bool logging_is_met(const json_t *want, const json_t *have)
{
    json_auto_t *wanted = enabled_log_types(want);
    json_auto_t *held = enabled_log_types(have);
    return aws_meets(wanted, held);
}

/* A type that the request does not mention would stay as it is. */
static bool mention_every_log_type(struct aws_task *task, json_t *request, struct error *err)
{
    json_auto_t *enabled = enabled_log_types(json_at(request, "logging.clusterLogging"));
    json_auto_t *disabled = json_array();
    for (struct words type = {.rest = LOG_TYPES}; words_next(&type);)
        if (!json_strings_have(enabled, type.word))
            json_strings_add(disabled, type.word);

    json_t *setups = json_array();
    if (!json_is_blank(enabled))
        json_array_append_new(setups, json_pack("{sb, sO}", "enabled", true, "types", enabled));
    if (!json_is_blank(disabled))
        json_array_append_new(setups, json_pack("{sb, sO}", "enabled", false, "types", disabled));
    json_put(request, "logging.clusterLogging", setups);
    return true;
}

static long minor_version(const char *version)
{
    const char *dot = version ? strchr(version, '.') : NULL;
    return dot ? strtol(dot + 1, NULL, 10) : 0;
}

/* EKS goes up one minor version at a time, and nodes can fall only so far behind. */
static bool refuse_leap(struct aws_task *task, json_t *request, struct error *err)
{
    const char *current = json_text_at(task->observed, "version");
    long next = minor_version(current) + 1;
    if (!current || minor_version(json_text_at(request, "version")) <= next)
        return true;
    error_format(err, ERROR_INVALID,
                 "the cluster is at version %s, and can go up only one at a time", current);
    return error_hint(err, "apply version 1.%ld first, with its node groups", next);
}

static const struct aws_field FIELDS[] = {
    EKS_TOKEN_FIELD,
    FIELD("accessConfig.authenticationMode", .values = "CONFIG_MAP API_AND_CONFIG_MAP API"),
    FIELD("accessConfig.bootstrapClusterCreatorAdminPermissions", FIELD_CREATE_ONLY),
    FIELD("bootstrapSelfManagedAddons", FIELD_CREATE_ONLY),
    FIELD("deletionProtection", .default_json = "false"),
    FIELD("logging.clusterLogging", .default_json = "[]", .is_met = logging_is_met),
    FIELD(NETWORK "endpointPrivateAccess", .default_json = "false"),
    FIELD(NETWORK "endpointPublicAccess", .default_json = "true"),
    FIELD(NETWORK "publicAccessCIDRs", .default_json = "[\"0.0.0.0/0\"]"),
    FIELD(NETWORK "securityGroupIDs", .default_json = "[]"),
    FIELD(NETWORK "subnetIDs", .is_required = true),
    FIELD("upgradePolicy.supportType", .default_json = "\"EXTENDED\"",
          .values = "STANDARD EXTENDED"),
    FIELD("version", FIELD_VERSION | FIELD_ONE_WAY),
    FIELD("zonalShiftConfig.enabled", .default_json = "false"),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE("roleRef", "roleARN", "iam/Role"),
    REFERENCE(NETWORK "subnetRefs", "subnetIDs", "ec2/Subnet", "status.subnetID"),
    REFERENCE(NETWORK "securityGroupRefs", "securityGroupIDs", "ec2/SecurityGroup", "status.id"),
    REFERENCE("encryptionConfig.provider.keyRef", "keyARN", "kms/Key"),
    REFERENCE(NULL, "computeConfig.nodeRoleARN", "iam/Role"),
    {0},
};

/* EKS takes one type of update in a request, and one request at a time. */
static const struct aws_setting SETTINGS[] = {
    CONFIGURE(
        "deletionProtection accessConfig.authenticationMode upgradePolicy zonalShiftConfig "
        "controlPlaneScalingConfig remoteNetworkConfig kubeAPIServerConfig kubeSchedulerConfig "
        "kubeControllerManagerConfig " NETWORK "controlPlaneEgressMode",
        .sending = SEND_EACH_CHANGE),
    CONFIGURE(NETWORK "endpointPrivateAccess " NETWORK "endpointPublicAccess " NETWORK
                      "publicAccessCIDRs"),
    CONFIGURE(NETWORK "subnetIDs " NETWORK "securityGroupIDs", .sending = SEND_MERGED),
    CONFIGURE("computeConfig storageConfig kubernetesNetworkConfig.elasticLoadBalancing"),
    {.put = CALL("UpdateClusterConfig", "name=$name logging", .adjust = mention_every_log_type),
     .is_slow = true},
    {.put = CALL("AssociateEncryptionConfig", "clusterName=$name encryptionConfig"),
     .is_slow = true},
    {.put = CALL("UpdateClusterVersion", "name=$name version", .adjust = refuse_leap),
     .is_slow = true},
    {0},
};

static const struct aws_job JOB = EKS_UPDATE_JOB("name=$name");

/* A cluster that is still being made, or has no API for access, refuses to list these. */
#define CONTENT(kind, operation, list, identity)                                                   \
    {                                                                                              \
        "eks/" kind, CALL(operation, "clusterName=$name", .at = (list),                            \
                          .gives = "clusterName=$name " identity,                                  \
                          .absent = "ResourceNotFoundException InvalidRequestException")           \
    }

static const struct aws_content CONTENTS[] = {
    CONTENT("AccessEntry", "ListAccessEntries", "accessEntries", "principalARN=."),
    CONTENT("Addon", "ListAddons", "addons", "name=."),
    CONTENT("PodIdentityAssociation", "ListPodIdentityAssociations", "associations",
            "associationID"),
    {0},
};

const struct aws_table aws_eks_cluster = {
    .service = "eks",
    .kind = "Cluster",
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_BLOCKS_DELETE | KIND_READS_LAG,
    .name_path = "name",
    .name_limit = 100,
    .key = "name",
    .identity = "name",
    .incarnation = "createdAt",
    .locate = "name",
    .arn = "arn",
    .create =
        CALL("CreateCluster",
             "clientRequestToken=$token tags=$tags name version roleARN resourcesVPCConfig "
             "accessConfig bootstrapSelfManagedAddons computeConfig controlPlaneScalingConfig "
             "deletionProtection encryptionConfig kubeAPIServerConfig "
             "kubeControllerManagerConfig kubeSchedulerConfig kubernetesNetworkConfig logging "
             "outpostConfig remoteNetworkConfig storageConfig upgradePolicy zonalShiftConfig",
             .at = "cluster"),
    .read = CALL("DescribeCluster", "name=$name", .at = "cluster",
                 .status = "clusterSecurityGroupID=" NETWORK "clusterSecurityGroupID",
                 .absent = "ResourceNotFoundException"),
    .list = CALL("ListClusters", .at = "clusters", .gives = "name=."),
    .destroy = CALL("DeleteCluster", "name=$name"),
    .tagging = &eks_tagging,
    .states = {.path = "status",
               .ready = "ACTIVE",
               .failed = "FAILED",
               .deleting = "DELETING",
               .reason = "health.issues[0].message"},
    .job = &JOB,
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .contents = CONTENTS,
    .errors = eks_errors,
};
