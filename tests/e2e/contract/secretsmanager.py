from contract import Case, Edit
from contract.kms import KEY, KEY_ARN

VALUES = {
    "apiVersion": "v1",
    "kind": "Secret",
    "metadata": {"name": "values", "annotations": {"config.kubernetes.io/local-config": "true"}},
    "stringData": {"old": "hunter2", "new": "correct horse"},
}


def read(cloud, secret):
    client = cloud.client("secretsmanager")
    return client.describe_secret(SecretId=secret.id) | client.get_secret_value(SecretId=secret.id)


CASES = [
    Case(
        "secretsmanager/Secret",
        read,
        needs=[KEY],
        documents=[VALUES],
        create=Edit(
            {"name": "app/token", "secretString": {"name": "values", "key": "old"}},
            {"SecretString": "hunter2"},
        ),
        updates=[
            Edit({"secretString.key": "new"}, {"SecretString": "correct horse"}),
            Edit(
                {
                    "description": "a token",
                    "kmsKeyID": KEY_ARN,
                    "replicaRegions": [{"region": "eu-west-1"}],
                },
                {
                    "Description": "a token",
                    "KmsKeyId": KEY_ARN,
                    "ReplicationStatus[].Region": ["eu-west-1"],
                },
            ),
        ],
        drift=lambda cloud, secret: cloud.client("secretsmanager").update_secret(
            SecretId=secret.id, Description="other"
        ),
        fixed=Edit({"name": "app/next"}, {"Name": "app/next"}),
    )
]
