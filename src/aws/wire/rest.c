#include "aws/wire/codec.h"
#include "base/digest.h"
#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "net/url.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>
#include <zlib.h>

static bool is_xml(const struct wire_call *call)
{
    return call->service->protocol == AWS_REST_XML;
}

/* The member that is the whole body, or else `root` itself. */
static struct slot body_slot(const struct slot *root)
{
    for (size_t i = 0; i < root->shape->member_count; i++)
        if (slot_member(root, i).flags & AWS_PAYLOAD)
            return slot_member(root, i);
    return *root;
}

static bool has_body_members(const struct slot *slot)
{
    for (size_t i = 0; i < slot->shape->member_count; i++)
        if (slot_member(slot, i).location == AWS_IN_BODY)
            return true;
    return false;
}

/* `label` is what stood between braces: a member's wire name, and a + if it may hold slashes. */
static bool add_label(struct buffer *path, char *label, const struct slot *root,
                      const json_t *input, struct error *err)
{
    bool is_greedy = text_ends_with(label, "+");
    label[strcspn(label, "+")] = '\0';
    for (size_t i = 0; i < root->shape->member_count; i++) {
        struct slot member = slot_member(root, i);
        if (member.location != AWS_IN_PATH || !text_equal(member.wire_name, label))
            continue;
        const json_t *value = json_object_get(input, member.name);
        AUTO_FREE char *text = scalar_to_text(&member, value, TIMESTAMP_ISO8601);
        /* Any of these would aim the request at the object's parent. */
        if (!*text || text_equal(text, ".") || text_equal(text, ".."))
            return error_set(err, ERROR_INVALID, "%s cannot be empty, . or ..", member.name);
        (is_greedy ? url_add_escaped_path : url_add_escaped)(path, text);
    }
    return true;
}

static bool encode_path(const struct wire_call *call, const struct slot *root, const json_t *input,
                        struct aws_message *message, struct error *err)
{
    AUTO_FREE char *template = text_copy(aws_text_of(call->service, call->operation->path));
    char *query = template;
    char *rest = strsep(&query, "?");
    buffer_add_text(&message->query, query ? query : "");
    while (rest) {
        buffer_add_text(&message->path, strsep(&rest, "{"));
        if (rest && !add_label(&message->path, strsep(&rest, "}"), root, input, err))
            return false;
    }
    return true;
}

static void add_to_query(struct buffer *query, const char *name, const struct slot *slot,
                         const json_t *value)
{
    if (!slot->shape->member_count) {
        AUTO_FREE char *text = scalar_to_text(slot, value, TIMESTAMP_ISO8601);
        url_add_parameter(query, name, text);
        return;
    }
    struct slot element = slot_element(slot);
    for (size_t i = 0; i < json_array_size(value); i++)
        add_to_query(query, name, &element, json_array_get(value, i));
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        add_to_query(query, key, &element, member);
}

static void add_to_headers(struct aws_message *message, const struct slot *slot,
                           const json_t *value)
{
    if (slot->location == AWS_IN_HEADER) {
        AUTO_FREE char *text = json_is_array(value) ? json_strings_join(value, ",")
                                                    : scalar_to_text(slot, value, TIMESTAMP_RFC822);
        aws_message_set_header(message, slot->wire_name, text);
        return;
    }
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member) {
        AUTO_FREE char *name = text_format("%s%s", slot->wire_name, key);
        aws_message_set_header(message, name, json_string_value(member));
    }
}

static bool gives_body_members(const struct slot *root, const json_t *input)
{
    for (size_t i = 0; i < root->shape->member_count; i++) {
        struct slot member = slot_member(root, i);
        if (member.location == AWS_IN_BODY && json_object_get(input, member.name))
            return true;
    }
    return false;
}

static void encode_document(const struct wire_call *call, const struct slot *slot,
                            const json_t *value, struct aws_message *message)
{
    aws_message_set_header(message, "content-type",
                           is_xml(call) ? "application/xml" : "application/json");
    if (is_xml(call))
        xml_body_encode(slot, value, aws_text_of(call->service, call->operation->root),
                        aws_text_of(call->service, call->operation->xml_namespace), &message->body);
    else
        json_body_encode(slot, value, &message->body);
}

static bool encode_body(const struct wire_call *call, const struct slot *root, const json_t *input,
                        struct aws_message *message, struct error *err)
{
    struct slot slot = body_slot(root);
    const json_t *payload = json_object_get(input, slot.name);
    const char *text = json_string_value(payload);
    if (!(slot.flags & AWS_PAYLOAD)) {
        if (is_xml(call) ? gives_body_members(root, input) : has_body_members(root))
            encode_document(call, root, input, message);
    } else if (slot.shape->type == AWS_BLOB && call->raw_body) {
        buffer_add(&message->body, call->raw_body->data, call->raw_body->length);
    } else if (slot.shape->type == AWS_BLOB && text) {
        if (!base64_decode(text, strlen(text), &message->body))
            return error_set(err, ERROR_INVALID, "%s must be base64", slot.name);
    } else if (text) {
        buffer_add_text(&message->body, text);
    } else if (payload) {
        encode_document(call, &slot, payload, message);
    }
    return true;
}

