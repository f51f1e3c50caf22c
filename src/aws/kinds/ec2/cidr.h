/* Blocks of addresses, of either family. */
#pragma once
#include "aws/driver/task.h"

bool cidr_is_block(const char *text);
/* Whether two blocks share an address. False if one is not a block. */
bool cidr_blocks_overlap(const char *left, const char *right);
/* A field's `normalise`: writes a CIDR block as AWS does, with its host bits cleared. */
bool cidr_normalise(struct aws_task *task, const char *text, json_t **ret, struct error *err);
/* For a `check` hook: `block`, if it is text, must be a CIDR block with no host bits set. */
void cidr_check(const json_t *block, const char *path, json_t *problems);
