"""Secrets."""

from cloud.registry import handles, kind
from cloud.wire import AwsError


@kind(
    "secretsmanager",
    "Secret",
    create="CreateSecret",
    created_id="params.Name",
    absent="ResourceNotFoundException",
)
def secrets(client):
    return [it["Name"] for it in client.list_secrets()["SecretList"] if "DeletedDate" not in it]


@handles("secretsmanager", "CreateSecret")
def keep_name_during_recovery_window(request):
    listed = request.moto("ListSecrets", IncludePlannedDeletion=True)["SecretList"]
    if any(it["Name"] == request.params["Name"] and "DeletedDate" in it for it in listed):
        raise AwsError(
            "InvalidRequestException",
            "You can't create this secret because a secret with this name is already scheduled "
            "for deletion.",
        )
    return request.forward()


@handles("secretsmanager", "DeleteSecret")
def refuse_while_replicated(request):
    if request.moto("DescribeSecret", SecretId=request.params["SecretId"]).get("ReplicationStatus"):
        raise AwsError("InvalidParameterException", "You can't delete a secret that has replicas.")
    return request.forward()


@handles("secretsmanager", "ReplicateSecretToRegions")
def keep_one_replica_in_a_region(request):
    """A replica has the secret's name, which is unique in a region. The error's code is a guess."""
    secret = request.moto("DescribeSecret", SecretId=request.params["SecretId"])
    regions = {it["Region"] for it in secret.get("ReplicationStatus", [])}
    if any(it["Region"] in regions for it in request.params["AddReplicaRegions"]):
        raise AwsError("InvalidParameterException", "The secret has a replica in that region.")
    return request.forward()


@handles("secretsmanager", "UpdateSecret")
def take_an_empty_description(request):
    result = request.forward()
    if "Description" in request.params:
        request.table("descriptions")[result["ARN"]] = request.params["Description"]
    return result


@handles("secretsmanager", "DescribeSecret")
def show_latest_description(request):
    result = request.forward()
    if request.table("descriptions").get(result["ARN"]) == "":
        result.pop("Description", None)
    return result
