#include "aws/cloudformation/retire.h"

#include "aws/cloudformation/lookups.h"
#include "base/clock.h"
#include "base/digest.h"
#include "base/json.h"
#include "base/text.h"
#include "base/thread.h"
#include "graph/yaml/yaml.h"

#include <string.h>

#define NESTED "AWS::CloudFormation::Stack"

enum {
    LARGEST_BODY = 51200,
    FIRST_PAUSE_MS = 200,
    LONGEST_PAUSE_MS = 3000,
    PATIENCE_MS = 60 * 60 * 1000
};

struct retirement {
    struct aws_client *client;
    const char *region;
    const atomic_bool *stop;
};

static bool ask(const struct retirement *retirement, const char *operation, json_t *input,
                json_t **ret, struct error *err)
{
    return cloudformation_call(retirement->client, retirement->region, operation, input, NULL, ret,
                               err);
}

/* Gives the stack's description, or NULL if it is gone. */
static bool await_rest(const struct retirement *retirement, const char *stack, json_t **ret,
                       struct error *err)
{
    int64_t deadline = clock_steady_ms() + PATIENCE_MS;
    *ret = NULL;
    for (unsigned looks = 0; !*retirement->stop && clock_steady_ms() < deadline; looks++) {
        json_auto_t *reply = NULL;
        if (!ask(retirement, "DescribeStacks", json_pack("{ss}", "StackName", stack), &reply, err))
            return err->kind == ERROR_ABSENT;
        const char *status = json_text_at(reply, "Stacks[0].StackStatus");
        if (!text_ends_with(status, "_IN_PROGRESS")) {
            *ret = text_equal(status, "DELETE_COMPLETE") ? NULL
                                                         : json_share(json_at(reply, "Stacks[0]"));
            return true;
        }
        thread_sleep(clock_backoff_ms(looks, FIRST_PAUSE_MS, LONGEST_PAUSE_MS));
    }
    return error_set(err, *retirement->stop ? ERROR_CANCELLED : ERROR_TIMEOUT,
                     "CloudFormation is still at work on %s", stack);
}

/* Gives NULL if it retains everything as it is. A nested stack is not retained, but goes with its
 * parent, and retains its own resources. */
static bool retaining_template(const struct retirement *retirement, const char *stack, json_t **ret,
                               struct error *err)
{
    json_auto_t *reply = NULL;
    json_auto_t *read = NULL;
    if (!ask(retirement, "GetTemplate",
             json_pack("{ss, ss}", "StackName", stack, "TemplateStage", "Processed"), &reply, err))
        return false;
    const char *text = json_text_at(reply, "TemplateBody") ?: "";
    if (!yaml_read_value(stack, text, strlen(text), &read, err))
        return false;
    json_auto_t *template = json_deep_copy(read);
    if (json_is_blank(json_at(template, "Resources")))
        return error_set(err, ERROR_FAILED, "CloudFormation gave no template for %s", stack);
    bool is_changed = false;
    const char *id;
    json_t *resource;
    json_object_foreach (json_at(template, "Resources"), id, resource) {
        if (text_equal(json_text_at(resource, "Type"), NESTED) ||
            text_equal(json_text_at(resource, "DeletionPolicy"), "Retain"))
            continue;
        json_put(resource, "DeletionPolicy", json_string("Retain"));
        json_put(resource, "UpdateReplacePolicy", json_string("Retain"));
        is_changed = true;
    }
    *ret = is_changed ? TAKE(template) : NULL;
    return true;
}

