/* One stack's notifications on a bucket, which it tells from others' by their ids. */
#include "aws/cloudformation/kinds.h"
#include "base/digest.h"

#include <string.h>

#define LISTS "TopicConfigurations QueueConfigurations LambdaFunctionConfigurations"
#define EVENT_BRIDGE "EventBridgeConfiguration"

static char *id_prefix(const json_t *identity)
{
    const char *stack = json_text_at(identity, "StackId");
    AUTO_FREE char *hash = digest_sha256_hex(stack, strlen(stack));
    return text_format("stackctl-%.12s-", hash);
}

/* Gives NULL if there is no such bucket. */
static bool get_all(const struct call *call, const json_t *identity, json_t **ret,
                    struct error *err)
{
    *ret = NULL;
    return template_send(call, "s3:GetBucketNotificationConfiguration",
                         json_pack("{sO}", "Bucket", json_at(identity, "BucketName")), ret, err) ||
           text_equal(err->code, "NoSuchBucket");
}

/* S3 writes the name of a filter with a capital. */
static json_t *as_written(const json_t *entry)
{
    json_t *copy = json_deep_copy(entry);
    json_object_del(copy, "Id");
    json_t *rules = json_at(copy, "Filter.Key.FilterRules");
    for (size_t i = 0; i < json_array_size(rules); i++) {
        AUTO_FREE char *name = text_copy(json_text_at(json_array_get(rules, i), "Name") ?: "");
        text_make_lower(name);
        json_put(json_array_get(rules, i), "Name", json_string(name));
    }
    return copy;
}

/* The switch for EventBridge has no id, so it is ours if we want it, or wanted it. */
static json_t *select_entries(const struct call *call, const json_t *all, const json_t *identity,
                              bool are_ours)
{
    AUTO_FREE char *prefix = id_prefix(identity);
    json_t *selected = json_object();
    for (struct words name = {.rest = LISTS}; words_next(&name);) {
        const json_t *entries = json_object_get(all, name.word);
        json_auto_t *kept = json_array();
        for (size_t i = 0; i < json_array_size(entries); i++)
            if (text_starts_with(json_text_at(json_array_get(entries, i), "Id"), prefix) ==
                are_ours)
                json_array_append_new(
                    kept, (are_ours ? as_written : json_share)(json_array_get(entries, i)));
        json_put(selected, name.word, json_is_blank(kept) ? NULL : TAKE(kept));
    }
    if ((json_at(call->managed, "spec.NotificationConfiguration." EVENT_BRIDGE) != NULL) ==
        are_ours)
        json_put(selected, EVENT_BRIDGE, json_share(json_at(all, EVENT_BRIDGE)));
    return selected;
}

static bool read_notifications(const struct call *call, struct object *object, struct error *err)
{
    json_auto_t *all = NULL;
    if (!get_all(call, object->identity, &all, err))
        return false;
    json_auto_t *ours = select_entries(call, all, object->identity, true);
    object->fields = json_is_blank(ours)
                         ? NULL
                         : json_pack("{s{sO}}", "spec", "NotificationConfiguration", ours);
    return true;
}

static bool put_notifications(const struct call *call, const json_t *identity, const json_t *spec,
                              const json_t *marks, struct receipt *receipt, struct error *err)
{
    json_auto_t *all = NULL;
    if (!json_is_true(json_at(spec, "Managed")) && !get_all(call, identity, &all, err))
        return false;
    AUTO_FREE char *prefix = id_prefix(identity);
    const json_t *wanted = json_at(spec, "NotificationConfiguration");
    json_t *whole = select_entries(call, all, identity, false);
    json_object_set(whole, EVENT_BRIDGE, json_at(wanted, EVENT_BRIDGE));
    for (struct words name = {.rest = LISTS}; words_next(&name);)
        for (size_t i = 0; i < json_array_size(json_object_get(wanted, name.word)); i++) {
            json_t *entry = as_written(json_array_get(json_object_get(wanted, name.word), i));
            json_put(entry, "Id", json_sprintf("%s%.5s-%zu", prefix, name.word, i));
            if (!json_object_get(whole, name.word))
                json_put(whole, name.word, json_array());
            json_array_append_new(json_object_get(whole, name.word), entry);
        }
    json_t *input = json_pack("{sO, so, sO*}", "Bucket", json_at(identity, "BucketName"),
                              "NotificationConfiguration", whole, "SkipDestinationValidation",
                              json_at(spec, "SkipDestinationValidation"));
    if (template_send(call, "s3:PutBucketNotificationConfiguration", input, NULL, err))
        return true;
    /* The policy that lets S3 send there may have been set a moment ago. */
    if (strstr(err->message, "Unable to validate"))
        err->kind = ERROR_ABSENT;
    return false;
}

static bool remove_notifications(const struct call *call, const json_t *identity,
                                 struct receipt *receipt, struct error *err)
{
    return put_notifications(call, identity, NULL, NULL, receipt, err);
}

static const struct field FIELDS[] = {
    {"spec.BucketName", .traits = FIELD_FIXED},
    {"spec.StackId", .traits = FIELD_FIXED},
    {"spec.NotificationConfiguration", .traits = FIELD_WHOLE | FIELD_EXACT | FIELD_EMPTY_IS_SET},
    {"spec.Managed", .traits = FIELD_CREATE_ONLY},
    {"spec.SkipDestinationValidation", .traits = FIELD_CREATE_ONLY},
};

const struct template_kind bucket_notifications = {
    .kind = {GROUP_OF("s3"), "BucketNotifications",
             KIND_UNMARKABLE | KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG, FIELDS,
             .field_count = COUNT_OF(FIELDS)},
    .schema = "spec: {BucketName: string, StackId: string, NotificationConfiguration: object, "
              "Managed: boolean, SkipDestinationValidation: boolean}",
    .key = "BucketName StackId",
    .reads = "s3:GetBucketNotification",
    .writes = "s3:PutBucketNotification",
    .read = read_notifications,
    .put = put_notifications,
    .remove = remove_notifications,
};
