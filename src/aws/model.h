/* What the AWS APIs take and give, as constant tables: see model/README.md.
 *
 * Rows refer to each other and to their names by number, so that loading the program neither
 * touches nor relocates them. Everything returned here is borrowed and lives for ever. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum aws_protocol { AWS_QUERY, AWS_EC2, AWS_JSON, AWS_REST_JSON, AWS_REST_XML };

/* With the JSON that stands for each in a call's input and output. */
enum aws_type {
    AWS_STRUCTURE, /* an object keyed by member name */
    AWS_LIST,      /* an array; its one member is the element */
    AWS_MAP,       /* an object; its two members are the key and the value */
    AWS_STRING,
    AWS_BOOLEAN,
    AWS_INTEGER,
    AWS_DOUBLE,
    AWS_TIMESTAMP, /* "2030-01-02T03:04:05Z" */
    AWS_BLOB,      /* a string in base64 */
    AWS_DOCUMENT,  /* any JSON */
};

enum aws_location {
    AWS_IN_BODY,
    AWS_IN_PATH,
    AWS_IN_QUERY,
    AWS_IN_HEADER,
    AWS_IN_HEADERS,
    AWS_IN_STATUS
};

enum aws_member_flag {
    AWS_REQUIRED = 1 << 0,
    AWS_IDEMPOTENCY_TOKEN = 1 << 1, /* the client makes one up if the input has none */
    AWS_PAYLOAD = 1 << 2,           /* it is the whole body */
    AWS_FLATTENED = 1 << 3,         /* its elements have no wrapper */
    AWS_XML_ATTRIBUTE = 1 << 4,
    AWS_TIME_ISO8601 = 1 << 5, /* these three override the protocol's form of a timestamp */
    AWS_TIME_RFC822 = 1 << 6,
    AWS_TIME_UNIX = 1 << 7,
};

enum aws_operation_flag {
    AWS_NEEDS_CHECKSUM = 1 << 0,
    AWS_UNSIGNED = 1 << 1,
    AWS_BARE_OUTPUT = 1 << 2, /* the reply's root element is the output's only member */
};

/* An offset into the service's `texts`; 0 is the empty text. */
typedef uint16_t aws_text;

struct aws_member {
    aws_text name;
    aws_text wire_name;
    uint16_t shape;
    uint8_t location; /* enum aws_location */
    uint8_t flags;    /* enum aws_member_flag */
};

struct aws_shape {
    aws_text name; /* only structures have one */
    uint16_t first_member;
    uint8_t member_count;
    uint8_t type; /* enum aws_type */
};

struct aws_operation {
    aws_text name;
    aws_text method;
    aws_text path;
    aws_text root;          /* the request's XML element, or the one around a query's result */
    aws_text xml_namespace; /* of the request */
    uint16_t input;         /* shapes; an empty structure if the API has none */
    uint16_t output;
    /* For paging: input members, and the output paths that fill them, each joined by commas. */
    aws_text page_inputs;
    aws_text page_outputs;
    aws_text page_more; /* the path of a boolean that says whether a page follows */
    uint16_t flags;     /* enum aws_operation_flag */
};

/* Where a service is in one partition, if not at PREFIX.REGION.SUFFIX. */
struct aws_global_endpoint {
    aws_text partition;
    aws_text host;
    aws_text signing_region;
};

struct aws_service {
    const char *name; /* botocore's: "ec2", "elbv2", "logs" */
    const char *id;   /* as in AWS_ENDPOINT_URL_<ID> */
    const char *host_prefix;
    const char *signing_name;
    const char *version;
    const char *target_prefix;
    const char *json_version;
    enum aws_protocol protocol;
    const char *texts;
    const struct aws_member *members;
    const struct aws_shape *shapes;
    const struct aws_operation *operations; /* sorted by name */
    size_t operation_count;
    const struct aws_global_endpoint *global_endpoints;
    size_t global_endpoint_count;
};

/* NULL if the tables lack it. */
const struct aws_service *aws_service_find(const char *name);
const struct aws_operation *aws_operation_find(const struct aws_service *service, const char *name);
/* Ignores case, but prefers an exact match. NULL if `shape` has no such member. */
const struct aws_member *aws_member_find(const struct aws_service *service,
                                         const struct aws_shape *shape, const char *name);
/* All the services in turn; NULL after the last. */
const struct aws_service *aws_service_at(size_t index);

static inline const char *aws_text_of(const struct aws_service *service, aws_text text)
{
    return service->texts + text;
}

/* `number` is a member's `shape`, or an operation's `input` or `output`. */
static inline const struct aws_shape *aws_shape_of(const struct aws_service *service,
                                                   uint16_t number)
{
    return &service->shapes[number];
}

static inline const struct aws_member *aws_member_at(const struct aws_service *service,
                                                     const struct aws_shape *shape, size_t index)
{
    return &service->members[shape->first_member + index];
}

/* The shape of a list's elements or of a map's values. */
static inline const struct aws_shape *aws_element_of(const struct aws_service *service,
                                                     const struct aws_shape *shape)
{
    return aws_shape_of(service, aws_member_at(service, shape, shape->member_count - 1U)->shape);
}
