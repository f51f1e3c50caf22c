/* What IAM calls an operation, by AWS's Service Authorization Reference. */
#pragma once
#include "aws/model.h"
#include "base/error.h"

/* The actions that it is authorised by, such as "s3:PutBucketCORS", separated by spaces. The caller
 * frees them. */
char *aws_actions_of(const struct aws_service *service, const char *operation) NEVER_NULL;
bool aws_operation_only_reads(const char *operation);
/* Gives a denial the hint that names what is missing. */
void aws_explain_denial(const struct aws_service *service, const char *operation,
                        struct error *err);
