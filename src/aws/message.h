/* An HTTP request on its way from a wire protocol, through the signer, to the network. */
#pragma once
#include "base/buffer.h"

#include <jansson.h>

/* Owns all but its method. Start it as {0}. */
struct aws_message {
    const char *method;
    struct buffer path;  /* escaped */
    struct buffer query; /* escaped, without the `?` */
    json_t *headers;     /* lower-case name to value */
    struct buffer body;
};

#define AUTO_MESSAGE CLEANUP(aws_message_release) struct aws_message

void aws_message_set_header(struct aws_message *message, const char *name, const char *value);
/* By the scheme and the host header. The caller frees the result. */
char *aws_message_url(const struct aws_message *message, const char *scheme) NEVER_NULL;
void aws_message_release(struct aws_message *message);
