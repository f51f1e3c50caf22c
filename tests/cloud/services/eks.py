"""Clusters, whole, and what all EKS kinds share: moto lacks updates, tags and slow states.

Other EKS kinds can put an object in the table "by arn" to have it tagged, and use start_update().
"""

import base64
import uuid
from copy import deepcopy
from datetime import datetime, timezone

from cloud.registry import handles, kind, uses
from cloud.services.ec2 import CLUSTER_GROUP_PREFIX
from cloud.services.iam import role_exists
from cloud.wire import AwsError

DEFAULT_VERSION = "1.33"
LOG_TYPES = ["api", "audit", "authenticator", "controllerManager", "scheduler"]
ABSENT = "ResourceNotFoundException"


@kind("eks", "Cluster", create="CreateCluster", created_id="params.name", absent=ABSENT)
def clusters(eks):
    return eks.list_clusters()["clusters"]


@kind(
    "eks", "Nodegroup", create="CreateNodegroup", created_id="params.nodegroupName", absent=ABSENT
)
def nodegroups(eks):
    return [
        f"{cluster}/{name}"
        for cluster in clusters(eks)
        for name in eks.list_nodegroups(clusterName=cluster)["nodegroups"]
    ]


@uses("eks")
def used_by_clusters(request):
    for cluster in request.table("Cluster").values():
        yield from cluster["resourcesVpcConfig"]["subnetIds"]
        yield from cluster["resourcesVpcConfig"]["securityGroupIds"]
    for nodegroup in request.table("Nodegroup").values():
        yield from nodegroup["subnets"]


def invalid(message):
    return AwsError("InvalidParameterException", message)


def in_use(message):
    return AwsError("ResourceInUseException", message, 409)


def find(request, kind_name, key):
    if key not in request.table(kind_name):
        raise AwsError(ABSENT, f"No {kind_name} found for name: {key}.", 404)
    return request.table(kind_name)[key]


def read(request, kind_name, key):
    status = request.poll(kind_name, key) or "ACTIVE"
    if status == "UPDATING" and not request.cloud.eks_shows_updates:
        status = "ACTIVE"
    return deepcopy(find(request, kind_name, key)) | {"status": status}


def find_active(request, kind_name, key):
    found = find(request, kind_name, key)
    if status := request.passing_state(kind_name, key):
        raise in_use(f"{kind_name} {key} is {status}, and cannot be changed now")
    return found


def add(request, kind_name, key, arn, item):
    if key in request.table(kind_name):
        raise in_use(f"{kind_name} already exists with name: {key}")
    item |= {"createdAt": datetime.now(timezone.utc), "health": {"issues": []}}
    item.setdefault("tags", {})
    request.table(kind_name)[key] = request.table("by arn")[arn] = item
    request.begin(kind_name, key, "CREATING")
    return deepcopy(item) | {"status": "CREATING"}


def remove(request, kind_name, key, arn_member, afterwards=lambda: None):
    item = find(request, kind_name, key)

    def finish():
        del request.table(kind_name)[key], request.table("by arn")[item[arn_member]]
        afterwards()

    if request.passing_state(kind_name, key) != "DELETING":
        request.begin(kind_name, key, "DELETING", finish, deleting=True)
    return item | {"status": "DELETING"}


def start_update(request, kind_name, key, update_type, change):
    """The object shows its old values until `change` runs, at the end of the update."""
    update = {"id": str(uuid.uuid4()), "status": "InProgress", "type": update_type, "errors": []}
    request.table("updates")[update["id"]] = kind_name, key, update
    reply = {"update": dict(update)}

    def finish():
        if request.cloud.eks_update_errors:
            error = {"errorCode": "Unknown", "errorMessage": request.cloud.eks_update_errors.pop(0)}
            update.update(status="Failed", errors=[error])
            return
        change()
        update["status"] = "Successful"

    request.begin(kind_name, key, "UPDATING", finish)
    return reply


def owner_of_updates(request):
    members = ("name", "nodegroupName", "addonName")
    return "/".join(request.params[it] for it in members if it in request.params)


@handles("eks", "DescribeUpdate")
def describe_update(request):
    kind_name, key, update = find(request, "updates", request.params["updateId"])
    if key != owner_of_updates(request):
        raise AwsError(ABSENT, f"No update found for ID: {update['id']}", 404)
    request.poll(kind_name, key)
    return {"update": dict(update)}


