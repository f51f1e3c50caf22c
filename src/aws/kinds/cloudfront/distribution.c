#include "aws/kinds/acm/acm.h"
#include "aws/kinds/cloudfront/distribution_config.h"
#include "base/placeholder.h"

#include <string.h>

#define CONFIG "distributionConfig."
#define ALIASES CONFIG "aliases.items"
#define SUMMARIES "distributionList.items"

/* No two distributions can have an alias in common, in any account. */
static json_t *make_key(const json_t *spec)
{
    const json_t *aliases = json_at(spec, ALIASES);
    if (json_is_blank(aliases) || unknown_within(aliases))
        return json_is_blank(aliases) ? NULL : json_pack("{sO}", ALIASES, aliases);

    json_auto_t *names = json_array();
    for (size_t i = 0; i < json_array_size(aliases); i++)
        if (json_is_string(json_array_get(aliases, i)))
            json_strings_add(names, json_string_value(json_array_get(aliases, i)));
    return json_pack("{so}", ALIASES, json_strings_sorted(names));
}

static bool share_alias(const json_t *old_spec, const json_t *new_spec)
{
    return aws_texts_overlap(json_at(old_spec, ALIASES), json_at(new_spec, ALIASES));
}

static bool search_by_alias(struct aws_task *task, json_t *request, json_t **reply,
                            struct error *err)
{
    json_auto_t *summaries = NULL;
    if (!aws_list(task, "ListDistributions", NULL, SUMMARIES, &summaries, err))
        return false;
    *reply = json_array();
    size_t index;
    json_t *summary;
    json_array_foreach (summaries, index, summary)
        if (aws_texts_overlap(json_at(summary, "aliases.items"), json_at(task->spec, ALIASES)))
            json_array_append(*reply, summary);
    return true;
}

/* Always false. */
static bool explain_refusal(struct aws_task *task, struct error *err)
{
    const char *arn = json_text_at(task->spec, CONFIG "viewerCertificate.acmCertificateARN");
    if (!arn || !aws_failed_with(err, "InvalidViewerCertificate"))
        return false;
    if (!strstr(arn, ":us-east-1:"))
        return error_hint(err, "give the certificate the annotation " ANNOTATION_PREFIX
                               "region: us-east-1");

    aws_set_variable(task, "region", json_string("us-east-1"));
    return acm_await_issue(task, arn, err);
}

static bool create(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    distribution_config_complete(json_at(request, "distributionConfigWithTags.distributionConfig"));
    return aws_send_once(task, "CreateDistributionWithTags", request, reply, err) ||
           explain_refusal(task, err);
}

static bool put_config(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    distribution_config_complete(json_at(request, "distributionConfig"));
    return aws_send(task, "UpdateDistribution", request, NULL, err) || explain_refusal(task, err);
}

static bool disable(struct aws_task *task, struct error *err)
{
    if (!json_is_true(json_at(task->observed, CONFIG "enabled")))
        return task->state == OBJECT_READY || error_set(err, ERROR_BUSY, "it is being disabled");
    json_auto_t *request =
        aws_bind(task, "id=$id ifMatch=$status.eTag distributionConfig " CONFIG "enabled=false",
                 task->observed);
    return put_config(task, request, NULL, err) &&
           error_set(err, ERROR_BUSY, "it is being disabled");
}

