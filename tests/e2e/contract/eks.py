from contract import ROLE_ARN, SUBNET_IDS, Case, Edit, cluster, network, role, tag_map


def read_cluster(cloud, it):
    return cloud.client("eks").describe_cluster(name=it.id)["cluster"]


def open_endpoint(cloud, it):
    opened = {"endpointPublicAccess": True}
    cloud.client("eks").update_cluster_config(name=it.id, resourcesVpcConfig=opened)


def names(it):
    return dict(zip(("clusterName", "nodegroupName"), it.id.split("/"), strict=True))


def taint(key):
    return {"key": key, "value": "yes", "effect": "NO_SCHEDULE"}


CASES = [
    Case(
        "eks/Cluster",
        read_cluster,
        needs=[*network(), role("eks")],
        tags=tag_map,
        create=Edit(
            {
                "name": "main",
                "version": "1.31",
                "roleARN": ROLE_ARN,
                "resourcesVPCConfig.subnetIDs": SUBNET_IDS,
            },
            {"status": "ACTIVE", "resourcesVpcConfig.subnetIds": SUBNET_IDS},
        ),
        updates=[
            Edit(
                {
                    "version": "1.32",
                    "accessConfig.authenticationMode": "API_AND_CONFIG_MAP",
                    "logging.clusterLogging": [{"enabled": True, "types": ["audit", "api"]}],
                    "resourcesVPCConfig.endpointPrivateAccess": True,
                    "resourcesVPCConfig.endpointPublicAccess": False,
                    "upgradePolicy.supportType": "STANDARD",
                },
                {
                    "version": "1.32",
                    "accessConfig.authenticationMode": "API_AND_CONFIG_MAP",
                    "logging.clusterLogging[?enabled].types[]": ["api", "audit"],
                    "resourcesVpcConfig.endpointPublicAccess": False,
                    "upgradePolicy.supportType": "STANDARD",
                },
            ),
            Edit({"logging": None}, {"logging.clusterLogging[?enabled].types[]": []}),
        ],
        drift=open_endpoint,
        fixed=Edit({"name": "next"}, {"name": "next"}),
    ),
    Case(
        "eks/Nodegroup",
        lambda cloud, it: cloud.client("eks").describe_nodegroup(**names(it))["nodegroup"],
        needs=cluster(),
        tags=tag_map,
        create=Edit(
            {
                "name": "workers",
                "clusterName": "main",
                "nodeRole": ROLE_ARN,
                "subnets": SUBNET_IDS,
                "instanceTypes": ["t3.small"],
                "scalingConfig": {"minSize": 1, "maxSize": 3, "desiredSize": 2},
                "labels": {"tier": "web", "brief-label": "yes"},
                "taints": [taint("old")],
            },
            {"status": "ACTIVE", "scalingConfig.maxSize": 3},
        ),
        updates=[
            Edit(
                {"scalingConfig.maxSize": 5, "labels": {"tier": "api"}, "taints": [taint("new")]},
                {"scalingConfig.maxSize": 5, "labels": {"tier": "api"}, "taints[].key": ["new"]},
            ),
            Edit({"releaseVersion": "1.33.5-20260301"}, {"releaseVersion": "1.33.5-20260301"}),
        ],
        drift=lambda cloud, it: cloud.client("eks").update_nodegroup_config(
            **names(it), scalingConfig={"maxSize": 9}
        ),
        fixed=Edit(
            {"name": "larger", "instanceTypes": ["t3.large"]}, {"instanceTypes": ["t3.large"]}
        ),
    ),
]
