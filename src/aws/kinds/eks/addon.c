#include "aws/kinds/eks/eks.h"

#include <string.h>

#define ADDON "clusterName=$clusterName addonName=$name"
#define CHANGEABLE                                                                                 \
    " addonVersion configurationValues podIdentityAssociations resolveConflicts "                  \
    "serviceAccountRoleARN"

/* An add-on shows only the ARNs of its associations, each of which ends in an id. */
static bool get_associations(struct aws_task *task, json_t *request, json_t **reply,
                             struct error *err)
{
    json_auto_t *associations = json_array();
    size_t index;
    json_t *arn;
    json_array_foreach (json_at(task->raw, "podIdentityAssociations"), index, arn) {
        const char *slash = strrchr(json_string_value(arn), '/');
        json_put(request, "associationID", json_string(slash ? slash + 1 : ""));
        json_auto_t *found = NULL;
        if (aws_send(task, "DescribePodIdentityAssociation", request, &found, err))
            json_array_append(associations, json_at(found, "association"));
        else if (!aws_failed_with(err, "ResourceNotFoundException"))
            return false;
    }
    *reply = TAKE(associations);
    return true;
}

static const struct aws_field FIELDS[] = {
    EKS_TOKEN_FIELD,
    FIELD("configurationValues", FIELD_JSON | FIELD_ORDERED, "\"\""),
    FIELD("podIdentityAssociations", .default_json = "[]"),
    FIELD("resolveConflicts", FIELD_CREATE_ONLY, .values = "NONE OVERWRITE PRESERVE"),
    FIELD("serviceAccountRoleARN", FIELD_REMOVABLE),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    EKS_CLUSTER_REFERENCE,
    REFERENCE("podIdentityAssociations.roleRef", "roleARN", "iam/Role"),
    REFERENCE("serviceAccountRoleRef", "serviceAccountRoleARN", "iam/Role"),
    {0},
};

/* An update that leaves the role out takes it away. */
static const struct aws_setting SETTINGS[] = {
    {.get = {.sends = "clusterName=$clusterName",
             .run = get_associations,
             .gives = "podIdentityAssociations=."},
     .put = CALL("UpdateAddon", ADDON CHANGEABLE),
     .sending = SEND_MERGED,
     .is_slow = true},
    {0},
};

static const struct aws_job JOB = EKS_UPDATE_JOB("name=$clusterName addonName=$name");

static const struct aws_need NEEDS[] = {
    NEED("iam:GetRole", "serviceAccountRoleARN podIdentityAssociations"),
    NEED("eks:CreatePodIdentityAssociation eks:DeletePodIdentityAssociation "
         "eks:UpdatePodIdentityAssociation",
         "podIdentityAssociations"),
    {0},
};

const struct aws_table aws_eks_addon = {
    .service = "eks",
    .kind = "Addon",
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG,
    .key = "clusterName name",
    .identity = "clusterName name=addonName",
    .incarnation = "addonARN",
    .locate = "clusterName name",
    .id = "'{$clusterName}/{$name}'",
    .arn = "addonARN",
    .create = CALL("CreateAddon", "clusterName addonName=name tags=$tags " EKS_TOKEN CHANGEABLE,
                   .at = "addon"),
    .read = CALL("DescribeAddon", ADDON, .at = "addon", .gives = "name=addonName",
                 .absent = "ResourceNotFoundException"),
    .destroy = CALL("DeleteAddon", ADDON),
    .tagging = &eks_tagging,
    /* After a failed update the add-on still runs, so it is updated again, not replaced. */
    .states = EKS_PART_STATES("DEGRADED UPDATE_FAILED"),
    .job = &JOB,
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = eks_errors,
    .needs = NEEDS,
    .hook_calls = "DescribePodIdentityAssociation",
};
