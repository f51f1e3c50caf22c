/* Types, for the checker and for the signatures of functions. They live in a pool. */
#pragma once
#include "graph/cel/pool.h"
#include "graph/cel/value.h"

struct cel_type {
    enum cel_kind kind;
    char parameter;                 /* its letter; see function.h */
    unsigned depth;                 /* of the types within it */
    const struct cel_type *key;     /* of a map */
    const struct cel_type *element; /* of a list, a map or an optional */
    const json_t *schema;           /* borrowed; where it came from, which names a map's fields */
};

/* For a kind without elements. */
const struct cel_type *cel_type_simple(enum cel_kind kind);
/* A list or an optional. */
const struct cel_type *cel_type_holding(struct cel_pool *pool, enum cel_kind kind,
                                        const struct cel_type *element);
const struct cel_type *cel_type_map(struct cel_pool *pool, const struct cel_type *key,
                                    const struct cel_type *element);
/* Does not look into an object's fields, so it costs the same for any size of schema. */
const struct cel_type *cel_type_of_schema(struct cel_pool *pool, const json_t *schema);
/* The caller owns the result. */
json_t *cel_type_to_schema(const struct cel_type *type);

/* The type that covers both; NULL if they cannot stand for one another. */
const struct cel_type *cel_type_join(struct cel_pool *pool, const struct cel_type *left,
                                     const struct cel_type *right);

/* Reads a type as cel_type_write() writes it. */
const struct cel_type *cel_type_take(struct cel_pool *pool, struct span *rest);
void cel_type_write(struct buffer *out, const struct cel_type *type);
