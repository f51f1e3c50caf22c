/* What the analyses behind access.h share. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "base/memory.h"

/* Borrows its members. */
struct access_review {
    /* "ec2/SecurityGroup", as the manifest spells both. Kubernetes' core group gives "/Service". */
    const char *type;
    const json_t *before;
    const json_t *after;
    json_t *found;
};

/* Appends an entry with empty lists, and lends it to be filled in. */
json_t *access_add(const struct access_review *review, const char *type, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* For a value that has to be known, and is secret or an expression. */
void access_add_unknown(const struct access_review *review, const char *what, const json_t *value);
void access_flag(json_t *entry, const char *flag, bool is_set);

/* The values at a dotted path, in any case, through and out of every list on the way. ACK and Cloud
 * Control mostly differ in case alone. Several paths may be given, separated by spaces. The caller
 * owns the array. */
json_t *values_at(const json_t *root, const char *paths) NEVER_NULL;
/* The first of those as text, which the caller frees; NULL if there is none. */
char *text_at(const json_t *root, const char *paths);
/* Those of `after` that `before` lacks. The caller owns the array. */
json_t *values_gained(const json_t *before, const json_t *after, const char *paths) NEVER_NULL;

/* permissions.c: statements as statement.h gives them. */
void review_statements(const struct access_review *review, const json_t *old, const json_t *new);
void review_iam(const struct access_review *review);
/* ports.c */
void review_ports(const struct access_review *review);
/* exposure.c */
void review_exposure(const struct access_review *review);
/* rbac.c */
void review_rbac(const struct access_review *review);
