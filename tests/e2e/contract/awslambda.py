import base64
import hashlib
import io
import zipfile
from contextlib import suppress

from contract import ROLE_ARN, SUBNET_IDS, Case, Edit, group, network, role, tag_map

LAYERS = [f"arn:aws:lambda:us-west-2:123456789012:layer:{name}:1" for name in ("z", "a")]


def archive(source):
    """The zip file and its SHA-256, both in base64."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as files:
        files.writestr(zipfile.ZipInfo("main.py"), source)
    digest = hashlib.sha256(packed.getvalue()).digest()
    return base64.b64encode(packed.getvalue()).decode(), base64.b64encode(digest).decode()


OLD_CODE, OLD_DIGEST = archive("def run(event, context): return 1")
NEW_CODE, NEW_DIGEST = archive("def run(event, context): return 2")


def read(cloud, it):
    client = cloud.client("lambda")
    function = client.get_function(FunctionName=it.id)
    with suppress(client.exceptions.ResourceNotFoundException):
        function |= client.get_function_event_invoke_config(FunctionName=it.id)
    return function | function["Configuration"]


CASES = [
    Case(
        "lambda/Function",
        read,
        needs=[*network(), group("egress"), role("lambda")],
        tags=tag_map,
        create=Edit(
            {
                "name": "worker",
                "role": ROLE_ARN,
                "runtime": "python3.13",
                "handler": "main.run",
                "code.zipFile": OLD_CODE,
                "timeout": 30,
                "environment.variables": {"MODE": "old", "BRIEF": "yes"},
                "reservedConcurrentExecutions": 0,
                "functionEventInvokeConfig.maximumRetryAttempts": 1,
            },
            {
                "CodeSha256": OLD_DIGEST,
                "Concurrency.ReservedConcurrentExecutions": 0,
                "MaximumRetryAttempts": 1,
            },
        ),
        updates=[
            Edit(
                {
                    "code": {"zipFile": NEW_CODE, "sha256": NEW_DIGEST},
                    "timeout": None,
                    "memorySize": 256,
                    "layers": LAYERS,
                    "environment.variables": {"MODE": "new"},
                    "vpcConfig": {
                        "subnetIDs": SUBNET_IDS,
                        "securityGroupRefs": [{"from": {"name": "egress"}}],
                    },
                },
                {
                    "CodeSha256": NEW_DIGEST,
                    "Timeout": 3,
                    "MemorySize": 256,
                    "Layers[0].Arn": LAYERS[0],
                    "Environment.Variables": {"MODE": "new"},
                    "VpcConfig.SubnetIds[0] != `null`": True,
                },
            ),
            Edit(
                {
                    "environment": None,
                    "vpcConfig": None,
                    "reservedConcurrentExecutions": None,
                    "functionEventInvokeConfig": None,
                },
                {
                    "Environment.Variables": None,
                    "VpcConfig.SubnetIds[0] != `null`": False,
                    "Concurrency.ReservedConcurrentExecutions": None,
                    "MaximumRetryAttempts": None,
                },
            ),
        ],
        drift=lambda cloud, it: cloud.client("lambda").update_function_code(
            FunctionName=it.id, ZipFile=base64.b64decode(OLD_CODE)
        ),
        fixed=Edit({"name": "renamed"}, {"FunctionName": "renamed"}),
    )
]
