/* Between the APIs' member names and ACK's spelling of them. Results are the caller's. */
#pragma once
#include "aws/model.h"
#include "base/buffer.h"

#include <jansson.h>

struct spelling {
    const struct aws_service *service;
    const char *underscored; /* as in struct aws_table */
};

/* "vpcID" for "VpcId". */
char *spelling_of(const char *member) NEVER_NULL;

/* [{key, value}], or with `is_long` [{tagKey, tagValue}]. */
json_t *spelling_as_pairs(const json_t *map, bool is_long) NEVER_NULL;

/* Also writes a map as the list of pairs that the shape may ask for, and counts the items of a list
 * that must come with its Quantity. What the shape lacks is kept, for the client to refuse. */
json_t *spelling_to_api(const struct spelling *spelling, const struct aws_shape *shape,
                        const json_t *value);
/* `parent` is the name of the member that holds the value, or "". */
json_t *spelling_to_ack(const struct spelling *spelling, const struct aws_shape *shape,
                        const char *parent, const json_t *value);
/* The OpenAPI schema of what spelling_to_ack() gives. */
json_t *spelling_schema(const struct spelling *spelling, const struct aws_shape *shape,
                        const char *parent);
/* The shape at a path of member names, or NULL. Adds the API's own path to `api_path`. */
const struct aws_shape *spelling_follow(const struct spelling *spelling,
                                        const struct aws_shape *shape, const char *path,
                                        struct buffer *api_path);
