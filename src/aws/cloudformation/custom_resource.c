/* Custom resources, by CloudFormation's protocol: a function or a topic is sent a request, and puts
 * its reply at a URL.
 *
 * A handler has no read. So beside the replies, in S3, is a ledger of what it was sent:
 *
 *   {marks, made?: version, request?: {id, type, version, deadline, wasSent}, obsolete?: version}
 *
 * A version is {token, type, properties, physicalId?, data?, noEcho?}. The ledger is written before
 * each request, and has no secret properties. It is what makes the resource an object that can be
 * read, marked, and found after a lost state. */
#include "aws/cloudformation/kinds.h"
#include "base/clock.h"
#include "base/digest.h"
#include "base/placeholder.h"

#include <string.h>
#include <sys/param.h>

enum { LONGEST_WAIT_SECONDS = 3600, URL_SECONDS = 2 * LONGEST_WAIT_SECONDS, ID_BYTES = 16 };

struct ledger {
    const struct call *call;
    const json_t *identity;
    const char *bucket;
    char *folder;
    json_t *entries; /* NULL if there is none; else with the reply to its request taken in */
    json_t *failure; /* the text of why that request failed; or NULL */
};

static void ledger_release(struct ledger *ledger)
{
    free(ledger->folder);
    json_decref(ledger->entries);
    json_decref(ledger->failure);
}

#define AUTO_LEDGER CLEANUP(ledger_release) struct ledger

static void take_success(json_t *entries, const json_t *request, const json_t *reply)
{
    const json_t *made = json_at(entries, "made");
    if (text_equal(json_text_at(request, "type"), "Delete")) {
        json_put(entries, json_at(entries, "obsolete") ? "obsolete" : "made", NULL);
        json_put(entries, "failed", NULL);
        json_put(entries, "isGone", json_at(entries, "made") ? NULL : json_true());
        return;
    }
    json_t *version = json_copy(json_at(request, "version"));
    json_put(version, "physicalId", json_share(json_at(reply, "PhysicalResourceId")));
    json_put(version, "data",
             json_is_object(json_at(reply, "Data")) ? json_share(json_at(reply, "Data")) : NULL);
    json_put(version, "noEcho", json_is_true(json_at(reply, "NoEcho")) ? json_true() : NULL);
    /* Another id means that the handler has replaced it, and is to be asked to delete the old one.
     */
    if (made && !json_same(json_at(made, "physicalId"), json_at(version, "physicalId")))
        json_put(entries, "obsolete", json_share(made));
    json_put(entries, "made", version);
    json_put(entries, "failed", NULL);
}

static void take_reply(struct ledger *ledger, const json_t *reply)
{
    json_auto_t *request = json_share(json_at(ledger->entries, "request"));
    bool is_late = json_is_true(json_at(request, "wasSent")) &&
                   clock_wall_ms() > json_integer_value(json_at(request, "deadline"));
    if (!reply && !is_late)
        return;
    json_put(ledger->entries, "request", NULL);
    const char *id = json_text_at(reply, "PhysicalResourceId");
    if (text_equal(json_text_at(reply, "Status"), "SUCCESS") && id && *id &&
        json_same(json_at(reply, "RequestId"), json_at(request, "id"))) {
        take_success(ledger->entries, request, reply);
        return;
    }
    ledger->failure =
        !reply ? json_string("did not reply in time")
        : text_equal(json_text_at(reply, "Status"), "FAILED")
            ? json_sprintf("failed: %s", json_text_at(reply, "Reason") ?: "it gives no reason")
            : json_string("gave a reply that is not valid");
    /* As CloudFormation does, a delete gives the handler a chance to clean up after its create. */
    if (text_equal(json_text_at(request, "type"), "Create") && id) {
        json_put(ledger->entries, "failed", json_copy(json_at(request, "version")));
        json_put(ledger->entries, "failed.physicalId", json_string(id));
    }
}

static bool ledger_load(const struct call *call, const json_t *identity, struct ledger *ret,
                        struct error *err)
{
    AUTO_FREE char *text = json_canonical(identity);
    AUTO_FREE char *hash = digest_sha256_hex(text, strlen(text));
    *ret = (struct ledger){call, identity, json_text_at(identity, "Bucket"),
                           .folder = text_format("custom-resources/%.32s/", hash)};
    AUTO_FREE char *key = text_format("%sledger", ret->folder);
    if (!object_get_json(call, ret->bucket, key, &ret->entries, err))
        return false;
    if (ret->entries && !json_is_object(ret->entries))
        return error_set(err, ERROR_FAILED, "s3://%s/%s is damaged", ret->bucket, key);
    const char *id = json_text_at(ret->entries, "request.id");
    AUTO_FREE char *reply_key = text_format("%s%s", ret->folder, id ?: "");
    json_auto_t *reply = NULL;
    if (id && !object_get_json(call, ret->bucket, reply_key, &reply, err))
        return false;
    if (id)
        take_reply(ret, reply);
    return true;
}

