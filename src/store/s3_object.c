#include "store/s3_object.h"

#include "aws/timestamp.h"
#include "base/digest.h"
#include "base/json.h"
#include "base/text.h"
#include "net/retry.h"
#include "store/entries.h"

#include <string.h>

#define SUFFIX ".state"

enum { FORMAT = 1, WRITE_ID_BYTES = 16 };

void s3_version_release(struct s3_version *version)
{
    json_decref(version->entries);
    json_decref(version->lock);
    free(version->write);
    free(version->etag);
    *version = (struct s3_version){0};
}

static struct aws_request request_for(const struct s3_folder *folder, const char *operation,
                                      const json_t *input)
{
    struct aws_request request = {.service = "s3", .operation = operation, .input = input};
    /* A stack without AWS nodes needs no region: S3 says where the bucket is. */
    struct error ignored;
    if (!aws_default_region(folder->client, &request.scope.region, &ignored) &&
        ignored.kind == ERROR_CREDENTIALS)
        request.scope.region = "us-east-1";
    return request;
}

static json_t *address_of(const struct s3_folder *folder, const char *stack)
{
    return json_pack("{s:s, s:s+++}", "Bucket", folder->bucket, "Key", folder->prefix,
                     folder->subfolder, stack, SUFFIX);
}

static bool blame_store(const struct s3_folder *folder, const char *stack, struct error *err)
{
    if (text_equal(err->code, "NoSuchBucket"))
        error_format_hint(err, "check --state, or create the bucket first");
    if (err->kind == ERROR_DENIED)
        error_format_hint(err, "the store needs s3:GetObject, s3:PutObject and s3:ListBucket");
    if (err->kind != ERROR_CREDENTIALS)
        err->kind = ERROR_STATE;
    return error_wrap(err, "s3://%s/%s%s%s%s", folder->bucket, folder->prefix, folder->subfolder,
                      stack, *stack ? SUFFIX : "");
}

bool s3_list(const struct s3_folder *folder, json_t **ret, struct error *err)
{
    AUTO_FREE char *prefix = text_format("%s%s", folder->prefix, folder->subfolder);
    json_auto_t *input = json_pack("{s:s, s:s}", "Bucket", folder->bucket, "Prefix", prefix);
    const struct aws_request request = request_for(folder, "ListObjectsV2", input);
    json_auto_t *objects = NULL;
    if (!aws_call_paged(folder->client, &request, "Contents", &objects, err))
        return blame_store(folder, "", err);

    json_auto_t *names = json_array();
    for (size_t i = 0; i < json_array_size(objects); i++) {
        const char *key = json_text_at(json_array_get(objects, i), "Key");
        if (!text_starts_with(key, prefix) || !text_ends_with(key, SUFFIX))
            continue;
        const char *name = key + strlen(prefix);
        json_array_append_new(names, json_stringn(name, strlen(name) - strlen(SUFFIX)));
    }
    /* S3 sorts by key, in which the suffix can change the order. */
    *ret = json_strings_sorted(names);
    return true;
}

bool s3_is_empty(const struct s3_folder *folder, bool *ret, struct error *err)
{
    json_auto_t *input = json_pack("{s:s, s:s+, s:i}", "Bucket", folder->bucket, "Prefix",
                                   folder->prefix, folder->subfolder, "MaxKeys", 1);
    const struct aws_request request = request_for(folder, "ListObjectsV2", input);
    json_auto_t *page = NULL;
    if (!aws_call(folder->client, &request, &page, err))
        return blame_store(folder, "", err);
    *ret = json_is_blank(json_at(page, "Contents")) && !json_is_true(json_at(page, "IsTruncated"));
    return true;
}

static bool check_document(const json_t *document, const char *stack, struct error *err)
{
    json_int_t format = json_integer_value(json_at(document, "format"));
    if (format > FORMAT) {
        error_format(err, ERROR_STATE, "it has format %lld, and this stackctl reads up to %d",
                     format, FORMAT);
        return error_hint(err, "use the newer stackctl that wrote it");
    }
    const json_t *lock = json_at(document, "lock");
    bool is_lock_whole = json_text_at(lock, "id") && json_text_at(lock, "who") &&
                         json_is_integer(json_at(lock, "seconds"));
    if (format < 1 || !json_is_object(json_at(document, "entries")) ||
        !json_text_at(document, "write") || (lock && !is_lock_whole))
        return error_set(err, ERROR_STATE, "its content is damaged");
    if (!text_equal(json_text_at(document, "stack"), stack))
        return error_set(err, ERROR_STATE, "it holds the state of another stack");
    return true;
}

