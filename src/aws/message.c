#include "aws/message.h"

#include "base/json.h"
#include "base/text.h"

void aws_message_set_header(struct aws_message *message, const char *name, const char *value)
{
    AUTO_FREE char *lower = text_copy(name);
    text_make_lower(lower);
    if (!message->headers)
        message->headers = json_object();
    json_object_set_new(message->headers, lower, json_string_nocheck(value));
}

char *aws_message_url(const struct aws_message *message, const char *scheme)
{
    return text_format("%s://%s%s%s%s", scheme, json_text_at(message->headers, "host"),
                       buffer_text(&message->path), message->query.length ? "?" : "",
                       buffer_text(&message->query));
}

void aws_message_release(struct aws_message *message)
{
    buffer_release(&message->path);
    buffer_release(&message->query);
    json_decref(message->headers);
    buffer_release(&message->body);
    *message = (struct aws_message){0};
}
