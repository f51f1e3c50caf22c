"""Access entries, add-ons and Pod Identity associations, none of which moto has."""

import json
import uuid

from cloud.registry import handles, kind
from cloud.services import eks
from cloud.wire import AwsError

ADDON_VERSION = "v1.0.0-eksbuild.1"
ASSOCIATION = "PodIdentityAssociation"


@kind(
    "eks",
    "AccessEntry",
    create="CreateAccessEntry",
    created_id="params.principalArn",
    absent=eks.ABSENT,
)
def access_entries(client):
    return [
        f"{cluster}/{principal}"
        for cluster in eks.clusters(client)
        for principal in client.list_access_entries(clusterName=cluster)["accessEntries"]
    ]


@kind("eks", "Addon", create="CreateAddon", created_id="params.addonName", absent=eks.ABSENT)
def addons(client):
    return [
        f"{cluster}/{name}"
        for cluster in eks.clusters(client)
        for name in client.list_addons(clusterName=cluster)["addons"]
    ]


@kind(
    "eks",
    ASSOCIATION,
    create="CreatePodIdentityAssociation",
    created_id="result.association.associationId",
    absent=eks.ABSENT,
)
def associations(client):
    return [
        it["associationId"]
        for cluster in eks.clusters(client)
        for it in client.list_pod_identity_associations(clusterName=cluster)["associations"]
        if "ownerArn" not in it
    ]


def key_of(request, member):
    cluster = eks.find(request, "Cluster", request.params["clusterName"])
    return f"{cluster['name']}/{request.params[member]}"


def members_of(request, kind_name):
    name = eks.find(request, "Cluster", request.params["clusterName"])["name"]
    return [it for it in request.table(kind_name).values() if it["clusterName"] == name]


def shown_entry(request, entry):
    return {"accessEntry": request.conform("AccessEntry", entry)}


def shown_association(request, association):
    return {"association": request.conform(ASSOCIATION, association)}


def usable_cluster(request):
    name = request.params["clusterName"]
    if request.passing_state("Cluster", name) in ("CREATING", "DELETING"):
        raise AwsError("InvalidRequestException", f"Cluster '{name}' is not in ACTIVE status")
    return eks.find(request, "Cluster", name)


@handles("eks", "DeleteCluster")
def delete_members_with_cluster(request):
    result = request.forward()
    for kind_name in ("AccessEntry", "Addon", ASSOCIATION):
        table = request.table(kind_name)
        for key in [
            key for key, it in table.items() if it["clusterName"] == request.params["name"]
        ]:
            del table[key]
    return result


def check_groups(entry):
    groups = entry.get("kubernetesGroups", [])
    if groups and entry["type"] != "STANDARD":
        raise eks.invalid("kubernetesGroups can be set only when the type is STANDARD")
    if any(group.startswith("system:") for group in groups):
        raise eks.invalid("The kubernetes group name is invalid, it cannot start with system:")


@handles("eks", "CreateAccessEntry")
def create_access_entry(request):
    if usable_cluster(request)["accessConfig"]["authenticationMode"] == "CONFIG_MAP":
        raise AwsError(
            "InvalidRequestException",
            "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP]",
        )
    principal, key = request.params["principalArn"], key_of(request, "principalArn")
    if f":{request.account}:role/" in principal and not eks.role_exists(request, principal):
        raise eks.invalid("The specified principalArn is invalid: invalid principal.")
    arn = request.arn(f"access-entry/{request.params['clusterName']}/{uuid.uuid4()}")
    entry = {"accessEntryArn": arn, "type": "STANDARD", "username": principal, "policies": {}}
    entry |= request.conform("AccessEntry", request.params)
    check_groups(entry)
    return shown_entry(request, eks.add(request, "AccessEntry", key, arn, entry))


def access_entry(request):
    return eks.find(request, "AccessEntry", key_of(request, "principalArn"))


@handles("eks", "DescribeAccessEntry")
def describe_access_entry(request):
    request.poll("AccessEntry", key_of(request, "principalArn"))
    return shown_entry(request, access_entry(request))


@handles("eks", "ListAccessEntries")
def list_access_entries(request):
    return {"accessEntries": [it["principalArn"] for it in members_of(request, "AccessEntry")]}


@handles("eks", "UpdateAccessEntry")
def update_access_entry(request):
    """What the request leaves out goes back to its default."""
    entry = access_entry(request)
    after = {"kubernetesGroups": [], "username": entry["principalArn"]}
    after |= request.conform("AccessEntry", request.params)
    check_groups(entry | after)
    entry |= after
    return shown_entry(request, entry)


@handles("eks", "DeleteAccessEntry")
def delete_access_entry(request):
    eks.remove(request, "AccessEntry", key_of(request, "principalArn"), "accessEntryArn")
    return {}


@handles("eks", "AssociateAccessPolicy")
def associate_policy(request):
    entry, scope = access_entry(request), {"namespaces": []} | request.params["accessScope"]
    if entry["type"] != "STANDARD":
        raise eks.invalid("Only a STANDARD access entry can have access policies")
    if (scope.get("type") == "namespace") != bool(scope["namespaces"]):
        raise eks.invalid("A namespace scope, and only that, lists namespaces")
    policy = {"policyArn": request.params["policyArn"], "accessScope": scope}
    entry["policies"][policy["policyArn"]] = policy
    return {"associatedAccessPolicy": policy}


