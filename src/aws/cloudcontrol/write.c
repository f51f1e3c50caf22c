/* Prepares, creates, updates and marks. Each write only begins a request: see progress.c. */
#include "aws/cloudcontrol/operations.h"
#include "aws/cloudformation/dynamic_references.h"
#include "aws/driver/common.h"
#include "base/placeholder.h"

#include <string.h>

enum { LARGEST_DOCUMENT = 262144, REQUEST_TOKEN_LENGTH = 36 };

static bool check_annotations(const struct cc_type *type, const struct lifecycle *lifecycle,
                              struct error *err)
{
    return !lifecycle->stopped ||
           error_set(err, ERROR_INVALID,
                     "Cloud Control cannot stop an %s, so power-state does not apply to it",
                     type->name);
}

/* A key is stored and shown. A plain parameter may be, so there it is no secret. */
static bool check_key_is_public(const struct cc_type *type, const json_t *written,
                                json_t *secret_paths, struct error *err)
{
    for (size_t i = json_array_size(secret_paths); i-- > 0;) {
        const char *path = json_string_value(json_array_get(secret_paths, i));
        AUTO_FREE char *text = json_canonical(json_at(written, path));
        if (!cc_is_within_any(path + strlen("spec."), type->key))
            continue;
        if (strstr(text, "{{resolve:secretsmanager") || strstr(text, "{{resolve:ssm-secure"))
            return error_set(err, ERROR_INVALID,
                             "%s comes from a secret, and names have to be stored and shown", path);
        json_array_remove(secret_paths, i);
    }
    return true;
}

bool cc_prepare(const struct call *call, const json_t *manifest, const struct lifecycle *lifecycle,
                struct resolver *resolver, struct desired *ret, struct error *err)
{
    const struct cc_type *type = cc_type_of(call);
    json_auto_t *problems = json_array();
    cc_check(type, manifest, problems);
    if (!json_is_blank(problems))
        return error_set(err, ERROR_INVALID, "%s: %s", json_text_at(problems, "[0].path"),
                         json_text_at(problems, "[0].message"));
    if (!check_annotations(type, lifecycle, err))
        return false;

    json_auto_t *shared = cc_fields_of(type, json_at(manifest, "spec"));
    json_auto_t *fields = json_deep_copy(shared);
    json_auto_t *secret_paths = json_array();
    if (!resolve_dynamic_references(cc_driver_of(call)->direct, call, fields, secret_paths, err) ||
        !check_key_is_public(type, shared, secret_paths, err))
        return false;
    *ret = (struct desired){.fields = TAKE(fields),
                            .secret_paths = json_is_blank(secret_paths) ? NULL : TAKE(secret_paths),
                            .delete_options = aws_delete_options_of(lifecycle)};
    ret->key = cc_key_of(type, json_at(ret->fields, "spec"));
    json_auto_t *identity = cc_identity_in(type, ret->key);
    ret->id = identity ? cc_id_of(type, identity) : NULL;
    return true;
}

/* A token that was used before may be answered with a conflict that names the first request. */
static json_t *request_named_in(const char *message)
{
    for (const char *at = message; *at; at++) {
        size_t length = strspn(at, "0123456789abcdef-");
        if (length == REQUEST_TOKEN_LENGTH && at[8] == '-')
            return json_stringn(at, length);
        at += length ? length - 1 : 0;
    }
    return NULL;
}

bool cc_begin(const struct call *call, const char *operation, json_t *input,
              struct receipt *receipt, struct error *err)
{
    json_object_set_new(input, "TypeName", json_string(cc_type_of(call)->name));
    json_auto_t *reply = NULL;
    json_t *token = NULL;
    if (cc_send(call, operation, input, NULL, &reply, err))
        token = json_share(json_at(reply, "ProgressEvent.RequestToken"));
    else if (!text_equal(err->code, "ClientTokenConflictException"))
        return false;
    else
        token = request_named_in(err->message);
    if (!token)
        return error_set(err, ERROR_UNCERTAIN,
                         "Cloud Control has the request, but did not say which it is");
    receipt->handle = json_pack("{so}", "request", token);
    return true;
}

static bool document_of(const json_t *value, json_t **ret, struct error *err)
{
    AUTO_FREE char *text = json_canonical(value);
    if (strlen(text) > LARGEST_DOCUMENT)
        return error_set(err, ERROR_LIMIT,
                         "its properties are over the 256 KiB that Cloud Control takes");
    *ret = json_string(text);
    return true;
}

bool cc_create(const struct call *call, const struct desired *desired, const json_t *marks,
               struct receipt *receipt, struct error *err)
{
    const struct cc_type *type = cc_type_of(call);
    json_auto_t *model =
        cc_model_of(type, desired->fields, type->kind.traits & KIND_CREATE_MARKS ? marks : NULL);
    json_t *state = NULL;
    return document_of(model, &state, err) &&
           cc_begin(call, "CreateResource",
                    json_pack("{so, sO}", "DesiredState", state, "ClientToken",
                              json_object_get(marks, MARK_TOKEN)),
                    receipt, err);
}

static bool send_patch(const struct call *call, const struct object *object, const json_t *fields,
                       const json_t *paths, const json_t *marks, struct receipt *receipt,
                       struct error *err)
{
    const struct cc_type *type = cc_type_of(call);
    json_auto_t *patch = cc_patch(type, object, fields, paths, marks);
    AUTO_FREE char *identifier = cc_identifier_of(type, object->identity);
    json_t *document = NULL;
    return json_is_blank(patch) ||
           (document_of(patch, &document, err) &&
            cc_begin(call, "UpdateResource",
                     json_pack("{ss, so}", "Identifier", identifier, "PatchDocument", document),
                     receipt, err));
}

bool cc_update(const struct call *call, const struct update *update, struct receipt *receipt,
               struct error *err)
{
    return send_patch(call, update->object, update->fields, update->paths, update->marks, receipt,
                      err);
}

bool cc_mark(const struct call *call, const struct object *object, const json_t *marks,
             struct receipt *receipt, struct error *err)
{
    /* The object would lose a value that we cannot send again. The record alone then says that it
     * is retained. */
    if (!call->wanted && cc_resends_values(cc_type_of(call)))
        return true;
    return send_patch(call, object, call->wanted, NULL, marks, receipt, err);
}
