#include "aws/kinds/eks/eks.h"

const struct aws_tagging eks_tagging = {
    .read = "tags",
    .put = CALL("TagResource", "resourceARN=$arn tags=$tags"),
    .drop = CALL("UntagResource", "resourceARN=$arn tagKeys=$keys"),
};

/* A role that was made a moment ago is not yet known everywhere. */
const struct aws_error eks_errors[] = {
    ERROR_CODE("ResourceInUseException", ERROR_EXISTS, "already exists"),
    ERROR_CODE("ResourceInUseException", ERROR_IN_USE),
    ERROR_CODE("InvalidParameterException", ERROR_ABSENT, "does not exist"),
    ERROR_CODE("InvalidParameterException", ERROR_ABSENT, "could not be assumed"),
    ERROR_CODE("InvalidParameterException", ERROR_ABSENT, "invalid principal"),
    ERROR_CODE("InvalidRequestException", ERROR_ABSENT, "authentication mode must be set",
               "give the cluster accessConfig.authenticationMode: API",
               "ResourceNotFoundException"),
    {0},
};
