from contract import Case, Edit, cluster, role, tag_map
from contract.iam import allowing

POLICIES = "arn:aws:eks::aws:cluster-access-policy/"
FIRST = "${first.status.ackResourceMetadata.arn}"
SECOND = "${second.status.ackResourceMetadata.arn}"
NEEDS = [*cluster(), role("pods.eks", "first"), role("pods.eks", "second")]


def entry_names(it):
    return dict(zip(("clusterName", "principalArn"), it.id.split("/", 1), strict=True))


def read_entry(cloud, it):
    eks = cloud.client("eks")
    policies = eks.list_associated_access_policies(**entry_names(it))["associatedAccessPolicies"]
    return eks.describe_access_entry(**entry_names(it))["accessEntry"] | {"policies": policies}


def access(policy, *namespaces):
    scope = (
        {"type": "namespace", "namespaces": list(namespaces)} if namespaces else {"type": "cluster"}
    )
    return {"policyARN": POLICIES + policy, "accessScope": scope}


def read_addon(cloud, it):
    eks, name = cloud.client("eks"), it.id.partition("/")[2]
    owned = [
        eks.describe_pod_identity_association(
            clusterName="main", associationId=one["associationId"]
        )
        for one in eks.list_pod_identity_associations(clusterName="main")["associations"]
    ]
    return eks.describe_addon(clusterName="main", addonName=name)["addon"] | {"owned": owned}


def read_association(cloud, it):
    eks = cloud.client("eks")
    return eks.describe_pod_identity_association(clusterName="main", associationId=it.id)[
        "association"
    ]


CASES = [
    Case(
        "eks/AccessEntry",
        read_entry,
        needs=NEEDS,
        tags=tag_map,
        create=Edit(
            {
                "clusterName": "main",
                "principalARN": FIRST,
                "username": "alice",
                "accessPolicies": [
                    access("AmazonEKSViewPolicy"),
                    access("AmazonEKSEditPolicy", "a"),
                ],
            },
            {"policies[].accessScope.type": ["cluster", "namespace"], "username": "alice"},
        ),
        updates=[
            Edit({"kubernetesGroups": ["readers"]}, {"kubernetesGroups": ["readers"]}),
            Edit(
                {"accessPolicies": [access("AmazonEKSEditPolicy", "b", "c")]},
                {
                    "policies[].accessScope.type": ["namespace"],
                    "policies[].accessScope.namespaces[]": ["b", "c"],
                },
            ),
        ],
        drift=lambda cloud, it: cloud.client("eks").associate_access_policy(
            **entry_names(it),
            policyArn=POLICIES + "AmazonEKSClusterAdminPolicy",
            accessScope={"type": "cluster"},
        ),
        fixed=Edit({"principalARN": SECOND}, {"principalArn": SECOND}),
    ),
    Case(
        "eks/Addon",
        read_addon,
        needs=NEEDS,
        tags=tag_map,
        create=Edit(
            {
                "clusterRef": {"from": {"name": "cluster"}},
                "name": "vpc-cni",
                "resolveConflicts": "OVERWRITE",
                "serviceAccountRoleARN": FIRST,
                "configurationValues": '{ "env": { "WARM_IP_TARGET": "2" } }',
            },
            {"status": "ACTIVE", "serviceAccountRoleArn": FIRST},
        ),
        updates=[
            Edit({"addonVersion": "v1.2.0-eksbuild.1"}, {"addonVersion": "v1.2.0-eksbuild.1"}),
            Edit(
                {
                    "serviceAccountRoleARN": None,
                    "podIdentityAssociations": [{"serviceAccount": "aws-node", "roleARN": SECOND}],
                },
                {"serviceAccountRoleArn": None, "owned[].association.roleArn": [SECOND]},
            ),
        ],
        drift=lambda cloud, it: cloud.client("eks").update_addon(
            clusterName="main", addonName="vpc-cni", podIdentityAssociations=[]
        ),
        fixed=Edit(
            {"name": "coredns", "podIdentityAssociations": None},
            {"addonName": "coredns", "owned[].association.roleArn": []},
        ),
    ),
    Case(
        "eks/PodIdentityAssociation",
        read_association,
        needs=NEEDS,
        tags=tag_map,
        create=Edit(
            {"clusterName": "main", "namespace": "shop", "serviceAccount": "web", "roleARN": FIRST},
            {"roleArn": FIRST, "serviceAccount": "web"},
        ),
        updates=[
            Edit(
                {"targetRoleARN": SECOND, "disableSessionTags": True, "policy": allowing("s3:*")},
                {"targetRoleArn": SECOND, "disableSessionTags": True, "policy": allowing("s3:*")},
            ),
            Edit(
                {"targetRoleARN": None, "policy": None, "roleARN": SECOND},
                {"targetRoleArn": None, "policy": None, "roleArn": SECOND},
            ),
        ],
        drift=lambda cloud, it: cloud.client("eks").update_pod_identity_association(
            clusterName="main", associationId=it.id, disableSessionTags=False
        ),
        fixed=Edit({"serviceAccount": "api"}, {"serviceAccount": "api"}),
    ),
]
