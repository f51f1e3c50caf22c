"""Who signed a request, and whether the signature is right. moto's own check rejects good ones."""

import hashlib
import hmac
import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

from cloud.wire import MalformedRequestError

SERVICE_BY_SIGNING_NAME = {
    "cloudcontrolapi": "cloudcontrol",
    "elasticloadbalancing": "elbv2",
    "tagging": "resourcegroupstaggingapi",
}


@dataclass(frozen=True)
class Signer:
    access_key: str
    region: str
    service: str


def signer_of(request):
    text = request.headers.get("Authorization") or unquote(request.query_string)
    found = re.search(r"Credential=([^/]+)/\d+/([^/]+)/([^/]+)/aws4_request", text)
    if not found:
        return Signer("", "us-east-1", "sts")  # the only service here with unsigned operations
    access_key, region, name = found.groups()
    return Signer(access_key, region, SERVICE_BY_SIGNING_NAME.get(name, name))


def is_presigned_put(request):
    return request.method == "PUT" and "X-Amz-Signature" in request.query_string


def canonical_request(request, service, signed_headers):
    body_digest = hashlib.sha256(request.body).hexdigest()
    declared_digest = request.headers.get("X-Amz-Content-SHA256", body_digest)
    declared_digest = "UNSIGNED-PAYLOAD" if is_presigned_put(request) else declared_digest
    signed = [it for it in request.query if it[0] != "X-Amz-Signature"]
    query = sorted((quote(name, safe=""), quote(value, safe="")) for name, value in signed)
    headers = {name: request.headers.get(name, "") for name in signed_headers.split(";")}
    return "\n".join(
        [
            request.method,
            request.path if service == "s3" else quote(request.path),
            "&".join(f"{name}={value}" for name, value in query),
            "".join(f"{name}:{' '.join(value.split())}\n" for name, value in headers.items()),
            signed_headers,
            declared_digest if declared_digest == "UNSIGNED-PAYLOAD" else body_digest,
        ]
    )


def check_signature(request, service, secret_key):
    fields = {name.removeprefix("X-Amz-"): value for name, value in request.query}
    fields |= re.findall(r"(\w+)=([^, ]+)", request.headers.get("Authorization", ""))
    scope = fields["Credential"].partition("/")[2]
    canonical = canonical_request(request, service, fields["SignedHeaders"])
    digest = hashlib.sha256(canonical.encode()).hexdigest()
    text = "\n".join(
        ["AWS4-HMAC-SHA256", request.headers.get("X-Amz-Date") or fields["Date"], scope, digest]
    )
    key = f"AWS4{secret_key}".encode()
    for part in [*scope.split("/"), text]:
        key = hmac.digest(key, part.encode(), "sha256")
    if key.hex() != fields["Signature"]:
        raise MalformedRequestError(f"the signature does not match:\n{canonical}")
