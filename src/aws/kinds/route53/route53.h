/* What Route 53's kinds have in common. */
#pragma once
#include "aws/driver/table.h"

/* A new string: the name as Route 53 stores it, in lower case with a final dot and with odd
 * characters as octal escapes, except that a wildcard stays `*`. NULL if `name` is. */
json_t *route53_name(const char *name);
/* A zone's id without the "/hostedzone/" that replies put before it, and requests must not. */
const char *route53_bare_id(const char *id);

/* Those two as `normalise` hooks. */
bool route53_normalise_name(struct aws_task *task, const char *name, json_t **ret,
                            struct error *err);
bool route53_normalise_id(struct aws_task *task, const char *id, json_t **ret, struct error *err);
