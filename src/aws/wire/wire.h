/* The five wire protocols: JSON input to an HTTP message, and an HTTP reply to JSON output. Nothing
 * here touches the network. Arguments are borrowed; `ret` is the caller's. */
#pragma once
#include "aws/message.h"
#include "aws/model.h"
#include "net/http.h"

struct wire_call {
    const struct aws_service *service;
    const struct aws_operation *operation;
    const struct buffer *raw_body; /* stands in for a blob that is the whole request; or NULL */
    bool skips_reply_blob;         /* the caller takes such a reply from the body itself */
};

/* Checks the input against the operation's shape. Gives it without nulls, with whole numbers as
 * integers, and with the idempotency tokens that it lacked. */
bool wire_prepare_input(const struct wire_call *call, const json_t *input, json_t **ret,
                        struct error *err) MUST_CHECK;
/* `input` is from wire_prepare_input. Release `ret` whatever the outcome. */
bool wire_encode(const struct wire_call *call, const json_t *input, struct aws_message *ret,
                 struct error *err) MUST_CHECK;
/* Of a successful reply. Members that the tables do not know, and scalars that cannot be read, are
 * left out. A reply that is not of this protocol at all is ERROR_UNCERTAIN. */
bool wire_decode(const struct wire_call *call, const struct http_reply *reply, json_t **ret,
                 struct error *err) MUST_CHECK;
/* Of any other reply: sets the code and the message, under ERROR_FAILED. */
void wire_decode_error(const struct wire_call *call, const struct http_reply *reply,
                       struct error *err);