static void add_checksum(struct aws_message *message)
{
    const Bytef *bytes = (const Bytef *)buffer_text(&message->body);
    uint32_t checksum = htonl((uint32_t)crc32_z(0, bytes, message->body.length));
    AUTO_FREE char *encoded = base64_encode(&checksum, sizeof checksum);
    aws_message_set_header(message, "x-amz-sdk-checksum-algorithm", "CRC32");
    aws_message_set_header(message, "x-amz-checksum-crc32", encoded);
}

bool rest_encode(const struct wire_call *call, const json_t *input, struct aws_message *message,
                 struct error *err)
{
    struct slot root = slot_root(call->service, call->operation->input);
    if (!encode_path(call, &root, input, message, err) ||
        !encode_body(call, &root, input, message, err))
        return false;

    for (size_t i = 0; i < root.shape->member_count; i++) {
        struct slot member = slot_member(&root, i);
        const json_t *value = json_object_get(input, member.name);
        if (value && member.location == AWS_IN_QUERY)
            add_to_query(&message->query, member.wire_name, &member, value);
        if (value && (member.location == AWS_IN_HEADER || member.location == AWS_IN_HEADERS))
            add_to_headers(message, &member, value);
    }
    if (call->operation->flags & AWS_NEEDS_CHECKSUM)
        add_checksum(message);
    return true;
}

static json_t *decoded_outside_body(const struct slot *member, const struct http_reply *reply)
{
    if (member->location == AWS_IN_STATUS)
        return json_integer(reply->status);

    json_auto_t *prefixed = member->location == AWS_IN_HEADERS ? json_object() : NULL;
    size_t length = strlen(member->wire_name);
    const char *name;
    json_t *value;
    json_object_foreach (reply->headers, name, value) {
        if (strncasecmp(name, member->wire_name, length) != 0)
            continue;
        if (member->location == AWS_IN_HEADER && !name[length])
            return scalar_from_text(member, json_string_value(value));
        if (prefixed && !placeholder_key_is_reserved(name + length))
            json_object_set(prefixed, name + length, value);
    }
    return json_incref(prefixed);
}

static bool decode_xml(const struct wire_call *call, const struct slot *slot,
                       const struct buffer *body, json_t **ret, struct error *err)
{
    AUTO_XML root = {0};
    if (body->length && !xml_parse(body, &root, err))
        return false;
    if (text_equal(root.name, "Error") || (root.name && strcasecmp(root.name, "html") == 0))
        return error_set(err, ERROR_UNCERTAIN, "the reply is an error page");

    const struct xml_element around = {.children = &root, .child_count = root.name ? 1 : 0};
    *ret = xml_body_decode(slot, call->operation->flags & AWS_BARE_OUTPUT ? &around : &root);
    return true;
}

static bool decode_body(const struct wire_call *call, const struct slot *slot,
                        const struct buffer *body, json_t **ret, struct error *err)
{
    if (slot->shape->type == AWS_BLOB) {
        AUTO_FREE char *encoded =
            call->skips_reply_blob ? NULL : base64_encode(buffer_text(body), body->length);
        *ret = json_string(encoded);
        return true;
    }
    if (slot->shape->type == AWS_STRING) {
        AUTO_FREE char *text = text_mend_utf8(buffer_text(body));
        *ret = json_string(text);
        return true;
    }
    if (!has_body_members(slot)) {
        *ret = json_object();
        return true;
    }
    return is_xml(call) ? decode_xml(call, slot, body, ret, err)
                        : json_body_decode(slot, body, ret, err);
}

bool rest_decode(const struct wire_call *call, const struct http_reply *reply, json_t **ret,
                 struct error *err)
{
    struct slot root = slot_root(call->service, call->operation->output);
    struct slot body = body_slot(&root);
    json_t *content = NULL;
    if (!decode_body(call, &body, &reply->body, &content, err))
        return false;

    json_t *output = body.flags & AWS_PAYLOAD ? json_pack("{s:o*}", body.name, content) : content;
    for (size_t i = 0; i < root.shape->member_count; i++) {
        struct slot member = slot_member(&root, i);
        json_t *value =
            member.location == AWS_IN_BODY ? NULL : decoded_outside_body(&member, reply);
        if (value)
            json_object_set_new(output, member.name, value);
    }
    *ret = output;
    return true;
}
