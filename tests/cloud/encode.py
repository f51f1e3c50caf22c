"""Turns a result, as boto3 would return it, or an error into a reply in the service's protocol."""

import base64
import json
from xml.sax.saxutils import escape

from cloud.wire import HttpReply, wire_name

REQUEST_ID = "00000000-0000-4000-8000-000000000000"
XML_HEADERS = {"Content-Type": "text/xml"}
SQS_LEGACY_CODES = {
    "QueueDoesNotExist": "AWS.SimpleQueueService.NonExistentQueue",
    "QueueDeletedRecently": "AWS.SimpleQueueService.QueueDeletedRecently",
    "QueueNameExists": "QueueAlreadyExists",
}


def to_text(shape, value):
    match shape.type_name:
        case "boolean":
            return "true" if value else "false"
        case "timestamp":
            return value.strftime("%Y-%m-%dT%H:%M:%S.000Z")
        case "blob":
            return base64.b64encode(value).decode()
    return str(value)


def body_members(shape, value):
    """Yields (wire name, shape, value) in the model's order."""
    if unknown := value.keys() - shape.members.keys():
        raise KeyError(f"{shape.name} has no {sorted(unknown)}")
    for name, member in shape.members.items():
        if value.get(name) is not None and "location" not in member.serialization:
            yield wire_name(name, member), member, value[name]


def to_json(shape, value):
    match shape.type_name:
        case "structure" if not shape.is_document_type:
            members = body_members(shape, value)
            return {name: to_json(member, item) for name, member, item in members}
        case "list":
            return [to_json(shape.member, item) for item in value]
        case "map":
            return {key: to_json(shape.value, item) for key, item in value.items()}
        case "timestamp":
            return value.timestamp()
        case "blob":
            return to_text(shape, value)
    return value


def tag(name, content):
    return f"<{name}>{content}</{name}>"


def xml_element(name, shape, value):
    if shape.type_name == "list" and shape.serialization.get("flattened"):
        return "".join(xml_element(name, shape.member, item) for item in value)
    return tag(name, xml_content(shape, value))


def xml_content(shape, value):
    match shape.type_name:
        case "structure":
            return "".join(xml_element(*member) for member in body_members(shape, value))
        case "list":
            name = wire_name("member", shape.member)
            return "".join(xml_element(name, shape.member, item) for item in value)
        case "map":
            key_name, value_name = wire_name("key", shape.key), wire_name("value", shape.value)
            return "".join(
                tag(
                    "entry", tag(key_name, escape(key)) + xml_element(value_name, shape.value, item)
                )
                for key, item in value.items()
            )
    return escape(to_text(shape, value))


def json_headers(operation):
    version = operation.metadata.get("jsonVersion")
    is_rest = operation.metadata["protocol"] == "rest-json"
    return {"Content-Type": "application/json" if is_rest else f"application/x-amz-json-{version}"}


def encode_result(operation, result):
    shape = operation.output_shape
    match operation.metadata["protocol"]:
        case "json":
            body = json.dumps(to_json(shape, result) if shape else {})
            return HttpReply(200, json_headers(operation), body.encode())
        case "ec2":
            content = tag("requestId", REQUEST_ID) + (xml_content(shape, result) if shape else "")
        case "query":
            content = xml_element(f"{operation.name}Result", shape, result) if shape else ""
            content += tag("ResponseMetadata", tag("RequestId", REQUEST_ID))
        case _:
            return encode_rest_result(operation, result)
    return HttpReply(200, XML_HEADERS, tag(f"{operation.name}Response", content).encode())


def encode_rest_result(operation, result):
    status = operation.http.get("responseCode", 200)
    shape = operation.output_shape
    if shape is None or status == 204:
        return HttpReply(status, {}, b"")
    headers = {
        member.serialization["name"]: to_text(member, result[name])
        for name, member in shape.members.items()
        if name in result and member.serialization.get("location") == "header"
    }
    root = shape.name
    if payload := shape.serialization.get("payload"):
        shape, result = shape.members[payload], result.get(payload, {})
        root = wire_name(shape.name, shape)
    if shape.type_name in ("string", "blob"):
        body = result or b""
    elif operation.metadata["protocol"] == "rest-json":
        headers |= json_headers(operation)
        body = json.dumps(to_json(shape, result))
    else:
        headers |= XML_HEADERS
        body = xml_element(root, shape, result)
    return HttpReply(status, headers, body.encode() if isinstance(body, str) else body)


def encode_error(model, error):
    protocol = model.metadata["protocol"]
    if protocol in ("json", "rest-json"):
        headers = json_headers(model) | {"x-amzn-ErrorType": error.code}
        if model.service_name == "sqs" and error.code in SQS_LEGACY_CODES:
            headers["x-amzn-query-error"] = f"{SQS_LEGACY_CODES[error.code]};Sender"
        body = json.dumps({"__type": error.code, "message": error.message})
        return HttpReply(error.status, headers, body.encode())
    detail = tag("Error", tag("Code", error.code) + tag("Message", escape(error.message)))
    if protocol == "ec2":
        detail = tag("Response", tag("Errors", detail) + tag("RequestID", REQUEST_ID))
    elif model.service_name != "s3":
        detail = tag("ErrorResponse", detail + tag("RequestId", REQUEST_ID))
    return HttpReply(error.status, XML_HEADERS, detail.encode())
