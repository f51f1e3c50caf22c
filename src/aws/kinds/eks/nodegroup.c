#include "aws/kinds/eks/eks.h"

#define NODEGROUP "clusterName=$clusterName nodegroupName=$name "

static void describe_label_changes(const struct aws_task *task, json_t *request)
{
    json_t *wanted = json_at(task->spec, "labels");
    json_t *removed = json_array();
    const char *key;
    json_t *value;
    json_object_foreach (json_at(task->observed, "labels"), key, value)
        if (!json_object_get(wanted, key))
            json_strings_add(removed, key);
    aws_put_unless_blank(request, "labels.addOrUpdateLabels", json_share(wanted));
    aws_put_unless_blank(request, "labels.removeLabels", removed);
}

/* A taint is known by its key and effect. */
static void describe_taint_changes(const struct aws_task *task, json_t *request)
{
    json_t *wanted = json_at(task->spec, "taints");
    json_t *removed = json_array();
    size_t index;
    json_t *held;
    json_array_foreach (json_at(task->observed, "taints"), index, held) {
        json_auto_t *name = aws_bind(task, "key effect", held);
        bool stays = false;
        for (size_t i = 0; i < json_array_size(wanted); i++)
            stays |= aws_meets(name, json_array_get(wanted, i));
        if (!stays)
            json_array_append(removed, held);
    }
    aws_put_unless_blank(request, "taints.addOrUpdateTaints", json_share(wanted));
    aws_put_unless_blank(request, "taints.removeTaints", removed);
}

/* A size that an autoscaler has set may lie outside the new bounds, which EKS refuses. */
static void keep_size_in_bounds(json_t *scaling)
{
    json_t *desired = json_at(scaling, "desiredSize");
    json_t *least = json_at(scaling, "minSize");
    json_t *most = json_at(scaling, "maxSize");
    if (desired && least && json_integer_value(desired) < json_integer_value(least))
        json_object_set(scaling, "desiredSize", least);
    else if (desired && most && json_integer_value(desired) > json_integer_value(most))
        json_object_set(scaling, "desiredSize", most);
}

static bool describe_changes(struct aws_task *task, json_t *request, struct error *err)
{
    if (json_at(request, "scalingConfig") && !aws_changed(task, "scalingConfig.desiredSize")) {
        bindings_apply("scalingConfig.desiredSize", task->observed, NULL, request);
        keep_size_in_bounds(json_at(request, "scalingConfig"));
    }
    if (aws_changed(task, "labels"))
        describe_label_changes(task, request);
    if (aws_changed(task, "taints"))
        describe_taint_changes(task, request);
    return true;
}

static bool complete_version(struct aws_task *task, json_t *request, struct error *err)
{
    const json_t *template = json_at(task->observed, "launchTemplate");
    if (json_at(request, "launchTemplate"))
        bindings_apply(json_at(template, "id") ? "launchTemplate.id=id"
                                               : "launchTemplate.name=name",
                       template, NULL, request);
    /* Told no version, EKS would take the nodes to the cluster's. A custom image has none. */
    if (text_equal(json_text_at(task->observed, "amiType"), "CUSTOM")) {
        json_put(request, "version", NULL);
        json_put(request, "releaseVersion", NULL);
    } else if (!json_at(request, "version") && !json_at(request, "releaseVersion")) {
        bindings_apply("version", task->observed, NULL, request);
    }
    return true;
}

static bool prepare(struct aws_task *task, const struct lifecycle *lifecycle, struct error *err)
{
    json_put(task->spec, "force", lifecycle->forces_node_update ? json_true() : NULL);
    return true;
}

static void check(const json_t *spec, json_t *problems)
{
    if (json_at(spec, "updateConfig.maxUnavailable") &&
        json_at(spec, "updateConfig.maxUnavailablePercentage"))
        aws_problem(problems, "updateConfig",
                    "give maxUnavailable or maxUnavailablePercentage, not both");
    if (text_starts_with(json_text_at(spec, "launchTemplate.version"), "$"))
        aws_problem(problems, "launchTemplate.version",
                    "EKS keeps only a version's number, so give one, such as a LaunchTemplate's "
                    "status.latestVersion");
}