static bool ledger_save(const struct ledger *ledger, struct error *err)
{
    AUTO_FREE char *key = text_format("%sledger", ledger->folder);
    AUTO_FREE char *text = json_canonical(ledger->entries);
    AUTO_BUFFER body = {0};
    buffer_add_text(&body, text);
    return object_put(ledger->call, ledger->bucket, key, &body, err);
}

static bool ledger_delete(const struct ledger *ledger, struct error *err)
{
    json_auto_t *objects = NULL;
    return objects_list(ledger->call, ledger->bucket, ledger->folder, &objects, err) &&
           (json_is_blank(objects) ||
            template_send(ledger->call, "s3:DeleteObjects",
                          in_own_bucket(ledger->call, ledger->bucket,
                                        json_pack("{s{sO}}", "Delete", "Objects", objects)),
                          NULL, err));
}

/* With `Settled` false, the engine asks for an update, which does what is left. */
static bool read_resource(const struct call *call, struct object *object, struct error *err)
{
    AUTO_LEDGER ledger = {0};
    if (!ledger_load(call, object->identity, &ledger, err))
        return false;
    if (!ledger.entries)
        return true;
    const json_t *made = json_at(ledger.entries, "made");
    bool is_settled = made && !json_at(ledger.entries, "obsolete") &&
                      !json_at(ledger.entries, "request") && !ledger.failure;
    object->marks = json_share(json_at(ledger.entries, "marks"));
    object->fields = json_pack("{s{sO*, sO*, sO*, sb}}", "spec", "ServiceToken",
                               json_at(made, "token"), "ResourceType", json_at(made, "type"),
                               "Properties", json_at(made, "properties"), "Settled", is_settled);
    json_t *data = json_at(made, "noEcho") ? secret_new(json_at(made, "data"))
                                           : json_share(json_at(made, "data"));
    object->view = json_pack("{sO, s{sO*, so*}}", "spec", json_at(object->fields, "spec"), "status",
                             "ref", json_at(made, "physicalId"), "Data", data);
    if (json_is_true(json_at(ledger.entries, "request.wasSent"))) {
        object->state = OBJECT_PENDING;
        object->reason = text_copy("waiting for its handler's reply");
    }
    return true;
}

static bool deliver(const struct call *call, const char *token, const json_t *event,
                    struct error *err)
{
    AUTO_FREE char *text = json_dumps(event, JSON_COMPACT);
    if (strstr(token, ":sns:"))
        return template_send(call, "sns:Publish",
                             json_pack("{ss, ss}", "TopicArn", token, "Message", text), NULL, err);
    AUTO_FREE char *payload = base64_encode(text, strlen(text));
    return template_send(call, "lambda:Invoke",
                         json_pack("{ss, ss, ss}", "FunctionName", token, "InvocationType", "Event",
                                   "Payload", payload),
                         NULL, err);
}

static int64_t wait_ms(const json_t *version)
{
    long seconds = strtol(json_text_at(version, "properties.ServiceTimeout") ?: "0", NULL, 10);
    return (seconds > 0 ? MIN(seconds, LONGEST_WAIT_SECONDS) : LONGEST_WAIT_SECONDS) * 1000;
}

/* A request that may have gone out already is sent again with the same id. `old` is for an update.
 */
static bool send_request(struct ledger *ledger, const char *type, const json_t *version,
                         const json_t *old, struct receipt *receipt, struct error *err)
{
    const json_t *unsent = json_at(ledger->entries, "request");
    bool is_repeat = text_equal(json_text_at(unsent, "type"), type) &&
                     json_same(json_at(unsent, "version"), version);
    AUTO_FREE char *id = is_repeat ? text_copy(json_text_at(unsent, "id")) : random_hex(ID_BYTES);
    AUTO_FREE char *key = text_format("%s%s", ledger->folder, id);
    AUTO_FREE char *url = NULL;
    if (!aws_driver_presign_put(direct_driver_of(ledger->call), ledger->call, ledger->bucket, key,
                                URL_SECONDS, &url, err))
        return false;

    const json_t *secrets =
        json_at(ledger->call->wanted, "spec.SecretProperties") ?: json_at(version, "properties");
    json_auto_t *event = json_pack(
        "{ss, sO, ss, sO, ss, sO, sO, so, sO*, so*}", "RequestType", type, "ServiceToken",
        json_at(version, "token"), "ResponseURL", url, "StackId",
        json_at(ledger->identity, "StackId"), "RequestId", id, "LogicalResourceId",
        json_at(ledger->identity, "LogicalResourceId"), "ResourceType", json_at(version, "type"),
        "ResourceProperties", json_overlay(json_at(version, "properties"), secrets),
        "PhysicalResourceId", json_at(old ?: version, "physicalId"), "OldResourceProperties",
        old ? json_share(json_at(old, "properties")) : NULL);
    if (!event)
        return error_set(err, ERROR_INVALID,
                         "a custom resource needs a ServiceToken, a ResourceType and Properties");
    json_put(ledger->entries, "request",
             json_pack("{ss, ss, sO, sI}", "id", id, "type", type, "version", version, "deadline",
                       (json_int_t)clock_wall_ms() + wait_ms(version)));
    if (!ledger_save(ledger, err))
        return false;
    if (!deliver(ledger->call, json_text_at(version, "token") ?: "", event, err))
        return false;
    json_put(ledger->entries, "request.wasSent", json_true());
    receipt->handle = json_pack("{ss}", "request", id);
    return ledger_save(ledger, err);
}

