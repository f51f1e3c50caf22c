/* The pieces that the protocols are made of. Private to wire/.
 *
 * Encoders take prepared input, and so cannot fail. Each `json_t *` returned is the caller's. */
#pragma once
#include "aws/timestamp.h"
#include "aws/wire/wire.h"
#include "aws/wire/xml_tree.h"

/* A shape, with the member by which it was reached. */
struct slot {
    const struct aws_service *service;
    const struct aws_shape *shape;
    const char *name;
    const char *wire_name;
    enum aws_location location;
    unsigned flags; /* enum aws_member_flag */
};

enum { MAP_KEY, MAP_VALUE };

static inline struct slot slot_root(const struct aws_service *service, uint16_t shape)
{
    return (struct slot){service, aws_shape_of(service, shape), "", "", AWS_IN_BODY, 0};
}

static inline struct slot slot_member(const struct slot *owner, size_t index)
{
    const struct aws_service *service = owner->service;
    const struct aws_member *member = aws_member_at(service, owner->shape, index);
    return (struct slot){
        .service = service,
        .shape = aws_shape_of(service, member->shape),
        .name = aws_text_of(service, member->name),
        .wire_name = aws_text_of(service, member->wire_name),
        .location = member->location,
        .flags = member->flags,
    };
}

/* Of a list, or the value of a map. */
static inline struct slot slot_element(const struct slot *owner)
{
    return slot_member(owner, owner->shape->member_count - 1U);
}

/* scalar.c. `usual` is the form of a timestamp whose member names none. The caller frees it. */
char *scalar_to_text(const struct slot *slot, const json_t *value, enum timestamp_form usual)
    NEVER_NULL;
/* NULL if the text is not of the slot's type. */
json_t *scalar_from_text(const struct slot *slot, const char *text);

/* form.c: adds the members of `input` to a query or EC2 request. */
void form_encode(const struct slot *root, const json_t *input, struct buffer *form);

/* json_body.c. Only members that belong in the body take part. */
void json_body_encode(const struct slot *slot, const json_t *value, struct buffer *body);
bool json_body_decode(const struct slot *slot, const struct buffer *body, json_t **ret,
                      struct error *err) MUST_CHECK;

/* xml_body.c, likewise. */
void xml_body_encode(const struct slot *slot, const json_t *value, const char *root,
                     const char *xml_namespace, struct buffer *body);
json_t *xml_body_decode(const struct slot *slot, const struct xml_element *element);

/* rest.c: the two protocols that spread members over the path, query, headers and body. */
bool rest_encode(const struct wire_call *call, const json_t *input, struct aws_message *message,
                 struct error *err) MUST_CHECK;
bool rest_decode(const struct wire_call *call, const struct http_reply *reply, json_t **ret,
                 struct error *err) MUST_CHECK;
