/* A value while an expression runs. It is small, is passed by copy and owns nothing: what it points
 * to belongs to the program, a variable or the run's pool. */
#pragma once
#include "graph/cel/span.h"

#include <jansson.h>

enum cel_kind {
    KIND_NULL,
    KIND_BOOL,
    KIND_INT,
    KIND_UINT,
    KIND_DOUBLE,
    KIND_STRING,
    KIND_BYTES,
    KIND_TIMESTAMP,
    KIND_DURATION,
    KIND_LIST,
    KIND_MAP,
    KIND_TYPE,
    KIND_OPTIONAL,
    KIND_IP,
    KIND_CIDR,
    KIND_URL,
    KIND_QUANTITY,
    KIND_SEMVER,
    /* No expression can name the kinds from here on. */
    KIND_OMIT,
    KIND_UNKNOWN,
    KIND_ERROR, /* never inside a list, a map or an optional */
    /* Only types have these. */
    KIND_DYN,
    KIND_PARAMETER,
};

struct cel_run;

typedef int cel_comparer(struct cel_run *run, const void *left, const void *right);

struct cel_timestamp {
    int64_t seconds;
    int32_t nanoseconds;
    int32_t zone_offset; /* seconds east of UTC, as it was written */
};

struct cel_value {
    enum cel_kind kind;
    bool is_secret;      /* and so is everything inside it */
    bool is_key;         /* of a map, and secret only because the whole map is */
    bool is_view;        /* a list or map that is read from JSON as it is needed */
    bool is_provisional; /* what it lacks is unknown */
    uint8_t depth;       /* of the lists, maps and optionals that were built inside it */
    union {
        bool truth;
        int64_t integer; /* also a duration, in nanoseconds */
        uint64_t natural;
        double real;
        struct span text; /* a string, which is always UTF-8, or bytes */
        struct cel_timestamp time;
        enum cel_kind type;
        const struct cel_value *content; /* of an optional; NULL if it has none */
        struct {
            const struct cel_value *items;
            size_t count;
        } list;
        struct {
            const struct cel_entry *entries; /* in order of key */
            size_t count;
        } map;
        struct {
            const json_t *json;
            const json_t *schema;
        } view;
        struct {
            const void *data;
            cel_comparer *compare;
        } opaque; /* a library's own kind */
        struct {
            const json_t *placeholder;   /* that it was read from, or else */
            const struct span *computed; /* the part of the expression that gave it */
        } unknown;
        struct {
            const char *message;
            bool is_missing;
        } error;
    };
};

struct cel_entry {
    struct cel_value key;
    struct cel_value value;
};

const char *cel_kind_name(enum cel_kind kind);
/* Finds the type that an expression means by `name`. */
bool cel_kind_named(const char *name, enum cel_kind *ret) MUST_CHECK;

static inline bool kind_is_number(enum cel_kind kind)
{
    return kind >= KIND_INT && kind <= KIND_DOUBLE;
}

static inline bool kind_is_ordered(enum cel_kind kind)
{
    return kind >= KIND_BOOL && kind <= KIND_DURATION;
}

static inline bool kind_is_key(enum cel_kind kind)
{
    return kind == KIND_BOOL || kind == KIND_INT || kind == KIND_UINT || kind == KIND_STRING;
}

static inline bool kind_is_opaque(enum cel_kind kind)
{
    return kind >= KIND_IP && kind <= KIND_SEMVER;
}

static inline struct cel_value bool_value(bool truth)
{
    return (struct cel_value){.kind = KIND_BOOL, .truth = truth};
}

static inline struct cel_value int_value(int64_t integer)
{
    return (struct cel_value){.kind = KIND_INT, .integer = integer};
}

static inline struct cel_value uint_value(uint64_t natural)
{
    return (struct cel_value){.kind = KIND_UINT, .natural = natural};
}

static inline struct cel_value double_value(double real)
{
    return (struct cel_value){.kind = KIND_DOUBLE, .real = real};
}

static inline struct cel_value string_value(struct span text)
{
    return (struct cel_value){.kind = KIND_STRING, .text = text};
}

static inline struct cel_value bytes_value(struct span bytes)
{
    return (struct cel_value){.kind = KIND_BYTES, .text = bytes};
}

static inline struct cel_value timestamp_value(struct cel_timestamp time)
{
    return (struct cel_value){.kind = KIND_TIMESTAMP, .time = time};
}

static inline struct cel_value duration_value(int64_t nanoseconds)
{
    return (struct cel_value){.kind = KIND_DURATION, .integer = nanoseconds};
}

static inline struct cel_value type_value(enum cel_kind type)
{
    return (struct cel_value){.kind = KIND_TYPE, .type = type};
}

static inline struct cel_value opaque_value(enum cel_kind kind, const void *data,
                                            cel_comparer *compare)
{
    return (struct cel_value){.kind = kind, .opaque = {data, compare}};
}

static inline struct cel_value none_value(void)
{
    return (struct cel_value){.kind = KIND_OPTIONAL, .content = NULL};
}

static inline struct cel_value unknown_value(void)
{
    return (struct cel_value){.kind = KIND_UNKNOWN, .unknown = {NULL, NULL}};
}

/* Unknown or an error, either of which an operation passes on. */
static inline bool is_unsettled(struct cel_value value)
{
    return value.kind == KIND_UNKNOWN || value.kind == KIND_ERROR;
}

static inline struct cel_value secret_if(bool is_secret, struct cel_value value)
{
    value.is_secret |= is_secret;
    return value;
}

/* Of an optional that has one. */
static inline struct cel_value content_of(struct cel_value optional)
{
    return secret_if(optional.is_secret, *optional.content);
}