static bool adopt(struct s3_version *version, const json_t *document, const json_t *output,
                  struct error *err)
{
    const char *etag = json_text_at(output, "ETag");
    if (!etag)
        return error_set(err, ERROR_STATE, "the service gave no ETag");
    struct s3_version next = {
        .entries = json_share(json_at(document, "entries")),
        .lock = json_share(json_at(document, "lock")),
        .write = text_copy(json_text_at(document, "write")),
        .etag = text_copy(etag),
    };
    s3_version_release(version);
    *version = next;
    return true;
}

bool s3_read(const struct s3_folder *folder, const char *stack, struct s3_version *version,
             struct error *err)
{
    json_auto_t *input = address_of(folder, stack);
    AUTO_BUFFER body = {0};
    int64_t now = 0;
    struct aws_request request = request_for(folder, "GetObject", input);
    request.reply_body = &body;
    request.reply_time = &now;

    json_auto_t *output = NULL;
    version->is_damaged = false;
    if (!aws_call(folder->client, &request, &output, err)) {
        if (!text_equal(err->code, "NoSuchKey"))
            return blame_store(folder, stack, err);
        s3_version_release(version);
        version->entries = json_object();
        return true;
    }
    json_auto_t *document = NULL;
    version->is_damaged =
        !entries_decompress(&body, &document, err) || !check_document(document, stack, err);
    if (version->is_damaged || !adopt(version, document, output, err))
        return blame_store(folder, stack, err);
    int64_t written;
    if (timestamp_parse(json_text_at(output, "LastModified"), &written))
        version->age_seconds = now - written;
    return true;
}

static json_t *document_of(const char *stack, const char *write, const json_t *entries,
                           const json_t *lock)
{
    return json_pack("{s:i, s:s, s:s, s:O, s:O*}", "format", FORMAT, "stack", stack, "write", write,
                     "entries", entries, "lock", lock);
}

/* A NULL `etag` demands that there be no object. */
static bool put(const struct s3_folder *folder, const json_t *document, const char *etag,
                json_t **ret, struct error *err)
{
    json_auto_t *input = address_of(folder, json_text_at(document, "stack"));
    json_put(input, etag ? "IfMatch" : "IfNoneMatch", json_string(etag ? etag : "*"));
    AUTO_BUFFER body = {0};
    entries_compress(document, &body);
    struct aws_request request = request_for(folder, "PutObject", input);
    request.body = &body;
    request.is_unrepeatable = true;
    return aws_call(folder->client, &request, ret, err);
}

/* Whether only a look at the object can tell what became of a write. */
static bool calls_for_a_look(const struct error *err)
{
    return err->kind == ERROR_UNCERTAIN || err->kind == ERROR_CONFLICT ||
           text_equal(err->code, "NoSuchKey");
}

bool s3_replace(const struct s3_folder *folder, const char *stack, struct s3_version *version,
                const json_t *entries, const json_t *lock, struct error *err)
{
    AUTO_FREE char *write = random_hex(WRITE_ID_BYTES);
    AUTO_FREE char *etag = version->etag ? text_copy(version->etag) : NULL;
    json_auto_t *document = document_of(stack, write, entries, lock);
    struct retry retry = {.is_repeatable = true};
    do {
        retry_pace(&retry);
        json_auto_t *output = NULL;
        if (put(folder, document, etag, &output, err))
            return adopt(version, document, output, err) || blame_store(folder, stack, err);
        if (!calls_for_a_look(err))
            break;

        struct error reading;
        if (!s3_read(folder, stack, version, &reading)) {
            *err = reading;
            return false;
        }
        if (text_equal(version->write, write))
            return true;
        if (!text_equal(version->etag, etag))
            return error_set(err, ERROR_CONFLICT, "the state of %s has changed", stack);
    } while (retry_again(&retry, SETBACK_UNCERTAIN, err));
    return blame_store(folder, stack, err);
}

bool s3_check_conditions(const struct s3_folder *folder, const char *stack,
                         const struct s3_version *version, struct error *err)
{
    /* The same content, so that it does no harm if it is let through. */
    json_auto_t *document = document_of(stack, version->write, version->entries, version->lock);
    struct error refusal;
    if (!put(folder, document, "\"00000000000000000000000000000000\"", NULL, &refusal))
        return true;
    error_format(err, ERROR_STATE, "the service ignores conditional writes, so it cannot lock");
    return blame_store(folder, stack, err);
}
