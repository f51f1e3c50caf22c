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
