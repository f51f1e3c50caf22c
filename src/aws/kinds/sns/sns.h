/* What SNS's kinds have in common. */
#pragma once
#include "aws/driver/table.h"

/* SNS changes one attribute a call. Sends `request` once for each member of its `attributes`. */
bool sns_put_attributes(struct aws_task *task, const char *operation, json_t *request,
                        struct error *err) MUST_CHECK;
/* An is_met for delivery policies, to which SNS adds its defaults. */
bool sns_delivery_policy_is_met(const json_t *want, const json_t *have);
