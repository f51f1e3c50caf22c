#include "aws/kinds/s3/bucket.h"

#include "aws/kinds/iam/iam.h"

#include <string.h>

/* A setting that S3 keeps as a list of configurations, each with an id. */
#define CONFIGURATIONS(field, Name)                                                                \
    {                                                                                              \
        .each = #field, .item_key = "id",                                                          \
        .get = CALL("ListBucket" Name "Configurations", BUCKET, .at = #field "ConfigurationList",  \
                    .gives = #field "=."),                                                         \
        .put = CALL("PutBucket" Name "Configuration",                                              \
                    BUCKET "id=$item.id " #field "Configuration=$item"),                           \
        .remove = CALL("DeleteBucket" Name "Configuration", BUCKET "id=$item.id",                  \
                       .absent = "NoSuchConfiguration")                                            \
    }

#define NO_DIRECTORY_BUCKETS "directory buckets have an API of their own"

static const char *const GRANTS[] = {"grantFullControl", "grantRead", "grantReadACP", "grantWrite",
                                     "grantWriteACP"};

/* What was never enabled has no status at all. */
static bool switch_is_met(const json_t *want, const json_t *have)
{
    return json_same(want, have) ||
           (text_equal(json_string_value(want), "Suspended") && json_is_blank(have));
}

/* Always false. S3 goes on refusing what is public for some seconds after its block is lifted. */
static bool allow_for_lifted_block(const struct aws_task *task, const char *block,
                                   struct error *err)
{
    if (aws_failed_with(err, "AccessDenied") && json_is_false(json_at(task->spec, block)))
        err->kind = ERROR_ABSENT;
    return false;
}

static bool put_policy(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    return aws_send(task, "PutBucketPolicy", request, NULL, err) ||
           allow_for_lifted_block(task, "publicAccessBlock.blockPublicPolicy", err);
}

/* A bucket with ACLs turned off is private already, and refuses to be told so. */
static bool put_acl(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    bool has_grants = false;
    for (size_t i = 0; i < COUNT_OF(GRANTS); i++)
        has_grants |= !json_is_blank(json_at(request, GRANTS[i]));
    const char *acl = json_text_at(request, "acl");
    bool is_private = !acl || text_equal(acl, "private");
    if (is_private)
        json_put(request, "acl", has_grants ? NULL : json_string("private"));
    return aws_send(task, "PutBucketAcl", request, NULL, err) ||
           (is_private && !has_grants && aws_failed_with(err, "AccessControlListNotSupported")) ||
           allow_for_lifted_block(task, "publicAccessBlock.blockPublicACLs", err);
}

/* ACLs cannot be turned off while the bucket's own grants anything to others. */
static bool put_ownership(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    if (aws_send(task, "PutBucketOwnershipControls", request, NULL, err))
        return true;
    bool resets_acl = aws_changed(task, "acl");
    for (size_t i = 0; i < COUNT_OF(GRANTS); i++)
        resets_acl |= aws_changed(task, GRANTS[i]);
    return resets_acl && aws_failed_with(err, "InvalidBucketAclWithObjectOwnership") &&
           aws_do(task, "PutBucketAcl", BUCKET "acl='private'", NULL, err) &&
           aws_send(task, "PutBucketOwnershipControls", request, NULL, err);
}

/* Versioning cannot be suspended while there is replication. */
static bool end_replication_first(struct aws_task *task, json_t *request, struct error *err)
{
    return !aws_changed(task, "replication") ||
           !json_is_blank(json_at(task->spec, "replication")) ||
           aws_do(task, "DeleteBucketReplication", BUCKET, NULL, err);
}

/* Some regions take no tags at creation, and a caller may lack s3:TagResource. The engine then
 * marks the bucket afterwards. */
static bool create(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    if (aws_send_once(task, "CreateBucket", request, reply, err))
        return true;
    if (!aws_failed_with(err, "UnsupportedArgument") &&
        !(aws_failed_with(err, "AccessDenied") && strstr(err->message, "s3:TagResource")))
        return false;
    json_put(request, "createBucketConfiguration.tags", NULL);
    if (json_is_blank(json_at(request, "createBucketConfiguration")))
        json_put(request, "createBucketConfiguration", NULL);
    return aws_send_once(task, "CreateBucket", request, reply, err);
}

static bool keep_object_lock(struct aws_task *task, json_t *request, struct error *err)
{
    if (json_is_false(json_at(task->spec, "objectLockEnabledForBucket")))
        return error_set(err, ERROR_INVALID,
                         "objectLockEnabledForBucket is false, but object lock cannot be turned "
                         "off, and a retention rule needs it");
    return true;
}

static bool observe(struct aws_task *task, struct error *err)
{
    const char *lock = json_text_at(task->observed, "objectLockEnabledForBucket");
    if (lock)
        json_put(task->observed, "objectLockEnabledForBucket",
                 json_boolean(text_equal(lock, "Enabled")));
    return bucket_find_creation_time(task, err);
}

/* S3 wants every rule to say which objects it is for, even if that is all of them. */
static bool fill_filters(struct aws_task *task, json_t *request, struct error *err)
{
    size_t index;
    json_t *rule;
    json_array_foreach (json_at(request, "lifecycleConfiguration.rules"), index, rule)
        if (!json_at(rule, "prefix") && json_is_blank(json_at(rule, "filter")))
            json_put(rule, "filter.prefix", json_string(""));
    return true;
}

/* A setting that guards the bucket returns to what a new bucket has, rather than to nothing. */
static const struct aws_field FIELDS[] = {
    FIELD("abac", .refusal = "with it on, S3 refuses the calls that change a bucket's tags"),
    FIELD("accelerate.status", .default_json = "\"Suspended\"", .is_met = switch_is_met,
          .values = "Enabled Suspended"),
    FIELD("acl", FIELD_REMOVABLE),
    FIELD("cors.corsRules", FIELD_ORDERED),
    FIELD("createBucketConfiguration", FIELD_CREATE_ONLY),
    FIELD("createBucketConfiguration.bucket", .refusal = NO_DIRECTORY_BUCKETS),
    FIELD("createBucketConfiguration.location", .refusal = NO_DIRECTORY_BUCKETS),
    FIELD("encryption.rules",
          .default_json =
              "[{\"applyServerSideEncryptionByDefault\": {\"sseAlgorithm\": \"AES256\"}}]"),
    FIELD("grantFullControl", FIELD_REMOVABLE),
    FIELD("grantRead", FIELD_REMOVABLE),
    FIELD("grantReadACP", FIELD_REMOVABLE),
    FIELD("grantWrite", FIELD_REMOVABLE),
    FIELD("grantWriteACP", FIELD_REMOVABLE),
    FIELD("logging", FIELD_WHOLE),
    FIELD("namespace", FIELD_CREATE_ONLY),
    FIELD("notification", FIELD_WHOLE),
    FIELD("notification.lambdaFunctionConfigurations.filter.key.filterRules.name", FIELD_ANY_CASE),
    FIELD("notification.queueConfigurations.filter.key.filterRules.name", FIELD_ANY_CASE),
    FIELD("notification.topicConfigurations.filter.key.filterRules.name", FIELD_ANY_CASE),
    FIELD("objectLockConfiguration.rule", FIELD_WHOLE | FIELD_REMOVABLE),
    FIELD("objectOwnership", .type = "string",
          .values = "BucketOwnerEnforced BucketOwnerPreferred ObjectWriter"),
    FIELD("ownershipControls.rules",
          .default_json = "[{\"objectOwnership\": \"BucketOwnerEnforced\"}]"),
    FIELD("policy", FIELD_JSON, .is_met = iam_policy_is_met,
          .rewriting = "S3 stores a CanonicalUser principal as an AWS principal with an ARN"),
    FIELD("publicAccessBlock.blockPublicACLs", .default_json = "true"),
    FIELD("publicAccessBlock.blockPublicPolicy", .default_json = "true"),
    FIELD("publicAccessBlock.ignorePublicACLs", .default_json = "true"),
    FIELD("publicAccessBlock.restrictPublicBuckets", .default_json = "true"),
    FIELD("replication", FIELD_WHOLE),
    FIELD("requestPayment.payer", .default_json = "\"BucketOwner\"",
          .values = "BucketOwner Requester"),
    FIELD("versioning.status", .default_json = "\"Suspended\"", .is_met = switch_is_met,
          .values = "Enabled Suspended"),
    FIELD("website", FIELD_WHOLE),
    FIELD("website.routingRules", FIELD_ORDERED),
    {0},
};

static const struct aws_reference REFERENCES[] = {
    REFERENCE("replication.roleRef", "role", "iam/Role"),
    REFERENCE(NULL, "replication.rules.destination.bucket", "s3/Bucket"),
    REFERENCE(NULL, "logging.loggingEnabled.targetBucket", "s3/Bucket"),
    REFERENCE(NULL, "notification.lambdaFunctionConfigurations.lambdaFunctionARN",
              "lambda/Function"),
    REFERENCE(NULL, "notification.queueConfigurations.queueARN", "sqs/Queue"),
    REFERENCE(NULL, "notification.topicConfigurations.topicARN", "sns/Topic"),
    {0},
};

/* ACLs and policies come after what permits them, and object lock and replication after
 * versioning. */
static const struct aws_setting SETTINGS[] = {
    {.fields = "objectOwnership",
     .get = CALL("GetBucketOwnershipControls", BUCKET,
                 .gives =
                     "ownershipControls objectOwnership=ownershipControls.rules[0].objectOwnership",
                 .absent = "OwnershipControlsNotFoundError"),
     .put = CALL("PutBucketOwnershipControls", BUCKET "ownershipControls", .run = put_ownership)},
    {.get = CALL("GetPublicAccessBlock", BUCKET,
                 .gives = "publicAccessBlock=publicAccessBlockConfiguration",
                 .absent = "NoSuchPublicAccessBlockConfiguration"),
     .put = CALL("PutPublicAccessBlock", BUCKET "publicAccessBlockConfiguration=publicAccessBlock"),
     .sending = SEND_MERGED},
    {.get = CALL("GetBucketEncryption", BUCKET,
                 .gives = "encryption=serverSideEncryptionConfiguration",
                 .absent = "ServerSideEncryptionConfigurationNotFoundError"),
     .put = CALL("PutBucketEncryption", BUCKET "serverSideEncryptionConfiguration=encryption")},
    {.get = CALL("GetBucketVersioning", BUCKET, .gives = "versioning.status=status"),
     .put = CALL("PutBucketVersioning", BUCKET "versioningConfiguration.status=versioning.status",
                 .adjust = end_replication_first)},
    {.fields = "objectLockEnabledForBucket",
     .get = CALL("GetObjectLockConfiguration", BUCKET, "objectLockConfiguration",
                 "objectLockConfiguration.rule=rule objectLockEnabledForBucket=objectLockEnabled",
                 .absent = "ObjectLockConfigurationNotFoundError"),
     .put = CALL("PutObjectLockConfiguration",
                 BUCKET
                 "objectLockConfiguration.objectLockEnabled='Enabled' objectLockConfiguration.rule",
                 .adjust = keep_object_lock)},
    {.put = CALL("PutBucketAcl",
                 BUCKET "acl grantFullControl grantRead grantReadACP grantWrite grantWriteACP",
                 .run = put_acl)},
    {.get = CALL("GetBucketPolicy", BUCKET, .gives = "policy", .absent = "NoSuchBucketPolicy"),
     .put = CALL("PutBucketPolicy", BUCKET "policy", .run = put_policy),
     .remove = CALL("DeleteBucketPolicy", BUCKET)},
    /* Regions that have no acceleration refuse the question. */
    {.get = CALL("GetBucketAccelerateConfiguration", BUCKET, .gives = "accelerate.status=status",
                 .absent = "MethodNotAllowed UnsupportedArgument"),
     .put = CALL("PutBucketAccelerateConfiguration",
                 BUCKET "accelerateConfiguration.status=accelerate.status")},
    {.get = CALL("GetBucketCors", BUCKET, .gives = "cors.corsRules=corsRules",
                 .absent = "NoSuchCORSConfiguration"),
     .put = CALL("PutBucketCors", BUCKET "corsConfiguration.corsRules=cors.corsRules"),
     .remove = CALL("DeleteBucketCors", BUCKET)},
    {.get = CALL("GetBucketLifecycleConfiguration", BUCKET, .gives = "lifecycle.rules=rules",
                 .absent = "NoSuchLifecycleConfiguration"),
     .put = CALL("PutBucketLifecycleConfiguration",
                 BUCKET "lifecycleConfiguration.rules=lifecycle.rules", .adjust = fill_filters),
     .remove = CALL("DeleteBucketLifecycle", BUCKET)},
    {.get = CALL("GetBucketLogging", BUCKET, .gives = "logging=."),
     .put = CALL("PutBucketLogging", BUCKET "bucketLoggingStatus=logging"),
     .remove = CALL("PutBucketLogging", BUCKET "bucketLoggingStatus={}")},
    {.get = CALL("GetBucketNotificationConfiguration", BUCKET, .gives = "notification=."),
     .put = CALL("PutBucketNotificationConfiguration",
                 BUCKET "notificationConfiguration=notification"),
     .remove = CALL("PutBucketNotificationConfiguration", BUCKET "notificationConfiguration={}")},
    {.get = CALL("GetBucketReplication", BUCKET, .gives = "replication=replicationConfiguration",
                 .absent = "ReplicationConfigurationNotFoundError"),
     .put = CALL("PutBucketReplication", BUCKET "replicationConfiguration=replication"),
     .remove = CALL("DeleteBucketReplication", BUCKET)},
    {.get = CALL("GetBucketRequestPayment", BUCKET, .gives = "requestPayment.payer=payer"),
     .put = CALL("PutBucketRequestPayment",
                 BUCKET "requestPaymentConfiguration.payer=requestPayment.payer")},
    {.get = CALL("GetBucketWebsite", BUCKET, .gives = "website=.",
                 .absent = "NoSuchWebsiteConfiguration"),
     .put = CALL("PutBucketWebsite", BUCKET "websiteConfiguration=website"),
     .remove = CALL("DeleteBucketWebsite", BUCKET)},
    CONFIGURATIONS(analytics, "Analytics"),
    CONFIGURATIONS(intelligentTiering, "IntelligentTiering"),
    CONFIGURATIONS(inventory, "Inventory"),
    CONFIGURATIONS(metrics, "Metrics"),
    {0},
};

static const struct aws_error ERRORS[] = {
    ERROR_CODE("BucketAlreadyExists", ERROR_EXISTS, .hint = "all accounts share bucket names"),
    ERROR_CODE("BucketAlreadyOwnedByYou", ERROR_EXISTS),
    ERROR_CODE("BucketNotEmpty", ERROR_REFUSED,
               .hint = "empty it, retain it, or apply it with " ANNOTATION_PREFIX
                       "empty-on-delete: \"true\""),
    ERROR_CODE("OperationAborted", ERROR_BUSY),
    /* A principal or a destination's permission that was made a moment ago is not yet known. */
    ERROR_CODE("MalformedPolicy", ERROR_ABSENT, "Invalid principal"),
    ERROR_CODE("InvalidArgument", ERROR_ABSENT, "Unable to validate"),
    /* Nor is versioning, which replication and object lock need. */
    ERROR_CODE("InvalidRequest InvalidBucketState", ERROR_ABSENT, "Versioning must be 'Enabled'"),
    {0},
};

static const struct aws_tagging TAGGING = {
    .path = "tagging.tagSet",
    .read = "tagSet",
    .put = CALL("PutBucketTagging", BUCKET "tagging.tagSet=$tags"),
    .drop = CALL("DeleteBucketTagging", BUCKET),
    .put_replaces = true,
};

static const struct aws_need NEEDS[] = {
    NEED("s3:TagResource"),
    {0},
};

const struct aws_table aws_s3_bucket = {
    .service = "s3",
    .kind = "Bucket",
    .traits =
        KIND_HOLDS_DATA | KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG | KIND_NAME_IS_LOWER_CASE,
    .update_lag_windows = LONG_UPDATE_LAG,
    .name_path = "name",
    .name_limit = 63,
    .key = "name",
    .identity = "name",
    .locate = "name",
    .arn = "'arn:{$partition}:s3:::{$name}'",
    .create =
        CALL("CreateBucket",
             "bucket=name bucketNamespace=namespace objectLockEnabledForBucket "
             "objectOwnership=ownershipControls.rules[0].objectOwnership "
             "createBucketConfiguration.locationConstraint createBucketConfiguration.tags=$tags",
             .adjust = bucket_name_region, .run = create),
    .read = CALL("GetBucketTagging", BUCKET, .gives = "name=$name", .status = "location='/{$name}'",
                 .absent = "NoSuchBucket", .run = bucket_read),
    .search = CALL("GetBucketLocation", "bucket=name expectedBucketOwner=$account",
                   .absent = "NoSuchBucket", .run = bucket_search),
    .list = CALL("ListBuckets", "bucketRegion=$region", .at = "buckets"),
    .destroy = CALL("DeleteBucket", BUCKET),
    .tagging = &TAGGING,
    .fields = FIELDS,
    .references = REFERENCES,
    .settings = SETTINGS,
    .errors = ERRORS,
    .underscored = "grantee",
    .check = bucket_check,
    .prepare = bucket_prepare,
    .observe = observe,
    .before_destroy = bucket_empty_if_asked,
    .needs = NEEDS,
    .hook_calls = "ListBuckets",
    .emptying_calls = "ListObjectVersions DeleteObjects",
};
