/* What kinds that name a KMS key have in common. */
#pragma once
#include "aws/driver/table.h"

/* A `normalise` hook, where AWS takes a key's id or alias and then shows its ARN. */
bool kms_key_arn(struct aws_task *task, const char *key, json_t **ret, struct error *err);
