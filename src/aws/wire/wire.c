#include "aws/wire/codec.h"
#include "base/text.h"
#include "net/url.h"

static void encode_form(const struct wire_call *call, const json_t *input,
                        struct aws_message *message)
{
    const struct aws_service *service = call->service;
    struct slot root = slot_root(service, call->operation->input);
    aws_message_set_header(message, "content-type",
                           "application/x-www-form-urlencoded; charset=utf-8");
    url_add_parameter(&message->body, "Action", aws_text_of(service, call->operation->name));
    url_add_parameter(&message->body, "Version", service->version);
    form_encode(&root, input, &message->body);
}

static void encode_json(const struct wire_call *call, const json_t *input,
                        struct aws_message *message)
{
    const struct aws_service *service = call->service;
    struct slot root = slot_root(service, call->operation->input);
    AUTO_FREE char *type = text_format("application/x-amz-json-%s", service->json_version);
    AUTO_FREE char *target =
        text_format("%s.%s", service->target_prefix, aws_text_of(service, call->operation->name));
    aws_message_set_header(message, "content-type", type);
    aws_message_set_header(message, "x-amz-target", target);
    json_body_encode(&root, input, &message->body);
}

static bool is_rest(const struct wire_call *call)
{
    return call->service->protocol == AWS_REST_JSON || call->service->protocol == AWS_REST_XML;
}

bool wire_encode(const struct wire_call *call, const json_t *input, struct aws_message *ret,
                 struct error *err)
{
    ret->method = aws_text_of(call->service, call->operation->method);
    if (is_rest(call))
        return rest_encode(call, input, ret, err);

    buffer_add_char(&ret->path, '/');
    if (call->service->protocol == AWS_JSON)
        encode_json(call, input, ret);
    else
        encode_form(call, input, ret);
    return true;
}

static bool decode_form_reply(const struct wire_call *call, const struct slot *output,
                              const struct buffer *body, json_t **ret, struct error *err)
{
    if (!output->shape->member_count) {
        *ret = json_object();
        return true;
    }
    AUTO_XML root = {0};
    if (!xml_parse(body, &root, err))
        return false;

    /* A proxy's page must not pass for an empty list, which would say that objects are gone. */
    const char *wrapper = aws_text_of(call->service, call->operation->root);
    const struct xml_element *result = *wrapper ? xml_child(&root, wrapper) : &root;
    if (!result || (!*wrapper && !text_ends_with(root.name, "Response")))
        return error_set(err, ERROR_UNCERTAIN, "the reply holds no result");
    *ret = xml_body_decode(output, result);
    return true;
}

static bool is_listing(const struct wire_call *call)
{
    const char *name = aws_text_of(call->service, call->operation->name);
    if (!text_starts_with(name, "List") && !text_starts_with(name, "Describe"))
        return false;
    struct slot output = slot_root(call->service, call->operation->output);
    for (size_t i = 0; i < output.shape->member_count; i++)
        if (slot_member(&output, i).shape->type == AWS_LIST)
            return true;
    return false;
}

bool wire_decode(const struct wire_call *call, const struct http_reply *reply, json_t **ret,
                 struct error *err)
{
    /* It would pass for an empty list, which says that objects are gone. */
    if (!reply->body.length && is_listing(call))
        return error_set(err, ERROR_UNCERTAIN, "the reply is empty");
    if (is_rest(call))
        return rest_decode(call, reply, ret, err);
    struct slot output = slot_root(call->service, call->operation->output);
    if (call->service->protocol == AWS_JSON)
        return json_body_decode(&output, &reply->body, ret, err);
    return decode_form_reply(call, &output, &reply->body, ret, err);
}
