/* What EKS's kinds have in common. */
#pragma once
#include "aws/driver/table.h"

extern const struct aws_tagging eks_tagging;
extern const struct aws_error eks_errors[];

/* The row for ACK's clientRequestToken, which the driver supplies itself. */
#define EKS_TOKEN_FIELD                                                                            \
    FIELD("clientRequestToken", .refusal = "stackctl sends a token of its own with each creation")
