/* Objects in S3, where assets and the replies of custom resources are kept. */
#include "aws/cloudformation/kinds.h"
#include "graph/yaml/yaml.h"

enum { UPLOAD_MS = 30 * 60 * 1000 };

json_t *in_own_bucket(const struct call *call, const char *bucket, json_t *input)
{
    json_put(input, "Bucket", json_string(bucket));
    json_put(input, "ExpectedBucketOwner", json_share(json_at(call->place, "at.account")));
    return input;
}

bool object_put(const struct call *call, const char *bucket, const char *key,
                const struct buffer *body, struct error *err)
{
    json_auto_t *input = in_own_bucket(call, bucket, json_pack("{ss}", "Key", key));
    const struct aws_request request = {.service = "s3",
                                        .operation = "PutObject",
                                        .input = input,
                                        .body = body,
                                        .timeout_ms = UPLOAD_MS};
    return aws_driver_call(direct_driver_of(call), call, &request, NULL, NULL, err);
}

bool object_get_json(const struct call *call, const char *bucket, const char *key, json_t **ret,
                     struct error *err)
{
    json_auto_t *input = in_own_bucket(call, bucket, json_pack("{ss}", "Key", key));
    AUTO_BUFFER body = {0};
    const struct aws_request request = {
        .service = "s3", .operation = "GetObject", .input = input, .reply_body = &body};
    *ret = NULL;
    if (!aws_driver_call(direct_driver_of(call), call, &request, NULL, NULL, err))
        return text_is_one_of(err->code, "NoSuchKey NoSuchBucket");
    if (!yaml_read_value(key, buffer_text(&body), body.length, ret, err))
        *ret = json_null();
    return true;
}

bool objects_list(const struct call *call, const char *bucket, const char *prefix, json_t **ret,
                  struct error *err)
{
    json_auto_t *input = in_own_bucket(call, bucket, json_pack("{ss}", "Prefix", prefix));
    const struct aws_request request = {
        .service = "s3", .operation = "ListObjectsV2", .input = input};
    json_auto_t *found = NULL;
    if (!aws_driver_call(direct_driver_of(call), call, &request, "Contents", &found, err) &&
        !text_equal(err->code, "NoSuchBucket"))
        return false;
    *ret = json_array();
    for (size_t i = 0; i < json_array_size(found); i++)
        json_array_append_new(*ret,
                              json_pack("{sO}", "Key", json_at(json_array_get(found, i), "Key")));
    return true;
}
