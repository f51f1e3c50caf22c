"""Repositories."""

import json

from cloud.policies import reformatted
from cloud.registry import handles, kind


@kind(
    "ecr",
    "Repository",
    create="CreateRepository",
    created_id="params.repositoryName",
    absent="RepositoryNotFoundException",
)
def repositories(ecr):
    return [it["repositoryName"] for it in ecr.describe_repositories()["repositories"]]


@handles("ecr", "SetRepositoryPolicy")
def reformat_policy(request):
    policy = reformatted(request.params["policyText"], "InvalidParameterException")
    return request.forward(request.params | {"policyText": policy})


@handles("ecr", "PutLifecyclePolicy")
def reformat_lifecycle_policy(request):
    policy = json.dumps(json.loads(request.params["lifecyclePolicyText"]), separators=(",", ":"))
    return request.forward(request.params | {"lifecyclePolicyText": policy})
