"""A custom resource's side of CloudFormation's protocol."""

import json
from urllib.request import ProxyHandler, Request, build_opener

ECHOED = ("StackId", "RequestId", "LogicalResourceId")


def reply(event, **members):
    default_id = event.get("PhysicalResourceId", f"physical-{event['LogicalResourceId']}")
    body = {name: event[name] for name in ECHOED} | {"PhysicalResourceId": default_id} | members
    request = Request(
        event["ResponseURL"], json.dumps(body).encode(), {"Content-Type": ""}, method="PUT"
    )
    build_opener(ProxyHandler({})).open(request).close()


def reply_success(event, **data):
    reply(event, Status="SUCCESS", Data=data)
