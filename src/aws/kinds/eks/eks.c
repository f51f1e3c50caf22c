#include "aws/kinds/eks/eks.h"

const struct aws_tagging eks_tagging = {
    .read = "tags",
    .put = CALL("TagResource", "resourceARN=$arn tags=$tags"),
    .drop = CALL("UntagResource", "resourceARN=$arn tagKeys=$keys"),
};

const struct aws_error eks_errors[] = {
    ERROR_CODE("ResourceInUseException", ERROR_EXISTS, "already exists"),
    /* EKS updates and scales clusters by itself too, which can take an hour. */
    ERROR_CODE("ResourceInUseException", ERROR_BUSY, "in progress"),
    ERROR_CODE("ResourceInUseException", ERROR_IN_USE),
    ERROR_CODE("ClientException", ERROR_ABSENT, "No cluster found for name",
               .stands_for = "ResourceNotFoundException"),
    /* A role that was made a moment ago, or its policy, is not yet known everywhere. */
    ERROR_CODE("InvalidParameterException", ERROR_ABSENT, "Error in role params"),
    ERROR_CODE("InvalidParameterException", ERROR_ABSENT, "EKS Managed Policies"),
    ERROR_CODE("InvalidParameterException", ERROR_ABSENT, "policy must include"),
    ERROR_CODE("InvalidParameterException", ERROR_ABSENT, "does not exist"),
    ERROR_CODE("InvalidParameterException", ERROR_ABSENT, "could not be assumed"),
    ERROR_CODE("InvalidParameterException", ERROR_ABSENT, "invalid principal"),
    ERROR_CODE("InvalidRequestException", ERROR_ABSENT, "authentication mode must be set",
               "give the cluster accessConfig.authenticationMode: API_AND_CONFIG_MAP",
               "ResourceNotFoundException"),
    {0},
};
