"""moto itself, called in this process."""

import io
import json
from functools import cache
from urllib.parse import unquote, urlencode

import moto.core.responses
import moto.kms.models
from botocore.awsrequest import HeadersDict
from botocore.parsers import create_parser
from botocore.serialize import create_serializer
from moto.core.base_backend import BackendDict
from moto.core.model_instances import reset_model_data
from moto.iam.aws_managed_policies import aws_managed_policies_data
from moto.iam.models import AWSManagedPolicy, iam_backends
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app

from cloud.wire import AwsError, HttpReply, HttpRequest

_APPLICATION = DomainDispatcherApplication(create_backend_app)

# moto works these out again for every request or key, which takes a third of its time.
_APPLICATION.get_backend_for_host = cache(_APPLICATION.get_backend_for_host)
moto.core.responses.method_names_from_class = cache(moto.core.responses.method_names_from_class)
moto.kms.models.generate_private_key = cache(moto.kms.models.generate_private_key)


def reset():
    # BackendDict.reset() would build every backend again just before dropping it.
    for backends in BackendDict._instances:
        if backends.service_name == "s3":  # it keeps bucket names and open files elsewhere too
            for account in backends.values():
                account.reset()
        backends.clear()
    BackendDict._instances.clear()
    reset_model_data()


@cache
def _managed_policies():
    return json.loads(aws_managed_policies_data)


def load_managed_policy(arn, account):
    """Gives the account one of AWS's own policies. Loading them all would cost a second."""
    name = arn.rpartition("/")[2]
    iam = iam_backends[account]["global"]
    if ":iam::aws:policy/" in arn and name in _managed_policies():
        policy = AWSManagedPolicy.from_data(name, account, "aws", _managed_policies()[name])
        iam.managed_policies.setdefault(policy.arn, policy)


def send(request, account):
    environment = {
        "REQUEST_METHOD": request.method,
        "PATH_INFO": unquote(request.path, "latin-1"),
        "RAW_URI": f"{request.path}?{request.query_string}".rstrip("?"),
        "QUERY_STRING": request.query_string,
        "SERVER_NAME": "127.0.0.1",
        "SERVER_PORT": "80",
        "SERVER_PROTOCOL": "HTTP/1.1",
        "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        "CONTENT_LENGTH": str(len(request.body)),
        "HTTP_X_MOTO_ACCOUNT_ID": account,
        "wsgi.input": io.BytesIO(request.body),
        "wsgi.errors": io.StringIO(),
        "wsgi.url_scheme": "http",
    }
    for name, value in request.headers.items():
        environment["HTTP_" + name.upper().replace("-", "_")] = value
    reply = HttpReply(0, {}, b"")

    def start_response(status, headers):
        reply.status, reply.headers = int(status.split()[0]), dict(headers)

    reply.body = b"".join(_APPLICATION(environment, start_response))
    return reply


@cache
def _serializer(protocol):
    return create_serializer(protocol, include_validation=False)


def to_request(operation, parameters, region, host):
    parts = _serializer(operation.metadata["protocol"]).serialize_to_request(parameters, operation)
    path, _, fixed_query = parts["url_path"].partition("?")
    query = "&".join(filter(None, [fixed_query, urlencode(parts["query_string"], doseq=True)]))
    body = urlencode(parts["body"]) if isinstance(parts["body"], dict) else parts["body"]
    scope = f"internal/20260101/{region}/{operation.service_model.signing_name}/aws4_request"
    headers = HeadersDict(parts["headers"])
    headers["Host"] = host
    headers["Authorization"] = f"AWS4-HMAC-SHA256 Credential={scope}, Signature=0"
    body = body.encode() if isinstance(body, str) else body
    headers["Content-Length"] = str(len(body))
    return HttpRequest(parts["method"], path, query, headers, body)


def _parse(operation, reply):
    response = {
        "status_code": reply.status,
        "headers": HeadersDict(reply.headers),
        "body": reply.body,
    }
    return create_parser(operation.metadata["protocol"]).parse(response, operation.output_shape)


def to_error(operation, reply):
    error = _parse(operation, reply).get("Error", {})
    code = error.get("QueryErrorCode") or error.get("Code") or str(reply.status)
    return AwsError(code, error.get("Message") or "", reply.status)


def to_result(operation, reply):
    """The result as boto3 would return it; an error reply is raised."""
    if reply.status >= 300:
        raise to_error(operation, reply)
    result = _parse(operation, reply)
    result.pop("ResponseMetadata", None)
    return result
