#include "aws/kinds/iam/iam.h"
#include "aws/kinds/s3/bucket.h"
#include "aws/timestamp.h"
#include "base/placeholder.h"
#include "resource/marks.h"

#include <ctype.h>
#include <string.h>

enum {
    SHORTEST_NAME = 3,
    PAGES_IN_ONE_GO = 20, /* of a thousand objects; then the engine gets its turn */
};

static const char FIRST_REGION[] = "us-east-1"; /* which S3 knows by having no name for it */

static bool is_bucket_name(const char *name)
{
    size_t length = strlen(name);
    return length >= SHORTEST_NAME &&
           strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789.-") == length &&
           isalnum((unsigned char)name[0]) && isalnum((unsigned char)name[length - 1]) &&
           !strstr(name, "..");
}

/* S3 takes several conditions only under `and`. */
static bool check_filter(json_t *parent, const char *name, const char *where, void *problems)
{
    json_t *filter = json_object_get(parent, name);
    size_t conditions = 0;
    const char *key;
    json_t *value;
    json_object_foreach (filter, key, value)
        conditions += !json_is_blank(value) && !unknown_source(value);
    AUTO_FREE char *path = text_format("%s%s", where, name);
    if (conditions > 1 && !unknown_source(filter) && !secret_content(filter))
        aws_problem(problems, path, "a filter has one condition; put several under \"and\"");
    return true;
}

void bucket_check(const json_t *spec, json_t *problems)
{
    const char *name = json_text_at(spec, "name");
    if (name && !is_bucket_name(name))
        aws_problem(problems, "name",
                    "a bucket's name has 3 to 63 lower-case letters, digits, dots and hyphens, and "
                    "begins and ends with a letter or digit");
    const char *ownership = json_text_at(spec, "objectOwnership");
    const char *control = json_text_at(spec, "ownershipControls.rules[0].objectOwnership");
    if (ownership && control && !text_equal(ownership, control))
        aws_problem(problems, "objectOwnership", "objectOwnership and ownershipControls disagree");
    iam_check_document(spec, "policy", problems);
    static const char *const filters[] = {"analytics.filter", "intelligentTiering.filter",
                                          "lifecycle.rules.filter", "metrics.filter",
                                          "replication.rules.filter"};
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        aws_visit((json_t *)spec, filters[i], check_filter, problems);
}

bool bucket_prepare(struct aws_task *task, const struct lifecycle *lifecycle, struct error *err)
{
    const char *wanted = json_text_at(task->spec, "createBucketConfiguration.locationConstraint");
    if (wanted && *wanted && !text_equal(wanted, aws_variable(task, "region"))) {
        error_format(err, ERROR_INVALID, "locationConstraint is %s, but the node's region is %s",
                     wanted, aws_variable(task, "region"));
        return error_hint(err, "give the node the annotation " ANNOTATION_PREFIX "region: %s",
                          wanted);
    }
    /* Two spellings of one setting would undo each other. */
    bindings_apply("ownershipControls.rules[].objectOwnership=objectOwnership", task->spec, NULL,
                   task->spec);
    json_put(task->spec, "objectOwnership", NULL);
    return true;
}

bool bucket_name_region(struct aws_task *task, json_t *request, struct error *err)
{
    const char *region = aws_variable(task, "region");
    json_put(request, "createBucketConfiguration.locationConstraint",
             text_equal(region, FIRST_REGION) ? NULL : json_string(region));
    return true;
}

/* S3 answers for a bucket in any region, and one elsewhere must not pass for the one sought. */
bool bucket_search(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    const char *name = json_text_at(request, "bucket");
    json_auto_t *location = NULL;
    if (!aws_send(task, "GetBucketLocation", request, &location, err))
        return err->kind == ERROR_DENIED &&
               error_hint(err, "all accounts share bucket names, so another may have \"%s\"", name);

    const char *region = json_text_at(location, "locationConstraint");
    if (!region || !*region)
        region = FIRST_REGION;
    else if (text_equal(region, "EU"))
        region = "eu-west-1";
    if (!text_equal(region, aws_variable(task, "region"))) {
        error_format(err, ERROR_REFUSED, "bucket \"%s\" is in %s, not %s, and cannot move", name,
                     region, aws_variable(task, "region"));
        return error_hint(err, "choose another name, or set " ANNOTATION_PREFIX "region: %s",
                          region);
    }
    *reply = json_pack("{ss}", "name", name);
    return true;
}

/* Asking for its tags also tells whether it exists. */
bool bucket_read(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    if (aws_send(task, "GetBucketTagging", request, reply, err))
        return true;
    if (!aws_failed_with(err, "NoSuchTagSet"))
        return false;
    *reply = json_object();
    return true;
}

static json_t *versions_on(const json_t *page)
{
    static const char *const LISTS[] = {"versions", "deleteMarkers"};
    json_t *objects = json_array();
    for (size_t i = 0; i < COUNT_OF(LISTS); i++) {
        size_t index;
        json_t *version;
        json_array_foreach (json_at(page, LISTS[i]), index, version)
            json_array_append_new(objects, json_pack("{sO*, sO*}", "key", json_at(version, "key"),
                                                     "versionID", json_at(version, "versionID")));
    }
    return objects;
}

/* S3 shows nothing constant that tells a bucket from a later one of its name. Only marks do. */
static bool require_marks(const struct aws_task *task, struct error *err)
{
    if (json_object_get(task->tags, ANNOTATION_PREFIX MARK_HOLDER))
        return true;
    error_format(
        err, ERROR_REFUSED,
        "it has no ownership tags, so it may be another bucket of that name, and is not emptied");
    return error_hint(err, "if it is this stack's, empty it yourself and delete again");
}

bool bucket_empty_if_asked(struct aws_task *task, struct error *err)
{
    if (!aws_empties_first(task))
        return true;
    for (int i = 0; i < PAGES_IN_ONE_GO; i++) {
        json_auto_t *page = NULL;
        if (!aws_do(task, "ListObjectVersions", BUCKET, &page, err))
            return false;
        json_auto_t *objects = versions_on(page);
        if (json_is_blank(objects))
            return true;
        if (!require_marks(task, err))
            return false;

        json_auto_t *outcome = NULL;
        aws_set_variable(task, "objects", json_incref(objects));
        if (!aws_do(task, "DeleteObjects", BUCKET "delete.objects=$objects delete.quiet=true",
                    &outcome, err))
            return false;
        const char *key = json_text_at(outcome, "errors[0].key");
        const char *code = json_text_at(outcome, "errors[0].code");
        if (key)
            return error_set(err, ERROR_REFUSED, "the bucket cannot be emptied: %s for \"%s\"",
                             code ? code : "an error", key);
    }
    return error_set(err, ERROR_BUSY, "it is being emptied");
}

/* Only the list of all buckets has it, so it is asked for only where marks cannot tell whose the
 * bucket is. */
bool bucket_find_creation_time(struct aws_task *task, struct error *err)
{
    if (!task->call->managed || json_object_get(task->tags, ANNOTATION_PREFIX MARK_HOLDER))
        return true;
    json_auto_t *buckets = NULL;
    if (!aws_list(task, "ListBuckets", "prefix=$name", "buckets", &buckets, err))
        return err->kind == ERROR_DENIED;
    size_t index;
    json_t *bucket;
    int64_t seconds;
    json_array_foreach (buckets, index, bucket)
        if (text_equal(json_text_at(bucket, "name"), aws_variable(task, "name")) &&
            timestamp_parse(json_text_at(bucket, "creationDate"), &seconds))
            task->created_at = seconds * 1000;
    return true;
}