static bool check_is_idle(const struct ledger *ledger, struct error *err)
{
    return !json_is_true(json_at(ledger->entries, "request.wasSent")) ||
           error_set(err, ERROR_BUSY, "waiting for its handler's reply");
}

static bool put_resource(const struct call *call, const json_t *identity, const json_t *spec,
                         const json_t *marks, struct receipt *receipt, struct error *err)
{
    AUTO_LEDGER ledger = {0};
    if (!ledger_load(call, identity, &ledger, err))
        return false;
    if (!ledger.entries || json_at(ledger.entries, "isGone")) {
        json_decref(ledger.entries);
        ledger.entries = json_object();
    }
    json_put(ledger.entries, "marks", json_share(marks));
    if (!spec)
        return ledger_save(&ledger, err);
    if (!check_is_idle(&ledger, err))
        return false;
    if (json_at(ledger.entries, "obsolete"))
        return send_request(&ledger, "Delete", json_at(ledger.entries, "obsolete"), NULL, receipt,
                            err);

    json_auto_t *version =
        json_pack("{sO*, sO*, sO*}", "token", json_at(spec, "ServiceToken"), "type",
                  json_at(spec, "ResourceType"), "properties", json_at(spec, "Properties"));
    /* Only an update tells the attributes of one that CloudFormation made. */
    if (!json_at(ledger.entries, "made") && json_at(spec, "FormerPhysicalId")) {
        json_put(ledger.entries, "made", json_copy(version));
        json_put(ledger.entries, "made.physicalId", json_share(json_at(spec, "FormerPhysicalId")));
    }
    const json_t *made = json_at(ledger.entries, "made");
    return send_request(&ledger, made ? "Update" : "Create", version, made, receipt, err);
}

static bool remove_resource(const struct call *call, const json_t *identity,
                            struct receipt *receipt, struct error *err)
{
    AUTO_LEDGER ledger = {0};
    if (!ledger_load(call, identity, &ledger, err) || !check_is_idle(&ledger, err))
        return false;
    const json_t *version = json_at(ledger.entries, "obsolete") ?: json_at(ledger.entries, "made") ?: json_at(ledger.entries, "failed");
    return version ? send_request(&ledger, "Delete", version, NULL, receipt, err)
                   : ledger_delete(&ledger, err);
}

static bool poll_resource(const struct call *call, const json_t *identity, struct receipt *receipt,
                          struct error *outcome, struct error *err)
{
    AUTO_LEDGER ledger = {0};
    if (!ledger_load(call, identity, &ledger, err))
        return false;
    if (ledger.failure)
        error_format(outcome, ERROR_FAILED, "its handler %s", json_string_value(ledger.failure));
    else if (json_at(ledger.entries, "request"))
        error_format(outcome, ERROR_BUSY, "waiting for its handler's reply");
    /* What is left only says that it is gone, so a caller who may not delete that loses nothing. */
    return !json_at(ledger.entries, "isGone") || ledger_delete(&ledger, err) ||
           err->kind == ERROR_DENIED;
}

static const struct field FIELDS[] = {
    {"spec.Bucket", .traits = FIELD_FIXED},
    {"spec.StackId", .traits = FIELD_FIXED},
    {"spec.LogicalResourceId", .traits = FIELD_CREATE_ONLY},
    {"spec.FormerPhysicalId", .traits = FIELD_CREATE_ONLY},
    {"spec.Properties", .traits = FIELD_WHOLE, .is_met = json_same},
    {"spec.SecretProperties",
     .traits = FIELD_WHOLE | FIELD_WRITE_ONLY | FIELD_SECRET | FIELD_REMOVABLE},
};

const struct template_kind custom_resource = {
    .kind = {GROUP_OF("cloudformation"), "CustomResource",
             KIND_CREATE_MARKS | KIND_CREATE_IS_REPEATABLE, FIELDS,
             .field_count = COUNT_OF(FIELDS)},
    .schema = "spec: {Bucket: string, StackId: string, LogicalResourceId: string, ResourceType: "
              "string, ServiceToken: string, FormerPhysicalId: string,\n"
              "       Properties: object, SecretProperties: object, Settled: boolean}\n"
              "status: {ref: string, Data: object}",
    .key = "Bucket StackId LogicalResourceId",
    .reads = "s3:GetObject s3:ListBucket",
    .writes = "s3:PutObject s3:DeleteObject lambda:InvokeFunction sns:Publish",
    .read = read_resource,
    .put = put_resource,
    .remove = remove_resource,
    .poll = poll_resource,
};
