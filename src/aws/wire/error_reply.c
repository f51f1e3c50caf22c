/* Errors are read by their look and not by the protocol: front ends answer in one of their own. */
#include "aws/wire/wire.h"
#include "aws/wire/xml_tree.h"
#include "base/json.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

/* Borrowed; either may be NULL. */
struct complaint {
    const char *code;
    const char *message;
};

static const char *first_text(const json_t *object, const char *const *keys)
{
    for (; *keys; keys++)
        if (json_text_at(object, *keys))
            return json_text_at(object, *keys);
    return NULL;
}

static struct complaint json_complaint(const struct wire_call *call, const json_t *body,
                                       const struct http_reply *reply)
{
    static const char *const codes[] = {"__type", "code", "Code", "error", NULL};
    static const char *const messages[] = {"message", "Message", "error_description", NULL};
    const char *in_header = http_reply_header(reply, "x-amzn-errortype");
    const char *in_body = first_text(body, codes);
    bool prefers_body = call->service->protocol == AWS_JSON ? in_body != NULL : in_header == NULL;
    return (struct complaint){prefers_body ? in_body : in_header, first_text(body, messages)};
}

static struct complaint xml_complaint(const struct xml_element *root)
{
    const struct xml_element *code = xml_descendant(root, "Code");
    const struct xml_element *message = xml_descendant(root, "Message");
    if (code)
        return (struct complaint){code->text.data, message ? message->text.data : NULL};
    /* Route 53 names the root element after the error. */
    return message ? (struct complaint){root->name, message->text.data} : (struct complaint){0};
}

static char *printable_copy(const char *text, size_t length)
{
    char *copy = text_copy_part(text, length);
    for (char *at = copy; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = ' ';
    return copy;
}

/* Of "com.amazonaws.sqs#QueueDoesNotExist" or "Throttling:http://...", only the name. */
static char *bare_code(const char *code, int status)
{
    const char *name = code ? code : "";
    size_t length = strcspn(name, ":");
    const char *hash = memrchr(name, '#', length);
    if (hash) {
        length -= (size_t)(hash + 1 - name);
        name = hash + 1;
    }
    return length ? printable_copy(name, length) : text_format("Http%d", status);
}

/* AWS quotes a request whose signature it rejects, and with it the session token. */
static char *safe_message(const char *message)
{
    const char *quotation = strcasestr(message, "The Canonical String");
    size_t length = quotation ? (size_t)(quotation - message) : strlen(message);
    while (length && isspace((unsigned char)message[length - 1]))
        length--;
    return printable_copy(message, length);
}

void wire_decode_error(const struct wire_call *call, const struct http_reply *reply,
                       struct error *err)
{
    json_auto_t *json = json_loadb(buffer_text(&reply->body), reply->body.length, 0, NULL);
    AUTO_XML xml = {0};
    struct complaint complaint = !json && xml_parse(&reply->body, &xml, err)
                                     ? xml_complaint(&xml)
                                     : json_complaint(call, json, reply);

    AUTO_FREE char *code = bare_code(complaint.code, reply->status);
    AUTO_FREE char *message = safe_message(complaint.message ? complaint.message : "");
    if (complaint.code)
        error_format(err, ERROR_FAILED, "%s%s%s", code, *message ? ": " : "", message);
    else
        error_format(err, ERROR_FAILED, "HTTP status %d%s%s", reply->status, *message ? ": " : "",
                     message);
    text_copy_into(err->code, sizeof err->code, code);
}
