/* File assets and their bucket. An asset's key is its hash, so one that is there is the right one.
 */
#include "aws/cloudformation/kinds.h"
#include "base/file.h"
#include "graph/zip.h"

enum { SHARED = KIND_UNMARKABLE | KIND_IS_NEVER_DELETED | KIND_CREATE_IS_REPEATABLE };

static bool read_bucket(const struct call *call, struct object *object, struct error *err)
{
    if (!template_send(call, "s3:HeadBucket",
                       in_own_bucket(call, json_text_at(object->identity, "Name"), json_object()),
                       NULL, err))
        return text_is_one_of(err->code, "Http404 NoSuchBucket NotFound") ||
               (err->kind == ERROR_DENIED &&
                error_hint(err, "the bucket %s may be another account's", object->id));
    object->fields = json_pack("{s{}}", "spec");
    return true;
}

/* S3 itself encrypts a new bucket, and blocks public access to it. */
static bool make_bucket(const struct call *call, const json_t *identity, const json_t *spec,
                        const json_t *marks, struct receipt *receipt, struct error *err)
{
    const char *region = json_text_at(call->place, "at.region");
    json_t *input = json_pack("{sO}", "Bucket", json_at(identity, "Name"));
    if (!text_equal(region, "us-east-1"))
        json_put(input, "CreateBucketConfiguration.LocationConstraint", json_string(region));
    return template_send(call, "s3:CreateBucket", input, NULL, err) ||
           text_equal(err->code, "BucketAlreadyOwnedByYou");
}

const struct template_kind asset_bucket = {
    .kind = {GROUP_OF("s3"), "AssetBucket", .traits = SHARED},
    .schema = "spec: {Name: string}",
    .key = "Name",
    .reads = "s3:ListBucket",
    .writes = "s3:CreateBucket",
    .read = read_bucket,
    .put = make_bucket,
};

static bool read_file(const struct call *call, struct object *object, struct error *err)
{
    json_auto_t *found = NULL;
    if (!objects_list(call, json_text_at(object->identity, "Bucket"),
                      json_text_at(object->identity, "Key"), &found, err))
        return false;
    if (json_same(json_at(found, "[0].Key"), json_at(object->identity, "Key")))
        object->fields = json_pack("{s{}}", "spec");
    return true;
}

static bool upload(const struct call *call, const json_t *identity, const json_t *spec,
                   const json_t *marks, struct receipt *receipt, struct error *err)
{
    const char *source = json_text_at(spec, "Source") ?: "";
    AUTO_BUFFER bytes = {0};
    if (json_is_true(json_at(spec, "IsZipped")) ? zip_folder(source, LARGEST_ASSET, &bytes, err)
                                                : file_read(source, LARGEST_ASSET, &bytes, err))
        return object_put(call, json_text_at(identity, "Bucket"), json_text_at(identity, "Key"),
                          &bytes, err);
    err->kind = ERROR_INVALID;
    return false;
}

static const struct field FILE_FIELDS[] = {{"spec.Source", .traits = FIELD_CREATE_ONLY},
                                           {"spec.IsZipped", .traits = FIELD_CREATE_ONLY}};

const struct template_kind file_asset = {
    .kind = {GROUP_OF("s3"), "FileAsset", SHARED, FILE_FIELDS,
             .field_count = COUNT_OF(FILE_FIELDS)},
    .schema = "spec: {Bucket: string, Key: string, Source: string, IsZipped: boolean}",
    .key = "Bucket Key",
    .reads = "s3:ListBucket",
    .writes = "s3:PutObject",
    .read = read_file,
    .put = upload,
};