@handles("eks", "ListUpdates")
def list_updates(request):
    owner, updates = owner_of_updates(request), request.table("updates").items()
    return {"updateIds": [identifier for identifier, (_, key, _) in updates if key == owner]}


def checked_subnets(request, identifiers):
    try:
        return request.moto("ec2:DescribeSubnets", SubnetIds=identifiers or ["none"])["Subnets"]
    except AwsError as error:
        raise invalid(f"{error.message} (Error Code: {error.code})") from None


def check_role(request, arn):
    if not role_exists(request, arn):
        raise invalid(
            f"Role with arn: {arn}, could not be assumed because it does not exist or the trusted "
            "entity is not correct"
        )


def logging_after(before, request_logging):
    enabled = {
        name for it in before.get("clusterLogging", []) if it["enabled"] for name in it["types"]
    }
    for setup in request_logging.get("clusterLogging", []):
        names = set(setup.get("types", []))
        enabled = enabled | names if setup.get("enabled") else enabled - names
    groups = {on: [name for name in LOG_TYPES if (name in enabled) == on] for on in (True, False)}
    return {"clusterLogging": [{"types": it, "enabled": on} for on, it in groups.items() if it]}


@handles("eks", "CreateCluster")
def create_cluster(request):
    name = request.params["name"]
    if name in request.table("Cluster"):
        raise in_use(f"Cluster already exists with name: {name}")
    cluster = request.conform("Cluster", request.params)
    check_role(request, cluster["roleArn"])
    subnets = checked_subnets(request, cluster["resourcesVpcConfig"].get("subnetIds"))
    if len({subnet["AvailabilityZone"] for subnet in subnets}) < 2:
        raise invalid("Subnets specified must be in at least two different AZs")
    vpc = subnets[0]["VpcId"]
    group = request.moto(
        "ec2:CreateSecurityGroup",
        GroupName=CLUSTER_GROUP_PREFIX + name,
        Description=name,
        VpcId=vpc,
    )
    defaults = {
        "resourcesVpcConfig": {
            "vpcId": vpc,
            "clusterSecurityGroupId": group["GroupId"],
            "securityGroupIds": [],
            "endpointPublicAccess": True,
            "endpointPrivateAccess": False,
            "publicAccessCidrs": ["0.0.0.0/0"],
        },
        "kubernetesNetworkConfig": {"serviceIpv4Cidr": "172.20.0.0/16", "ipFamily": "ipv4"},
        "accessConfig": {"authenticationMode": "CONFIG_MAP"},
        "upgradePolicy": {"supportType": "EXTENDED"},
    }
    for member, values in defaults.items():
        cluster[member] = values | cluster.get(member, {})
    if not cluster["resourcesVpcConfig"]["endpointPublicAccess"]:
        cluster["resourcesVpcConfig"]["publicAccessCidrs"] = []
    cluster["accessConfig"].pop("bootstrapClusterCreatorAdminPermissions", None)
    cluster.setdefault("version", DEFAULT_VERSION)
    endpoint, authority = request.cloud.eks_api_server or (
        "https://127.0.0.1:1",
        base64.b64encode(b"no authority").decode(),
    )
    issuer = f"https://oidc.eks.{request.region}.amazonaws.com/id/{uuid.uuid4().hex.upper()}"
    cluster |= {
        "arn": request.arn(f"cluster/{name}"),
        "endpoint": endpoint,
        "certificateAuthority": {"data": authority},
        "identity": {"oidc": {"issuer": issuer}},
        "logging": logging_after({}, cluster.get("logging", {})),
        "platformVersion": "eks.1",
    }
    return {"cluster": add(request, "Cluster", name, cluster["arn"], cluster)}


@handles("eks", "DescribeCluster")
def describe_cluster(request):
    cluster = read(request, "Cluster", request.params["name"])
    if cluster["status"] == "CREATING":
        del cluster["endpoint"], cluster["identity"], cluster["certificateAuthority"]["data"]
    return {"cluster": cluster}


@handles("eks", "ListClusters")
def list_clusters(request):
    return {"clusters": list(request.table("Cluster"))}


def merged(before, change):
    return (before or {}) | change if isinstance(change, dict) else change