static const struct aws_field FIELDS[] = {
    FIELD(ALIASES, FIELD_ANY_CASE, "[]"),
    FIELD(CONFIG "cacheBehaviors.items", FIELD_ORDERED, "[]"),
    FIELD(CONFIG "cacheTagConfig", FIELD_WHOLE | FIELD_REMOVABLE),
    FIELD(CONFIG "callerReference", .is_hidden = true),
    FIELD(CONFIG "comment", .default_json = "\"\""),
    FIELD(CONFIG "connectionFunctionAssociation", FIELD_WHOLE | FIELD_REMOVABLE),
    FIELD(CONFIG "connectionMode", FIELD_FIXED),
    FIELD(CONFIG "continuousDeploymentPolicyID", .default_json = "\"\""),
    FIELD(CONFIG "customErrorResponses.items", .default_json = "[]"),
    FIELD(CONFIG "defaultCacheBehavior", FIELD_WHOLE, .is_required = true),
    FIELD(CONFIG "defaultRootObject", .default_json = "\"\""),
    FIELD(CONFIG "enabled", .default_json = "true"),
    FIELD(CONFIG "httpVersion", FIELD_ANY_CASE, "\"http2\""),
    FIELD(CONFIG "logging", FIELD_WHOLE, "{\"enabled\": false}"),
    FIELD(CONFIG "originGroups.items", .default_json = "[]"),
    FIELD(CONFIG "originGroups.items.members.items", FIELD_ORDERED),
    FIELD(CONFIG "origins", .is_required = true),
    FIELD(CONFIG "priceClass", .default_json = "\"PriceClass_All\""),
    FIELD(CONFIG "restrictions", FIELD_WHOLE,
          "{\"geoRestriction\": {\"restrictionType\": \"none\"}}"),
    FIELD(CONFIG "staging", FIELD_FIXED),
    FIELD(CONFIG "viewerCertificate", FIELD_WHOLE, "{\"cloudFrontDefaultCertificate\": true}"),
    FIELD(CONFIG "viewerMtlsConfig", FIELD_WHOLE | FIELD_REMOVABLE),
    FIELD(CONFIG "webACLID", .default_json = "\"\""),
    FIELD("distributionConfig", .is_required = true),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE(CONFIG "viewerCertificate.acmCertificateRef", "acmCertificateARN", "acm/Certificate"),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.put = CALL("UpdateDistribution", "id=$id ifMatch=$status.eTag distributionConfig",
                 .run = put_config),
     .sending = SEND_MERGED},
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("CNAMEAlreadyExists DistributionAlreadyExists", ERROR_EXISTS),
    ERROR_CODE("DistributionNotDisabled", ERROR_BUSY),
    ERROR_CODE("PreconditionFailed", ERROR_CONFLICT),
    {0},
};

static const struct aws_tagging TAGGING = {
    .get = CALL("ListTagsForResource", "resource=$arn", .at = "tags.items"),
    .put = CALL("TagResource", "resource=$arn tags.items=$tags"),
    .drop = CALL("UntagResource", "resource=$arn tagKeys.items=$keys"),
};

static const struct aws_need NEEDS[] = {
    NEED("lambda:GetFunction lambda:EnableReplication lambda:DisableReplication "
         "iam:CreateServiceLinkedRole",
         "distributionConfig.defaultCacheBehavior.lambdaFunctionAssociations "
         "distributionConfig.cacheBehaviors.items.lambdaFunctionAssociations"),
    NEED("s3:GetBucketAcl s3:PutBucketAcl", "distributionConfig.logging"),
    NEED("wafv2:GetWebACL", "distributionConfig.webACLID"),
    {0},
};

const struct aws_table aws_cloudfront_distribution = {
    .service = "cloudfront",
    .kind = "Distribution",
    .traits = KIND_CREATE_IS_REPEATABLE,
    .is_global = true,
    .key = ALIASES,
    .identity = "id",
    .id_prefix = "E",
    .arn = "'arn:{$partition}:cloudfront::{$account}:distribution/{$id}'",
    .create = CALL("CreateDistributionWithTags",
                   "distributionConfigWithTags.distributionConfig=distributionConfig "
                   "distributionConfigWithTags." CONFIG "callerReference=$token "
                   "distributionConfigWithTags.tags.items=$tags",
                   .at = "distribution", .run = create),
    .read = CALL("GetDistribution", "id=$id", .at = "distribution",
                 .status = "eTag=$reply.eTag callerReference=" CONFIG "callerReference",
                 .absent = "NoSuchDistribution NoSuchResource"),
    .search = {.run = search_by_alias},
    .list = CALL("ListDistributions", .at = SUMMARIES),
    .destroy = CALL("DeleteDistribution", "id=$id ifMatch=$status.eTag"),
    .tagging = &TAGGING,
    .states = {.path = "status", .ready = "Deployed"},
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
    .make_key = make_key,
    .conflicts = share_alias,
    .before_destroy = disable,
    .needs = NEEDS,
    .hook_calls = "ListDistributions acm:DescribeCertificate",
};