static const struct aws_field FIELDS[] = {
    EKS_FORCE_FIELD,
    EKS_TOKEN_FIELD,
    FIELD("capacityType", .values = "ON_DEMAND SPOT CAPACITY_BLOCK"),
    FIELD("labels", FIELD_MAP),
    FIELD("launchTemplate.version", FIELD_DISRUPTIVE),
    FIELD("releaseVersion", FIELD_DISRUPTIVE),
    FIELD("taints", .default_json = "[]"),
    FIELD("taints.effect", .values = "NO_SCHEDULE NO_EXECUTE PREFER_NO_SCHEDULE"),
    FIELD("updateConfig", FIELD_WHOLE, "{\"maxUnavailable\": 1}"),
    FIELD("version", FIELD_VERSION | FIELD_ONE_WAY | FIELD_DISRUPTIVE),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    EKS_CLUSTER_REFERENCE,
    REFERENCE("nodeRoleRef", "nodeRole", "iam/Role"),
    REFERENCE("subnetRefs", "subnets", "ec2/Subnet", "status.subnetID"),
    REFERENCE("remoteAccess.sourceSecurityGroupRefs", "sourceSecurityGroups", "ec2/SecurityGroup",
              "status.id"),
    REFERENCE(NULL, "launchTemplate.name", "ec2/LaunchTemplate"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.fields = "labels taints",
     .put = CALL("UpdateNodegroupConfig", NODEGROUP "scalingConfig updateConfig nodeRepairConfig",
                 .adjust = describe_changes),
     .sending = SEND_CHANGED,
     .is_slow = true},
    {.put = CALL("UpdateNodegroupVersion",
                 NODEGROUP "version releaseVersion launchTemplate.version force",
                 .adjust = complete_version),
     .is_slow = true},
    {0},
};

static const struct aws_job JOB = EKS_UPDATE_JOB("name=$clusterName nodegroupName=$name");

static const struct aws_need NEEDS[] = {
    NEED("ec2:DescribeSubnets iam:GetRole iam:ListAttachedRolePolicies "
         "iam:CreateServiceLinkedRole"),
    NEED("ec2:CreateTags ec2:DescribeLaunchTemplates "
         "ec2:DescribeLaunchTemplateVersions ec2:RunInstances",
         "launchTemplate"),
    NEED("ec2:DescribeKeyPairs ec2:DescribeSecurityGroups", "remoteAccess"),
    {0},
};

const struct aws_table aws_eks_nodegroup = {
    .service = "eks",
    .kind = "Nodegroup",
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG,
    .name_path = "name",
    .name_limit = 63,
    .key = "clusterName name",
    .identity = "name=nodegroupName clusterName",
    .incarnation = "createdAt",
    .locate = "name clusterName",
    .id = "'{$clusterName}/{$name}'",
    .arn = "nodegroupARN",
    .create =
        CALL("CreateNodegroup",
             EKS_TOKEN
             " tags=$tags clusterName nodegroupName=name amiType "
             "capacityType diskSize instanceTypes labels launchTemplate nodeRepairConfig nodeRole "
             "releaseVersion remoteAccess scalingConfig subnets taints updateConfig version",
             .at = "nodegroup"),
    .read = CALL("DescribeNodegroup", NODEGROUP, .at = "nodegroup", .gives = "name=nodegroupName",
                 .status = "desiredSize=scalingConfig.desiredSize",
                 .absent = "ResourceNotFoundException"),
    .destroy = CALL("DeleteNodegroup", NODEGROUP),
    .tagging = &eks_tagging,
    .states = EKS_PART_STATES("DEGRADED"),
    .job = &JOB,
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = eks_errors,
    .check = check,
    .prepare = prepare,
    .needs = NEEDS,
};