@handles("eks", "DisassociateAccessPolicy")
def disassociate_policy(request):
    if not access_entry(request)["policies"].pop(request.params["policyArn"], None):
        raise AwsError(eks.ABSENT, "The policy is not associated", 404)
    return {}


@handles("eks", "ListAssociatedAccessPolicies")
def list_policies(request):
    return {"associatedAccessPolicies": list(access_entry(request)["policies"].values())}


def check_association(request, association):
    if not eks.role_exists(request, association["roleArn"]):
        raise eks.invalid("Role provided in the request does not exist.")
    if association.get("policy") and not association["disableSessionTags"]:
        raise eks.invalid("When a policy is given, disableSessionTags must be true")


def add_association(request, fields):
    cluster, names = fields["clusterName"], ("namespace", "serviceAccount")
    if any(all(it[n] == fields[n] for n in names) for it in members_of(request, ASSOCIATION)):
        raise eks.in_use("Association already exists")
    identifier = f"a-{uuid.uuid4().hex[:17]}"
    arn = request.arn(f"podidentityassociation/{cluster}/{identifier}")
    association = {"associationId": identifier, "associationArn": arn, "disableSessionTags": False}
    association |= fields
    check_association(request, association)
    return eks.add(request, ASSOCIATION, f"{cluster}/{identifier}", arn, association)


@handles("eks", "CreatePodIdentityAssociation")
def create_association(request):
    usable_cluster(request)
    return shown_association(
        request, add_association(request, request.conform(ASSOCIATION, request.params))
    )


@handles("eks", "DescribePodIdentityAssociation")
def describe_association(request):
    request.poll(ASSOCIATION, key_of(request, "associationId"))
    return shown_association(
        request, eks.find(request, ASSOCIATION, key_of(request, "associationId"))
    )


@handles("eks", "ListPodIdentityAssociations")
def list_associations(request):
    wanted = {
        it: request.params[it] for it in request.params.keys() & {"namespace", "serviceAccount"}
    }
    listed = [it for it in members_of(request, ASSOCIATION) if it | wanted == it]
    return {"associations": [request.conform(f"{ASSOCIATION}Summary", it) for it in listed]}


@handles("eks", "UpdatePodIdentityAssociation")
def update_association(request):
    association = eks.find(request, ASSOCIATION, key_of(request, "associationId"))
    change = request.conform(ASSOCIATION, request.params)
    check_association(request, association | change)
    association |= change
    for name in [name for name, value in change.items() if value == ""]:
        del association[name]
    return shown_association(request, association)


@handles("eks", "DeletePodIdentityAssociation")
def delete_association(request):
    key = key_of(request, "associationId")
    return shown_association(request, eks.remove(request, ASSOCIATION, key, "associationArn"))


def own_associations(request, addon, wanted):
    """An add-on shows only the ARNs of the associations that it made."""
    table, owner = request.table(ASSOCIATION), addon["addonArn"]
    for key in [key for key, it in table.items() if it.get("ownerArn") == owner]:
        del table[key]
    shared = {"clusterName": addon["clusterName"], "namespace": "kube-system", "ownerArn": owner}
    made = [add_association(request, shared | it) for it in wanted]
    addon["podIdentityAssociations"] = [it["associationArn"] for it in made]


def configure_addon(request, addon):
    params = dict(request.params)
    if "podIdentityAssociations" in params:
        own_associations(request, addon, params.pop("podIdentityAssociations"))
    addon.pop("serviceAccountRoleArn", None)
    addon |= request.conform("Addon", params)
    if addon.get("configurationValues", "").startswith("{"):
        values = json.loads(addon["configurationValues"])
        addon["configurationValues"] = json.dumps(values, separators=(",", ":"))


@handles("eks", "CreateAddon")
def create_addon(request):
    usable_cluster(request)
    key = key_of(request, "addonName")
    if key in request.table("Addon"):
        raise eks.in_use("Addon already exists.")
    arn = request.arn(f"addon/{key}/{uuid.uuid4()}")
    addon = {"addonArn": arn, "addonVersion": ADDON_VERSION, "owner": "aws", "publisher": "eks"}
    addon["clusterName"] = request.params["clusterName"]
    configure_addon(request, addon)
    return {"addon": eks.add(request, "Addon", key, arn, addon)}


@handles("eks", "DescribeAddon")
def describe_addon(request):
    addon = eks.read(request, "Addon", key_of(request, "addonName"))
    # ministryofjustice/analytical-platform pull request 9621: its health check calls EC2.
    has_role = addon.get("podIdentityAssociations") or addon.get("serviceAccountRoleArn")
    if addon["addonName"] == "aws-ebs-csi-driver" and addon["status"] == "ACTIVE" and not has_role:
        addon["status"] = "DEGRADED"
    return {"addon": addon}


@handles("eks", "ListAddons")
def list_addons(request):
    return {"addons": [it["addonName"] for it in members_of(request, "Addon")]}


@handles("eks", "UpdateAddon")
def update_addon(request):
    key = key_of(request, "addonName")
    addon = eks.find_active(request, "Addon", key)
    return eks.start_update(
        request, "Addon", key, "AddonUpdate", lambda: configure_addon(request, addon)
    )


@handles("eks", "DeleteAddon")
def delete_addon(request):
    key = key_of(request, "addonName")
    own_associations(request, eks.find(request, "Addon", key), [])
    return {"addon": eks.remove(request, "Addon", key, "addonArn")}
