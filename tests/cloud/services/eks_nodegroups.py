import uuid

from cloud.registry import handles
from cloud.services import eks
from cloud.wire import AwsError


def key_of(request):
    return f"{request.params['clusterName']}/{request.params['nodegroupName']}"


def check_sizes(scaling):
    if not scaling["minSize"] <= scaling["desiredSize"] <= scaling["maxSize"]:
        raise eks.invalid(f"The desired size must lie between the minimum and maximum: {scaling}")


@handles("eks", "CreateNodegroup")
def create_nodegroup(request):
    cluster_name, key = request.params["clusterName"], key_of(request)
    cluster = eks.find(request, "Cluster", cluster_name)
    if request.passing_state("Cluster", cluster_name):
        raise AwsError(
            "InvalidRequestException", f"Cluster '{cluster_name}' is not in ACTIVE status"
        )
    eks.check_role(request, request.params["nodeRole"])
    eks.checked_subnets(request, request.params["subnets"])
    version = request.params.get("version", cluster["version"])
    nodegroup = {
        "nodegroupArn": request.arn(f"nodegroup/{key}/{uuid.uuid4()}"),
        "version": version,
        "releaseVersion": f"{version}.0-20260101",
        "capacityType": "ON_DEMAND",
        "amiType": "AL2023_x86_64_STANDARD",
        "updateConfig": {"maxUnavailable": 1},
        "resources": {"autoScalingGroups": [{"name": f"eks-{uuid.uuid4()}"}]},
    }
    if "launchTemplate" not in request.params:
        nodegroup |= {"instanceTypes": ["t3.medium"], "diskSize": 20}
    nodegroup |= request.conform("Nodegroup", request.params)
    sizes = {"minSize": 1, "maxSize": 2, "desiredSize": 2} | nodegroup.get("scalingConfig", {})
    check_sizes(sizes)
    nodegroup["scalingConfig"] = sizes
    return {"nodegroup": eks.add(request, "Nodegroup", key, nodegroup["nodegroupArn"], nodegroup)}


@handles("eks", "DescribeNodegroup")
def describe_nodegroup(request):
    return {"nodegroup": eks.read(request, "Nodegroup", key_of(request))}


@handles("eks", "ListNodegroups")
def list_nodegroups(request):
    cluster_name = eks.find(request, "Cluster", request.params["clusterName"])["name"]
    groups = request.table("Nodegroup").values()
    return {
        "nodegroups": [it["nodegroupName"] for it in groups if it["clusterName"] == cluster_name]
    }


def labels_after(before, change):
    kept = {key: it for key, it in before.items() if key not in change.get("removeLabels", [])}
    return kept | change.get("addOrUpdateLabels", {})


def taints_after(before, change):
    added = change.get("addOrUpdateTaints", [])
    gone = {(it["key"], it["effect"]) for it in added + change.get("removeTaints", [])}
    return [it for it in before if (it["key"], it["effect"]) not in gone] + added


@handles("eks", "UpdateNodegroupConfig")
def update_nodegroup_config(request):
    key, params = key_of(request), request.params
    nodegroup = eks.find_active(request, "Nodegroup", key)
    after = {name: params[name] for name in ("updateConfig", "nodeRepairConfig") if name in params}
    after |= {
        "scalingConfig": nodegroup["scalingConfig"] | params.get("scalingConfig", {}),
        "labels": labels_after(nodegroup.get("labels", {}), params.get("labels", {})),
        "taints": taints_after(nodegroup.get("taints", []), params.get("taints", {})),
    }
    check_sizes(after["scalingConfig"])
    return eks.start_update(
        request, "Nodegroup", key, "ConfigUpdate", lambda: nodegroup.update(after)
    )


@handles("eks", "UpdateNodegroupVersion")
def update_nodegroup_version(request):
    key = key_of(request)
    nodegroup = eks.find_active(request, "Nodegroup", key)
    newest = eks.find(request, "Cluster", request.params["clusterName"])["version"]
    if nodegroup["amiType"] == "CUSTOM" and request.params.keys() & {"version", "releaseVersion"}:
        raise eks.invalid("A version cannot be given for a custom AMI")
    version = request.params.get("version", newest)
    if not eks.minor(nodegroup["version"]) <= eks.minor(version) <= eks.minor(newest):
        raise eks.invalid(f"Nodegroup version {version} is not valid for a cluster at {newest}")
    after = {"version": version, "releaseVersion": f"{version}.0-20260101"}
    after |= request.conform("Nodegroup", request.params)
    return eks.start_update(
        request, "Nodegroup", key, "VersionUpdate", lambda: nodegroup.update(after)
    )


@handles("eks", "DeleteNodegroup")
def delete_nodegroup(request):
    return {"nodegroup": eks.remove(request, "Nodegroup", key_of(request), "nodegroupArn")}
