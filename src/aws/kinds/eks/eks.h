/* What EKS's kinds have in common. */
#pragma once
#include "aws/driver/table.h"

extern const struct aws_tagging eks_tagging;
extern const struct aws_error eks_errors[];

/* `target` has the bindings that name the object to DescribeUpdate. */
#define EKS_UPDATE_JOB(target)                                                                     \
    {                                                                                              \
        .id = "update.id",                                                                         \
        .get = CALL("DescribeUpdate", target " updateID=$job", .at = "update",                     \
                    .absent = "ResourceNotFoundException"),                                        \
        .states = {.path = "status",                                                               \
                   .ready = "Successful",                                                          \
                   .failed = "Failed Cancelled",                                                   \
                   .reason = "errors[0].errorMessage"},                                            \
    }

/* The row for ACK's clientRequestToken, which the driver supplies itself. */
#define EKS_TOKEN_FIELD                                                                            \
    FIELD("clientRequestToken", .refusal = "stackctl sends a token of its own with each creation")
