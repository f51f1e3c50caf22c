"""HTTP messages, AWS errors and botocore's service models."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from urllib.parse import parse_qsl

import botocore.session
from botocore.awsrequest import HeadersDict

# Clients rewrite the models that they load, so these come from a session that makes no client.
_MODELS = botocore.session.Session()


@cache
def service_model(service):
    return _MODELS.get_service_model(service)


def operation_model(service, operation):
    return service_model(service).operation_model(operation)


def wire_name(name, shape):
    return shape.serialization.get("name", name)


def conform(shape, value):
    """Drops what the shape has no place for; None if nothing fits."""
    if shape.type_name == "structure" and isinstance(value, dict):
        known = {name: item for name, item in value.items() if name in shape.members}
        fitted = {name: conform(shape.members[name], item) for name, item in known.items()}
        return {name: item for name, item in fitted.items() if item is not None}
    if shape.type_name == "list" and isinstance(value, list):
        items = [conform(shape.member, item) for item in value]
        return None if None in items else items
    if shape.type_name == "map":
        return dict(value)
    is_scalar = shape.type_name not in ("structure", "list") and not isinstance(value, dict | list)
    return value if is_scalar else None


@dataclass
class HttpRequest:
    method: str
    path: str  # still percent-encoded
    query_string: str = ""
    headers: HeadersDict = field(default_factory=HeadersDict)
    body: bytes = b""

    @cached_property
    def query(self):
        return parse_qsl(self.query_string, keep_blank_values=True)


@dataclass
class HttpReply:
    status: int
    headers: dict
    body: bytes


class AwsError(Exception):
    """Raised anywhere in the stand-in, it becomes the service's error reply."""

    def __init__(self, code, message="", status=400):
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message or code
        self.status = status


class MalformedRequestError(AwsError):
    """A request that no SDK would send. Unlike a bad value, it is always the client's fault."""

    def __init__(self, message):
        super().__init__("MalformedRequest", message)
