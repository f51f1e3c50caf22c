/* Where a service answers. */
#pragma once
#include "aws/message.h"
#include "aws/settings.h"
#include "net/url.h"

struct aws_endpoint {
    struct url url;             /* owned */
    const char *signing_region; /* borrowed from the tables, or the region that was given */
    bool is_custom;
};

#define AUTO_ENDPOINT CLEANUP(aws_endpoint_release) struct aws_endpoint

/* Start `ret` as {0}, and release it whatever the outcome. */
bool aws_endpoint_resolve(const struct aws_settings *settings, const struct aws_service *service,
                          const char *region, struct aws_endpoint *ret, struct error *err)
    MUST_CHECK;
/* Sets the message's host, and its path to suit. `bucket` is the one that begins the path of a
 * request to S3, or NULL. */
void aws_endpoint_address(const struct aws_endpoint *endpoint, const char *bucket,
                          struct aws_message *message);
void aws_endpoint_release(struct aws_endpoint *endpoint);
