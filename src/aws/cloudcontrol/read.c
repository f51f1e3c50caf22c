#include "aws/cloudcontrol/operations.h"

bool cc_get_model(const struct call *call, const char *identifier, json_t **ret, struct error *err)
{
    const struct cc_type *type = cc_type_of(call);
    json_auto_t *reply = NULL;
    *ret = NULL;
    if (!cc_send(call, "GetResource",
                 json_pack("{ss, ss}", "TypeName", type->name, "Identifier", identifier), NULL,
                 &reply, err))
        return text_equal(err->code, "ResourceNotFoundException");
    json_auto_t *model =
        json_loads(json_text_at(reply, "ResourceDescription.Properties") ?: "", 0, NULL);
    if (!json_is_object(model))
        return error_set(err, ERROR_FAILED, "the reply to GetResource has no %s", type->name);
    *ret = TAKE(model);
    return true;
}

bool cc_read(const struct call *call, const json_t *identity, struct object **ret,
             struct error *err)
{
    const struct cc_type *type = cc_type_of(call);
    AUTO_FREE char *identifier = cc_identifier_of(type, identity);
    json_auto_t *model = NULL;
    if (!cc_get_model(call, identifier, &model, err))
        return false;
    *ret = model ? cc_object_of(type, identity, model, call->managed) : NULL;
    return true;
}

bool cc_read_identified(const struct call *call, const char *identifier, struct object **ret,
                        struct error *err)
{
    const struct cc_type *type = cc_type_of(call);
    json_auto_t *identity = cc_identity_parse(type, identifier);
    if (identity)
        return cc_read(call, identity, ret, err);
    json_auto_t *model = NULL;
    if (!cc_get_model(call, identifier, &model, err))
        return false;
    identity = cc_identity_in(type, model);
    if (model && !identity)
        return error_set(err, ERROR_FAILED, "AWS gave the %s \"%s\" without its identifier",
                         type->name, identifier);
    *ret = model ? cc_object_of(type, identity, model, call->managed) : NULL;
    return true;
}
