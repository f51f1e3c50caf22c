"""Idempotency tokens, which moto ignores for EC2 and EKS."""

from copy import deepcopy

from cloud.wire import AwsError

TOKEN_AND_MISMATCH = {
    "ec2": ("ClientToken", "IdempotentParameterMismatch"),
    "eks": ("clientRequestToken", "InvalidParameterException"),
}


def token_of(request):
    name, _ = TOKEN_AND_MISMATCH.get(request.service, (None, None))
    return request.params.get(name)


def honour_token(request):
    # community.aws issue 817; the model has no such limit.
    if request.service == "eks" and not 33 <= len(token_of(request)) <= 126:
        raise AwsError("InvalidParameterException", "The token must be 33 to 126 characters long")
    answers = request.table("tokens")
    key = request.operation, token_of(request)
    if key not in answers:
        answers[key] = deepcopy(request.params), deepcopy(request.forward())
    params, result = answers[key]
    if params != request.params:
        _, code = TOKEN_AND_MISMATCH[request.service]
        raise AwsError(code, "The token was already used with other parameters")
    return deepcopy(result)
