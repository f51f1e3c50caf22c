#include "aws/kinds/eks/eks.h"
#include "aws/kinds/iam/iam.h"

#define ASSOCIATION "clusterName=$clusterName associationID=$associationID"
#define CHANGEABLE " roleARN targetRoleARN disableSessionTags policy"

static void check(const json_t *spec, json_t *problems)
{
    iam_check_document(spec, "policy", problems);
    const json_t *disabled = json_at(spec, "disableSessionTags");
    if (json_string_length(json_at(spec, "policy")) && (!disabled || json_is_false(disabled)))
        aws_problem(problems, "policy", "a policy needs disableSessionTags: true");
}

static const struct aws_field FIELDS[] = {
    EKS_TOKEN_FIELD,
    FIELD("disableSessionTags", .default_json = "false"),
    FIELD("policy", FIELD_JSON, "\"\"", iam_policy_is_met),
    FIELD("targetRoleARN", .default_json = "\"\""),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    EKS_CLUSTER_REFERENCE,
    REFERENCE("roleRef", "roleARN", "iam/Role"),
    REFERENCE("targetRoleRef", "targetRoleARN", "iam/Role"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.put = CALL("UpdatePodIdentityAssociation", ASSOCIATION CHANGEABLE), .sending = SEND_MERGED},
    {0},
};

static const struct aws_need NEEDS[] = {
    NEED("iam:GetRole"),
    {0},
};

const struct aws_table aws_eks_pod_identity_association = {
    .service = "eks",
    .kind = "PodIdentityAssociation",
    /* A pod gets its credentials as it is admitted, or never. */
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG | KIND_TAKES_EFFECT_LATE,
    .key = "clusterName namespace serviceAccount",
    .identity = "associationID clusterName",
    .arn = "associationARN",
    .create = CALL("CreatePodIdentityAssociation",
                   "clusterName namespace serviceAccount tags=$tags " EKS_TOKEN CHANGEABLE,
                   .at = "association"),
    .read = CALL("DescribePodIdentityAssociation", ASSOCIATION, .at = "association",
                 .status = "associationARN", .absent = "ResourceNotFoundException"),
    .search = CALL("ListPodIdentityAssociations", "clusterName namespace serviceAccount",
                   .at = "associations", .absent = "ResourceNotFoundException"),
    .destroy = CALL("DeletePodIdentityAssociation", ASSOCIATION),
    .tagging = &eks_tagging,
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = eks_errors,
    .check = check,
    .needs = NEEDS,
};