/* A large template has to be in S3. It goes to the bucket that custom resources reply to. */
static bool upload_template(const struct retirement *retirement, const char *text, json_t *input,
                            struct error *err)
{
    json_auto_t *aws = NULL;
    if (!lookup_identity(retirement->client, retirement->region, &aws, err))
        return false;
    const char *region = json_text_at(aws, "region");
    AUTO_FREE char *bucket = text_format("stackctl-%s-%s", json_text_at(aws, "accountID"), region);
    AUTO_FREE char *hash = digest_sha256_hex(text, strlen(text));
    AUTO_FREE char *key = text_format("templates/%s.json", hash);
    json_auto_t *making = json_pack("{ss}", "Bucket", bucket);
    if (!text_equal(region, "us-east-1"))
        json_put(making, "CreateBucketConfiguration.LocationConstraint", json_string(region));
    json_auto_t *putting = json_pack("{ss, ss, sO}", "Bucket", bucket, "Key", key,
                                     "ExpectedBucketOwner", json_at(aws, "accountID"));
    AUTO_BUFFER body = {0};
    buffer_add_text(&body, text);
    AUTO_FREE char *url = NULL;
    const struct aws_scope scope = {.region = region};
    if ((!aws_call(retirement->client,
                   &(struct aws_request){scope, "s3", "CreateBucket", .input = making}, NULL,
                   err) &&
         !text_equal(err->code, "BucketAlreadyOwnedByYou")) ||
        !aws_call(retirement->client,
                  &(struct aws_request){scope, "s3", "PutObject", putting, .body = &body}, NULL,
                  err) ||
        !aws_presign_put(retirement->client, &scope, bucket, key, 1, &url, err))
        return false;
    json_put(input, "TemplateURL", json_stringn(url, strcspn(url, "?")));
    return true;
}

static bool update_template(const struct retirement *retirement, const json_t *described,
                            const json_t *template, struct error *err)
{
    json_auto_t *input =
        json_pack("{sO, s[sss], s[]}", "StackName", json_at(described, "StackId"), "Capabilities",
                  "CAPABILITY_IAM", "CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND", "Parameters");
    const json_t *parameters = json_at(described, "Parameters");
    for (size_t i = 0; i < json_array_size(parameters); i++)
        json_array_append_new(json_at(input, "Parameters"),
                              json_pack("{sO, sb}", "ParameterKey",
                                        json_at(json_array_get(parameters, i), "ParameterKey"),
                                        "UsePreviousValue", true));
    AUTO_FREE char *text = json_dumps(template, JSON_COMPACT | JSON_ENSURE_ASCII);
    if (strlen(text) <= LARGEST_BODY)
        json_put(input, "TemplateBody", json_string(text));
    return (json_at(input, "TemplateBody") || upload_template(retirement, text, input, err)) &&
           ask(retirement, "UpdateStack", TAKE(input), NULL, err);
}

static bool retain_own(const struct retirement *retirement, const char *stack, struct error *err)
{
    for (bool was_sent = false;; was_sent = true) {
        json_auto_t *described = NULL;
        json_auto_t *template = NULL;
        if (!await_rest(retirement, stack, &described, err) ||
            (described && !retaining_template(retirement, stack, &template, err)))
            return false;
        if (!template)
            return true;
        if (was_sent)
            return error_set(
                err, ERROR_FAILED,
                "CloudFormation did not take the template that retains everything: %s is %s", stack,
                json_text_at(described, "StackStatus"));
        if (!update_template(retirement, described, template, err))
            return false;
    }
}

/* An update of a stack gives those nested in it their old templates again, so outer ones come
 * first. */
static bool retain_all(const struct retirement *retirement, const char *stack, struct error *err)
{
    json_auto_t *resources = NULL;
    if (!retain_own(retirement, stack, err) ||
        !lookup_resources(retirement->client, retirement->region, stack, &resources, err))
        return false;
    const char *id;
    json_t *resource;
    json_object_foreach (resources, id, resource)
        if (text_equal(json_text_at(resource, "type"), NESTED) &&
            !retain_own(retirement, json_text_at(resource, "id"), err))
            return false;
    return true;
}

bool cloudformation_retire(struct aws_client *client, const char *region, const char *stack,
                           const atomic_bool *stop, struct error *err)
{
    const struct retirement retirement = {client, region, stop};
    json_auto_t *before = NULL;
    json_auto_t *after = NULL;
    if (!await_rest(&retirement, stack, &before, err))
        return false;
    if (!before)
        return true;
    if (!retain_all(&retirement, stack, err) ||
        !ask(&retirement, "DeleteStack", json_pack("{sO}", "StackName", json_at(before, "StackId")),
             NULL, err) ||
        !await_rest(&retirement, stack, &after, err))
        return false;
    return !after || error_set(err, ERROR_FAILED, "CloudFormation did not delete %s: %s", stack,
                               json_text_at(after, "StackStatusReason")
                                   ?: json_text_at(after, "StackStatus"));
}
