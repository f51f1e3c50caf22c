#include "aws/kinds/iam/iam.h"
#include "aws/kinds/kms/kms.h"

#define REPOSITORY "repositoryName=$name"

static bool require_own_registry(struct aws_task *task, const char *registry, json_t **ret,
                                 struct error *err)
{
    if (text_equal(registry, aws_variable(task, "account")))
        return true;
    error_format(err, ERROR_INVALID, "the registry is not that of account %s",
                 aws_variable(task, "account"));
    return error_hint(err, "reach another account with the annotation " ANNOTATION_ROLE_ARN);
}

static bool force_if_allowed(struct aws_task *task, json_t *request, struct error *err)
{
    json_put(request, "force", json_boolean(aws_empties_first(task)));
    return true;
}

static void check(const json_t *spec, json_t *problems)
{
    iam_check_document(spec, "lifecyclePolicy", problems);
    iam_check_document(spec, "policy", problems);
}

static const struct aws_field FIELDS[] = {
    FIELD("encryptionConfiguration.kmsKey", .normalise = kms_key_arn),
    FIELD("imageScanningConfiguration.scanOnPush", .default_json = "false"),
    FIELD("imageTagMutability", .default_json = "\"MUTABLE\""),
    FIELD("imageTagMutabilityExclusionFilters", FIELD_REMOVABLE),
    FIELD("lifecyclePolicy", FIELD_JSON),
    FIELD("policy", FIELD_JSON, .is_met = iam_policy_is_met),
    FIELD("registryID", .normalise = require_own_registry),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE("encryptionConfiguration.kmsKeyRef", "kmsKey", "kms/Key"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.put = CALL("PutImageScanningConfiguration", REPOSITORY " imageScanningConfiguration")},
    {.put = CALL("PutImageTagMutability",
                 REPOSITORY " imageTagMutability imageTagMutabilityExclusionFilters"),
     .sending = SEND_MERGED},
    {.get = CALL("GetLifecyclePolicy", REPOSITORY, .gives = "lifecyclePolicy=lifecyclePolicyText",
                 .absent = "LifecyclePolicyNotFoundException"),
     .put = CALL("PutLifecyclePolicy", REPOSITORY " lifecyclePolicyText=lifecyclePolicy"),
     .remove =
         CALL("DeleteLifecyclePolicy", REPOSITORY, .absent = "LifecyclePolicyNotFoundException")},
    {.get = CALL("GetRepositoryPolicy", REPOSITORY, .gives = "policy=policyText",
                 .absent = "RepositoryPolicyNotFoundException"),
     .put = CALL("SetRepositoryPolicy", REPOSITORY " policyText=policy"),
     .remove =
         CALL("DeleteRepositoryPolicy", REPOSITORY, .absent = "RepositoryPolicyNotFoundException")},
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("RepositoryNotEmptyException", ERROR_REFUSED,
               .hint = "delete its images, or give it the annotation " ANNOTATION_PREFIX
                       "empty-on-delete"),
    ERROR_CODE("InvalidParameterException", ERROR_ABSENT, "Principal not found"),
    {0},
};

static const struct aws_need NEEDS[] = {
    NEED("kms:CreateGrant kms:DescribeKey kms:RetireGrant", "encryptionConfiguration.kmsKey"),
    {0},
};

const struct aws_table aws_ecr_repository = {
    .service = "ecr",
    .kind = "Repository",
    .traits =
        KIND_HOLDS_DATA | KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG | KIND_NAME_IS_LOWER_CASE,
    .name_path = "name",
    .name_limit = 256,
    .key = "name",
    .identity = "name=repositoryName",
    .incarnation = "createdAt",
    .locate = "name",
    .arn = "repositoryARN",
    .create = CALL("CreateRepository",
                   "repositoryName=name registryID encryptionConfiguration imageTagMutability "
                   "imageTagMutabilityExclusionFilters imageScanningConfiguration tags=$tags",
                   .at = "repository"),
    .read = CALL("DescribeRepositories", "repositoryNames[]=$name", .at = "repositories",
                 .gives = "name=repositoryName", .absent = "RepositoryNotFoundException"),
    .list = CALL("DescribeRepositories", .at = "repositories"),
    .destroy = CALL("DeleteRepository", REPOSITORY, .adjust = force_if_allowed),
    .tagging = &aws_tagging_by_arn,
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
    .check = check,
    .needs = NEEDS,
};
