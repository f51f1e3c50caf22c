/* The statements of an IAM policy. The caller owns each result. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "base/memory.h"

bool document_is_policy(const json_t *document);
/* Its statements, with every action, resource and principal in a list of texts. */
json_t *policy_statements(const json_t *document) NEVER_NULL;
/* One of those as a sentence: "Allow s3:GetObject on arn:aws:s3:::site/index.html to anyone". */
char *statement_sentence(const json_t *statement) NEVER_NULL;
/* The principals in words. */
char *principals_wording(const json_t *principals) NEVER_NULL;
