/* What a template asks of AWS before its graph is built. These are as in `struct template_account`.
 */
#pragma once
#include "aws/client.h"

bool lookup_identity(struct aws_client *client, const char *region, json_t **ret, struct error *err)
    MUST_CHECK;
bool lookup_zones(struct aws_client *client, const char *region, json_t **ret, struct error *err)
    MUST_CHECK;
bool lookup_parameter(struct aws_client *client, const char *region, const char *name, json_t **ret,
                      struct error *err) MUST_CHECK;
bool lookup_export(struct aws_client *client, const char *region, const char *name, json_t **ret,
                   struct error *err) MUST_CHECK;
bool lookup_output(struct aws_client *client, const char *region, const char *stack,
                   const char *name, json_t **ret, struct error *err) MUST_CHECK;
bool lookup_resources(struct aws_client *client, const char *region, const char *stack,
                      json_t **ret, struct error *err) MUST_CHECK;

/* Calls CloudFormation. Takes `input`. With `items`, it follows every page. A stack that does not
 * exist is ERROR_ABSENT. */
bool cloudformation_call(struct aws_client *client, const char *region, const char *operation,
                         json_t *input, const char *items, json_t **ret, struct error *err)
    MUST_CHECK;
