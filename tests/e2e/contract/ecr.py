import json
from contextlib import suppress

from contract import Case, Edit
from contract.kms import KEY, KEY_ARN, KEY_ID, granting

SELECTION = {"tagStatus": "any", "countType": "imageCountMoreThan", "countNumber": 9}
RULE = {"rulePriority": 1, "selection": SELECTION, "action": {"type": "expire"}}
HAS_POLICIES = "[!!policyText, !!lifecyclePolicyText]"


def read(cloud, it):
    ecr = cloud.client("ecr")
    (seen,) = ecr.describe_repositories(repositoryNames=[it.id])["repositories"]
    with suppress(ecr.exceptions.LifecyclePolicyNotFoundException):
        seen |= ecr.get_lifecycle_policy(repositoryName=it.id)
    with suppress(ecr.exceptions.RepositoryPolicyNotFoundException):
        seen |= ecr.get_repository_policy(repositoryName=it.id)
    return seen | ecr.list_tags_for_resource(resourceArn=it.arn)


CASES = [
    Case(
        "ecr/Repository",
        read,
        needs=[KEY],
        create=Edit(
            {
                "name": "team/app",
                "lifecyclePolicy": json.dumps({"rules": [RULE]}, indent=2),
                "policy": granting("ecr:BatchGetImage"),
            },
            {HAS_POLICIES: [True, True]},
        ),
        updates=[
            Edit(
                {"imageTagMutability": "IMMUTABLE", "imageScanningConfiguration.scanOnPush": True},
                {"imageTagMutability": "IMMUTABLE", "imageScanningConfiguration.scanOnPush": True},
            ),
            Edit({"lifecyclePolicy": None, "policy": None}, {HAS_POLICIES: [False, False]}),
        ],
        drift=lambda cloud, it: cloud.client("ecr").put_image_tag_mutability(
            repositoryName=it.id, imageTagMutability="MUTABLE"
        ),
        fixed=Edit(
            {"encryptionConfiguration": {"encryptionType": "KMS", "kmsKey": KEY_ID}},
            {"encryptionConfiguration.kmsKey": KEY_ARN},
        ),
    )
]
