#include "aws/kinds/eks/eks.h"

#define ENTRY "clusterName=$clusterName principalARN=$principalARN"

static void check(const json_t *spec, json_t *problems)
{
    if (!aws_may_be(spec, "type", "STANDARD", "STANDARD") &&
        aws_has(spec, "kubernetesGroups username"))
        aws_problem(problems, "type", "only a STANDARD entry has kubernetesGroups or a username");

    size_t index;
    json_t *policy;
    json_array_foreach (json_at(spec, "accessPolicies"), index, policy) {
        AUTO_FREE char *path = text_format("accessPolicies[%zu].accessScope", index);
        const char *type = json_text_at(policy, "accessScope.type");
        if (type && (text_equal(type, "namespace") ? !aws_may_have(policy, "accessScope.namespaces")
                                                   : aws_has(policy, "accessScope.namespaces")))
            aws_problem(problems, path, "a scope of type namespace, and only that, has namespaces");
    }
}

static const struct aws_field FIELDS[] = {
    FIELD("accessPolicies.accessScope", .is_required = true),
    FIELD("accessPolicies.accessScope.type", .values = "cluster namespace", .is_required = true),
    FIELD("accessPolicies.policyARN", .is_required = true),
    FIELD("kubernetesGroups", .default_json = "[]"),
    FIELD("type", .default_json = "\"STANDARD\""),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    EKS_CLUSTER_REFERENCE,
    REFERENCE(NULL, "principalARN", "iam/Role", .is_not_passed = true),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.put = CALL("UpdateAccessEntry", ENTRY " kubernetesGroups username"), .sending = SEND_MERGED},
    {.each = "accessPolicies",
     .item_key = "policyARN",
     .get = CALL("ListAssociatedAccessPolicies", ENTRY, .at = "associatedAccessPolicies",
                 .gives = "accessPolicies=.", .absent = "ResourceNotFoundException"),
     .put = CALL("AssociateAccessPolicy", ENTRY " .=$item"),
     .remove = CALL("DisassociateAccessPolicy", ENTRY " policyARN=$item.policyARN",
                    .absent = "ResourceNotFoundException"),
     .puts_first = true},
    {0},
};

const struct aws_table aws_eks_access_entry = {
    .service = "eks",
    .kind = "AccessEntry",
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG,
    .key = "clusterName principalARN",
    .identity = "clusterName principalARN",
    .incarnation = "accessEntryARN",
    .locate = "clusterName principalARN",
    .id = "'{$clusterName}/{$principalARN}'",
    .arn = "accessEntryARN",
    .create = CALL("CreateAccessEntry",
                   "clusterName principalARN type kubernetesGroups username tags=$tags " EKS_TOKEN,
                   .at = "accessEntry"),
    .read = CALL("DescribeAccessEntry", ENTRY, .at = "accessEntry",
                 .absent = "ResourceNotFoundException"),
    .destroy = CALL("DeleteAccessEntry", ENTRY),
    .tagging = &eks_tagging,
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = eks_errors,
    .check = check,
};
