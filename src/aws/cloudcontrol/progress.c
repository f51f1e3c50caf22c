/* Follows the requests that Cloud Control carries out after it has answered. */
#include "aws/cloudcontrol/operations.h"
#include "aws/timestamp.h"
#include "base/clock.h"
#include "base/lock.h"

#include <string.h>

enum {
    WORTH_A_LIST =
        4, /* running requests, from which one list of them all is cheaper than asking each */
    RUNNING_AGE_MS = 300,
    REQUESTS_KEPT_MS = 6 * 24 * 60 * 60 * 1000, /* a day short of what AWS says */
};

#define RUNNING "PENDING IN_PROGRESS CANCEL_IN_PROGRESS"

/* The first match counts. A handler passes on what its service said, under a few broad codes. */
static const struct {
    const char *codes;
    const char *containing;
    enum error_kind kind;
} MEANINGS[] = {
    {"AlreadyExists", NULL, ERROR_EXISTS},
    {"AccessDenied UnauthorizedTaggingOperation", "not authorized to perform", ERROR_DENIED},
    /* A role that was made a moment ago is not yet known everywhere. */
    {NULL, "cannot be assumed", ERROR_ABSENT},
    {NULL, "could not be assumed", ERROR_ABSENT},
    {NULL, "unable to assume", ERROR_ABSENT},
    {NULL, "not authorized to assume", ERROR_ABSENT},
    {NULL, "does not have permissions", ERROR_ABSENT},
    {NULL, "invalid principal", ERROR_ABSENT},
    {NULL, "Invalid IAM Instance Profile", ERROR_ABSENT},
    {NULL, "role ARN value is invalid", ERROR_ABSENT},
    {"AccessDenied UnauthorizedTaggingOperation", NULL, ERROR_DENIED},
    {"InvalidCredentials", NULL, ERROR_CREDENTIALS},
    {"ServiceLimitExceeded", NULL, ERROR_LIMIT},
    {"NotFound", NULL, ERROR_ABSENT},
    {NULL, "has dependencies", ERROR_IN_USE},
    {NULL, "dependent object", ERROR_IN_USE},
    {NULL, " in use", ERROR_IN_USE},
    {"ResourceConflict Throttling ServiceInternalError NetworkFailure", NULL, ERROR_CONFLICT},
    {"InvalidRequest NotUpdatable", NULL, ERROR_INVALID},
};

static void describe_failure(const struct cc_type *type, const json_t *event, struct error *outcome)
{
    const char *code = json_text_at(event, "ErrorCode") ?: "Cancelled";
    const char *message = json_text_at(event, "StatusMessage") ?: "AWS gives no reason";
    error_format(outcome, ERROR_FAILED, "%s: %s: %s", type->name, code, message);
    text_copy_into(outcome->code, sizeof outcome->code, code);
    for (size_t i = 0; i < COUNT_OF(MEANINGS); i++)
        if ((!MEANINGS[i].codes || text_is_one_of(code, MEANINGS[i].codes)) &&
            (!MEANINGS[i].containing || strcasestr(message, MEANINGS[i].containing))) {
            outcome->kind = MEANINGS[i].kind;
            outcome->is_lag = outcome->kind == ERROR_ABSENT && MEANINGS[i].containing;
            break;
        }

    if (outcome->kind == ERROR_DENIED)
        error_format_hint(outcome, "\"stackctl permissions\" prints what the type's handlers need");
    if (outcome->kind == ERROR_EXISTS)
        error_format_hint(outcome,
                          "to adopt that object, name it in " ANNOTATION_PREFIX "adoption-fields");
    if (text_equal(code, "NotUpdatable"))
        text_copy_into(outcome->code, sizeof outcome->code, UPDATE_NEEDS_REPLACEMENT);
}

/* Returns how many there are. */
static size_t note_running(const struct call *call, const char *token, bool is_running)
{
    struct cc_driver *driver = cc_driver_of(call);
    WITH_LOCK(&driver->mutex);
    if (is_running)
        json_object_set_new(driver->running, token, json_true());
    else
        json_object_del(driver->running, token);
    return json_object_size(driver->running);
}

static bool is_listed_as_running(const struct call *call, const char *token)
{
    json_auto_t *events = NULL;
    json_t *input = json_pack("{s{s[ss]}}", "ResourceRequestStatusFilter", "OperationStatuses",
                              "PENDING", "IN_PROGRESS");
    json_auto_t *failed = cc_recall(call, "ListResourceRequests", INT32_MAX);
    struct error err;
    if (failed)
        json_decref(input);
    else if (!cc_list_shared(call, "ListResourceRequests", input, "ResourceRequestStatusSummaries",
                             RUNNING_AGE_MS, &events, &err))
        cc_remember(call, "ListResourceRequests", json_true(), clock_steady_ms());
    for (size_t i = 0; i < json_array_size(events); i++)
        if (text_equal(json_text_at(json_array_get(events, i), "RequestToken"), token))
            return true;
    return false;
}

