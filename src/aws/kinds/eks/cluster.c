#include "aws/kinds/eks/eks.h"

#include <string.h>

#define NETWORK "resourcesVPCConfig."
#define ACCESS_MODE "accessConfig.authenticationMode"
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

/* While the endpoint is private EKS keeps the last list of addresses, and takes no notice of a new
 * one. So it is then neither read, compared nor sent. */
static void drop_addresses_if_private(json_t *holder)
{
    if (json_is_false(json_at(holder, NETWORK "endpointPublicAccess")))
        json_put(holder, NETWORK "publicAccessCIDRs", NULL);
}

static bool addresses_are_met(const json_t *want, const json_t *have)
{
    return json_is_blank(have) || aws_meets(want, have);
}

static bool complete_addresses(struct aws_task *task, json_t *request, struct error *err)
{
    bool opens = json_is_true(json_at(request, NETWORK "endpointPublicAccess")) &&
                 aws_changed(task, NETWORK "endpointPublicAccess");
    if (opens && !json_at(request, NETWORK "publicAccessCIDRs"))
        json_put(request, NETWORK "publicAccessCIDRs", json_pack("[s]", "0.0.0.0/0"));
    drop_addresses_if_private(request);
    return true;
}

static bool prepare(struct aws_task *task, const struct lifecycle *lifecycle, struct error *err)
{
    drop_addresses_if_private(task->spec);
    json_put(task->spec, "force", lifecycle->forces_upgrade ? json_true() : NULL);
    return true;
}

static bool observe(struct aws_task *task, struct error *err)
{
    drop_addresses_if_private(task->observed);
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

/* Of those whose ids are known. `unknown` counts the rest. */
static bool get_zones(struct aws_task *task, const json_t *ids, json_t *zones, size_t *unknown,
                      struct error *err)
{
    json_t *known = json_array();
    for (size_t i = 0; i < json_array_size(ids); i++)
        if (json_is_string(json_array_get(ids, i)))
            json_array_append(known, json_array_get(ids, i));
    aws_set_variable(task, "subnets", known);
    json_auto_t *found = NULL;
    if (!json_is_blank(known) && !aws_list(task, "ec2:DescribeSubnets",
                                           "filters[].name='subnet-id' filters[].values=$subnets",
                                           "subnets[].availabilityZone", &found, err))
        return false;
    for (size_t i = 0; i < json_array_size(found); i++)
        json_strings_add(zones, json_string_value(json_array_get(found, i)));
    *unknown = json_array_size(ids) - json_array_size(found);
    return true;
}

/* The control plane stays in the zones that it was made in. */
static bool check_zones(struct aws_task *task, struct error *err)
{
    const json_t *ids = json_at(task->spec, NETWORK "subnetIDs");
    if (!aws_changed(task, NETWORK "subnetIDs") || !json_is_array(ids))
        return true;
    json_auto_t *held = json_array();
    json_auto_t *wanted = json_array();
    size_t vanished = 0;
    size_t unknown = 0;
    /* A caller who may not look leaves the question to EKS. */
    if (!get_zones(task, json_at(task->observed, NETWORK "subnetIDs"), held, &vanished, err) ||
        !get_zones(task, ids, wanted, &unknown, err))
        return err->kind == ERROR_DENIED;
    json_auto_t *added = aws_texts_not_in(wanted, held);
    json_auto_t *dropped = aws_texts_not_in(held, wanted);
    if (json_array_size(added) <= vanished && json_array_size(dropped) <= unknown)
        return true;
    AUTO_FREE char *zones = json_strings_join(held, ", ");
    error_format(err, ERROR_REFUSED,
                 "the subnets of a cluster must stay in exactly the zones that it was made in: %s",
                 zones);
    return error_hint(err, "give it subnets in those zones only, as controlPlaneSubnetIDs if this "
                           "is an EKSCluster; node groups may use others");
}

static bool check_update(struct aws_task *task, struct error *err)
{
    if (text_equal(json_text_at(task->observed, ACCESS_MODE), "CONFIG_MAP") &&
        text_equal(json_text_at(task->spec, ACCESS_MODE), "API")) {
        error_format(err, ERROR_REFUSED, "a cluster cannot go from CONFIG_MAP straight to API");
        return error_hint(
            err, "first apply authenticationMode: API_AND_CONFIG_MAP, and add the access entries");
    }
    if (aws_changed(task, "encryptionConfig") && aws_has(task->observed, "encryptionConfig"))
        return error_set(err, ERROR_REFUSED,
                         "the encryption of a cluster cannot change once it is set");
    return check_zones(task, err);
}

static const struct aws_field FIELDS[] = {
    EKS_FORCE_FIELD,
    EKS_TOKEN_FIELD,
    FIELD(ACCESS_MODE, .values = "CONFIG_MAP API_AND_CONFIG_MAP API"),
    FIELD("accessConfig.bootstrapClusterCreatorAdminPermissions", FIELD_CREATE_ONLY),
    FIELD("bootstrapSelfManagedAddons", FIELD_CREATE_ONLY),
    FIELD("deletionProtection", .default_json = "false"),
    FIELD("logging.clusterLogging", .default_json = "[]", .is_met = logging_is_met),
    FIELD(NETWORK "endpointPrivateAccess", .default_json = "false"),
    FIELD(NETWORK "endpointPublicAccess", .default_json = "true"),
    FIELD(NETWORK "publicAccessCIDRs", .default_json = "[\"0.0.0.0/0\"]",
          .is_met = addresses_are_met),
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
    {.put = CALL("UpdateClusterConfig",
                 "name=$name " NETWORK "endpointPrivateAccess " NETWORK
                 "endpointPublicAccess " NETWORK "publicAccessCIDRs",
                 .adjust = complete_addresses),
     .is_slow = true},
    CONFIGURE(NETWORK "subnetIDs " NETWORK "securityGroupIDs", .sending = SEND_MERGED),
    CONFIGURE("computeConfig storageConfig kubernetesNetworkConfig.elasticLoadBalancing"),
    {.put = CALL("UpdateClusterConfig", "name=$name logging", .adjust = mention_every_log_type),
     .is_slow = true},
    {.put = CALL("AssociateEncryptionConfig", "clusterName=$name encryptionConfig"),
     .is_slow = true},
    {.put = CALL("UpdateClusterVersion", "name=$name version force", .adjust = refuse_leap),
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

static const struct aws_need NEEDS[] = {
    NEED("ec2:DescribeVpcs iam:GetRole iam:ListAttachedRolePolicies "
         "iam:CreateServiceLinkedRole"),
    NEED("kms:CreateGrant kms:DescribeKey", "encryptionConfig"),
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
    .create = CALL(
        "CreateCluster",
        EKS_TOKEN " tags=$tags name version roleARN resourcesVPCConfig "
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
    .prepare = prepare,
    .observe = observe,
    .check_update = check_update,
    .needs = NEEDS,
    .hook_calls = "ec2:DescribeSubnets",
};
