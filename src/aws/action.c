#include "aws/action.h"

#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

/* Where they differ from the operation's own name. The first match counts. */
static const struct {
    const char *service;
    const char *operation;
    const char *actions;
} EXCEPTIONS[] = {
    {"cloudfront", "CreateDistributionWithTags",
     "cloudfront:CreateDistribution cloudfront:TagResource"},
    {"s3", "DeleteObjects", "s3:DeleteObject s3:DeleteObjectVersion"},
    {"s3", "HeadBucket", "s3:ListBucket"},
    {"s3", "ListBuckets", "s3:ListAllMyBuckets"},
    {"s3", "ListObjectVersions", "s3:ListBucketVersions"},
    {"s3", "ListObjectsV2", "s3:ListBucket"},
};

/* S3 has one action to get each of these settings, and one both to put and to delete it. */
static const struct {
    const char *operations;
    const char *setting;
} BUCKET_SETTINGS[] = {
    {"*BucketAccelerate*", "AccelerateConfiguration"},
    {"*BucketAnalytics*", "AnalyticsConfiguration"},
    {"*BucketCors", "BucketCORS"},
    {"*BucketEncryption", "EncryptionConfiguration"},
    {"*BucketIntelligentTiering*", "IntelligentTieringConfiguration"},
    {"*BucketInventory*", "InventoryConfiguration"},
    {"*BucketLifecycle*", "LifecycleConfiguration"},
    {"*BucketMetrics*", "MetricsConfiguration"},
    {"*BucketNotification*", "BucketNotification"},
    {"*BucketOwnershipControls", "BucketOwnershipControls"},
    {"*BucketReplication", "ReplicationConfiguration"},
    {"*BucketTagging", "BucketTagging"},
    {"*ObjectLockConfiguration", "BucketObjectLockConfiguration"},
    {"*PublicAccessBlock", "BucketPublicAccessBlock"},
};

bool aws_operation_only_reads(const char *operation)
{
    return text_starts_with(operation, "Describe") || text_starts_with(operation, "Get") ||
           text_starts_with(operation, "List") || text_starts_with(operation, "Head");
}

char *aws_actions_of(const struct aws_service *service, const char *operation)
{
    for (size_t i = 0; i < COUNT_OF(EXCEPTIONS); i++)
        if (text_equal(EXCEPTIONS[i].service, service->name) &&
            text_equal(EXCEPTIONS[i].operation, operation))
            return text_copy(EXCEPTIONS[i].actions);
    for (size_t i = 0; text_equal(service->name, "s3") && i < COUNT_OF(BUCKET_SETTINGS); i++)
        if (fnmatch(BUCKET_SETTINGS[i].operations, operation, 0) == 0)
            return text_format("s3:%s%s", aws_operation_only_reads(operation) ? "Get" : "Put",
                               BUCKET_SETTINGS[i].setting);
    return text_format("%s:%s", service->signing_name, operation);
}

void aws_explain_denial(const struct aws_service *service, const char *operation, struct error *err)
{
    /* Most services name the action, which may be one that the request only implies. */
    static const char LEAD[] = "not authorized to perform: ";
    const char *named = strstr(err->message, LEAD);
    named = named ? named + strlen(LEAD) : NULL;
    AUTO_FREE char *actions =
        named ? text_copy_part(named, strcspn(named, " .,")) : aws_actions_of(service, operation);
    error_format_hint(err,
                      "check that the caller is allowed %s; \"stackctl permissions\" prints all "
                      "that a stack needs",
                      actions);
}