/* A create that fails may leave its object behind, or name one that never was or is another's. */
static bool take_created(const struct call *call, const json_t *event, const struct error *outcome,
                         struct receipt *receipt, struct error *err)
{
    const struct cc_type *type = cc_type_of(call);
    const char *identifier = json_text_at(event, "Identifier");
    if (!identifier || text_is_one_of(outcome->code, "AlreadyExists ResourceConflict"))
        return outcome->kind ||
               error_set(err, ERROR_FAILED, "AWS did not say which %s it made", type->name);
    json_t *identity = outcome->kind ? NULL : cc_identity_parse(type, identifier);
    if (!identity)
        return cc_read_identified(call, identifier, &receipt->object, err) ||
               (outcome->kind && err->kind == ERROR_INVALID);
    receipt->object = NEW(struct object);
    *receipt->object = (struct object){identity, .id = cc_id_of(type, identity)};
    return true;
}

bool cc_poll(const struct call *call, const json_t *identity, struct receipt *receipt,
             struct error *outcome, struct error *err)
{
    const char *token = json_text_at(receipt->handle, "request") ?: "";
    json_auto_t *reply = NULL;
    bool is_running =
        note_running(call, token, true) >= WORTH_A_LIST && is_listed_as_running(call, token);
    if (!is_running && !cc_send(call, "GetResourceRequestStatus",
                                json_pack("{ss}", "RequestToken", token), NULL, &reply, err)) {
        if (!text_equal(err->code, "RequestTokenNotFoundException"))
            return false;
        note_running(call, token, false);
        error_format(outcome, ERROR_UNCERTAIN,
                     "Cloud Control no longer knows how its request %s ended", token);
        return true;
    }

    const json_t *event = json_at(reply, "ProgressEvent");
    const char *status = json_text_at(event, "OperationStatus");
    if (is_running || text_is_one_of(status, RUNNING)) {
        error_format(outcome, ERROR_BUSY, "Cloud Control is at work on it");
        return true;
    }
    if (!status)
        return error_set(err, ERROR_FAILED, "Cloud Control gave no status for its request %s",
                         token);
    note_running(call, token, false);
    const char *operation = json_text_at(event, "Operation");
    bool was_gone =
        text_equal(operation, "DELETE") && text_equal(json_text_at(event, "ErrorCode"), "NotFound");
    if (!text_equal(status, "SUCCESS") && !was_gone)
        describe_failure(cc_type_of(call), event, outcome);
    if (text_equal(operation, "DELETE") && text_equal(outcome->code, "ResourceConflict"))
        outcome->kind = ERROR_IN_USE;
    return !text_equal(operation, "CREATE") || take_created(call, event, outcome, receipt, err);
}

bool cc_recent_creates(const struct call *call, int64_t age_ms, json_t *ret, struct error *err)
{
    const struct cc_type *type = cc_type_of(call);
    json_auto_t *events = NULL;
    if (!cc_list_shared(
            call, "ListResourceRequests",
            json_pack("{s{s[s]}}", "ResourceRequestStatusFilter", "Operations", "CREATE"),
            "ResourceRequestStatusSummaries", 0, &events, err))
        return false;
    if (age_ms > REQUESTS_KEPT_MS)
        json_array_append_new(ret, json_object());

    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        const char *identifier = json_text_at(event, "Identifier");
        bool is_running = text_is_one_of(json_text_at(event, "OperationStatus"), RUNNING);
        int64_t seconds = 0;
        bool is_older = timestamp_parse(json_text_at(event, "EventTime"), &seconds) &&
                        seconds * 1000 < clock_wall_ms() - age_ms;
        if (!text_equal(json_text_at(event, "TypeName"), type->name) ||
            (!is_running && (is_older || !identifier)))
            continue;
        CLEANUP(object_free_at) struct object *object = NULL;
        if (!is_running && !cc_read_identified(call, identifier, &object, err))
            return false;
        if (is_running || object)
            json_array_append_new(ret,
                                  json_pack("{sb, s{ss*}, ss*}", "isRunning", is_running, "handle",
                                            "request", json_text_at(event, "RequestToken"), "id",
                                            object ? object->id : NULL));
    }
    return true;
}
