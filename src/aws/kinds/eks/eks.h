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
        .waiting = "it is being updated",                                                          \
    }

/* The states of a node group or an add-on, given the words for one that runs but is unwell. */
#define EKS_PART_STATES(unwell)                                                                    \
    {                                                                                              \
        .path = "status", .ready = "ACTIVE", .unready = (unwell),                                  \
        .failed = "CREATE_FAILED DELETE_FAILED", .deleting = "DELETING",                           \
        .reason = "health.issues[0].message",                                                      \
    }

#define EKS_CLUSTER_REFERENCE REFERENCE("clusterRef", "clusterName", "eks/Cluster", "spec.name")

/* EKS wants 33 to 126 characters, although its model does not say so. */
#define EKS_TOKEN "clientRequestToken='stackctl-{$token}'"

/* The row for ACK's clientRequestToken, which the driver supplies itself. */
#define EKS_TOKEN_FIELD                                                                            \
    FIELD("clientRequestToken", .refusal = "stackctl sends a token of its own with each creation")

/* From ACK's annotation. It goes with a change of version, and is no change by itself. */
#define EKS_FORCE_FIELD FIELD("force", FIELD_CREATE_ONLY, .is_hidden = true)