def zones_of(request, cluster):
    subnets = checked_subnets(request, cluster["resourcesVpcConfig"]["subnetIds"])
    return {it["AvailabilityZone"] for it in subnets}


@handles("eks", "UpdateClusterConfig")
def update_cluster_config(request):
    name = request.params["name"]
    cluster = find_active(request, "Cluster", name)
    changes = request.conform("Cluster", request.params)
    changes = {key: it for key, it in changes.items() if key not in ("name", "clientRequestToken")}
    auto_mode = {"computeConfig", "storageConfig", "kubernetesNetworkConfig"}
    network = changes.get("resourcesVpcConfig", {}).keys()
    placement = network & {"subnetIds", "securityGroupIds"}
    if (len(changes) != 1 and changes.keys() != auto_mode) or (placement and network - placement):
        raise invalid("Only one type of update can be allowed.")
    after = {key: merged(cluster.get(key), change) for key, change in changes.items()}
    if "subnetIds" in network and zones_of(request, after) != zones_of(request, cluster):
        raise invalid("Provided subnets belong to other AZs than those of the cluster's creation")
    # cluster-api-provider-aws issue 5441: a private endpoint keeps its last list.
    if network and not after["resourcesVpcConfig"]["endpointPublicAccess"]:
        after["resourcesVpcConfig"]["publicAccessCidrs"] = cluster["resourcesVpcConfig"][
            "publicAccessCidrs"
        ]
    # pulumi-eks issue 1493.
    modes = [it.get("accessConfig", {}).get("authenticationMode") for it in (cluster, changes)]
    if modes == ["CONFIG_MAP", "API"]:
        raise invalid("Unsupported authentication mode update from CONFIG_MAP to API")
    if "logging" in changes:
        after["logging"] = logging_after(cluster["logging"], changes["logging"])
    if cluster | after == cluster:
        raise invalid("No changes needed for the configuration provided")
    return start_update(request, "Cluster", name, "ConfigUpdate", lambda: cluster.update(after))


def minor(version):
    return int(version.split(".")[1])


@handles("eks", "UpdateClusterVersion")
def update_cluster_version(request):
    name, version = request.params["name"], request.params["version"]
    cluster = find_active(request, "Cluster", name)
    if minor(version) != minor(cluster["version"]) + 1:
        raise invalid(f"Unsupported Kubernetes minor version update from {cluster['version']}")
    return start_update(
        request, "Cluster", name, "VersionUpdate", lambda: cluster.update(version=version)
    )


@handles("eks", "AssociateEncryptionConfig")
def associate_encryption(request):
    name = request.params["clusterName"]
    cluster = find_active(request, "Cluster", name)
    if cluster.get("encryptionConfig"):
        raise invalid("Encryption is already enabled")
    after = {"encryptionConfig": request.params["encryptionConfig"]}
    return start_update(request, "Cluster", name, request.operation, lambda: cluster.update(after))


@handles("eks", "DeleteCluster")
def delete_cluster(request):
    name = request.params["name"]
    cluster = find(request, "Cluster", name)
    if request.ask("ListNodegroups", clusterName=name)["nodegroups"]:
        raise in_use("Cluster has nodegroups attached")
    if request.passing_state("Cluster", name) in ("CREATING", "UPDATING"):
        raise in_use(f"Cannot delete because cluster {name} currently has an update in progress")
    if cluster.get("deletionProtection"):
        raise AwsError("InvalidRequestException", "The cluster has deletion protection")

    def delete_group():
        group = cluster["resourcesVpcConfig"]["clusterSecurityGroupId"]
        request.moto("ec2:DeleteSecurityGroup", GroupId=group)

    return {"cluster": remove(request, "Cluster", name, "arn", delete_group)}


def tags_of(request):
    arn = request.params["resourceArn"]
    if arn not in request.table("by arn"):
        raise AwsError("NotFoundException", f"{arn} was not found", 404)
    return request.table("by arn")[arn].setdefault("tags", {})


@handles("eks", "ListTagsForResource")
def list_tags(request):
    return {"tags": tags_of(request)}


@handles("eks", "TagResource")
def tag(request):
    tags_of(request).update(request.params["tags"])
    return {}


@handles("eks", "UntagResource")
def untag(request):
    tags = tags_of(request)
    for key in request.params["tagKeys"]:
        tags.pop(key, None)
    return {}
