"""Turns a request in any of the five protocols into an operation and boto3's parameters."""

import base64
import json
import re
from functools import cache
from urllib.parse import parse_qsl, unquote
from xml.etree import ElementTree

from botocore.utils import parse_timestamp

from cloud.wire import MalformedRequestError, service_model, wire_name

JSON_TYPES = {
    "structure": dict,
    "map": dict,
    "list": list,
    "string": str,
    "blob": str,
    "boolean": bool,
    "integer": int,
    "long": int,
    "float": (int, float),
    "double": (int, float),
    "timestamp": (int, float, str),
}


def decode(service, request):
    """Returns (operation name, parameters). Anything that the model lacks is an error."""
    model = service_model(service)
    protocol = model.metadata["protocol"]
    try:
        if protocol in ("query", "ec2"):
            return decode_form(model, request)
        if protocol == "json":
            return decode_json_call(model, request)
        return decode_rest(model, request)
    except (ValueError, ElementTree.ParseError) as error:
        raise MalformedRequestError(f"{request.method} {request.path}: {error}") from error


def find_operation(model, name):
    if name not in model.operation_names:
        raise ValueError(f"{model.service_name} has no operation {name!r}")
    return model.operation_model(name)


def members_of(shape):
    return shape.members if shape else {}


def from_text(shape, text):
    match shape.type_name:
        case "boolean" if text in ("true", "false"):
            return text == "true"
        case "integer" | "long":
            return int(text)
        case "float" | "double":
            return float(text)
        case "timestamp":
            return parse_timestamp(text)
        case "blob":
            return base64.b64decode(text, validate=True)
        case "string":
            return text
    raise ValueError(f"{text!r} is not a {shape.name}")


def decode_form(model, request):
    form = dict(request.query + parse_qsl(request.body.decode(), keep_blank_values=True))
    operation = find_operation(model, form.pop("Action", None))
    if form.pop("Version", None) != model.api_version:
        raise ValueError(f"Version must be {model.api_version}")
    tree = {}
    for key, value in form.items():
        if key.startswith("X-Amz-"):
            continue
        *parents, leaf = key.split(".")
        branch = tree
        for parent in parents:
            branch = branch.setdefault(parent, {})
        branch[leaf] = value
    is_ec2 = model.metadata["protocol"] == "ec2"
    return operation.name, structure_from_form(operation.input_shape, tree, is_ec2)


def form_name(name, shape, is_ec2):
    if not is_ec2:
        return wire_name(name, shape)
    spelling = shape.serialization.get("queryName") or wire_name(name, shape)
    return spelling[0].upper() + spelling[1:]


def structure_from_form(shape, tree, is_ec2):
    members = members_of(shape)
    names = {form_name(name, member, is_ec2): name for name, member in members.items()}
    if unknown := tree.keys() - names.keys():
        raise ValueError(f"unknown parameters {sorted(unknown)}")
    return {names[key]: from_form(members[names[key]], tree[key], is_ec2) for key in tree}


def numbered(tree):
    if sorted(tree) != sorted(str(index + 1) for index in range(len(tree))):
        raise ValueError(f"a list is numbered {sorted(tree)}")
    return [tree[str(index + 1)] for index in range(len(tree))]


def only_child(tree, name):
    if list(tree) != [name]:
        raise ValueError(f"expected {name!r}, not {list(tree)}")
    return tree[name]


def from_form(shape, tree, is_ec2):
    if tree == "" and shape.type_name == "list":
        return []
    if isinstance(tree, str):
        return from_text(shape, tree)
    is_flat = is_ec2 or shape.serialization.get("flattened")
    if shape.type_name == "list":
        items = tree if is_flat else only_child(tree, wire_name("member", shape.member))
        return [from_form(shape.member, item, is_ec2) for item in numbered(items)]
    if shape.type_name == "map":
        key, value = wire_name("key", shape.key), wire_name("value", shape.value)
        entries = numbered(tree if is_flat else only_child(tree, "entry"))
        return {entry[key]: from_form(shape.value, entry[value], is_ec2) for entry in entries}
    if shape.type_name != "structure":
        raise ValueError(f"{shape.name} has no members")
    return structure_from_form(shape, tree, is_ec2)


def decode_json_call(model, request):
    prefix, _, name = request.headers.get("X-Amz-Target", "").rpartition(".")
    if prefix != model.metadata["targetPrefix"]:
        raise ValueError(f"X-Amz-Target must begin {model.metadata['targetPrefix']}")
    operation = find_operation(model, name)
    return name, structure_from_json(members_of(operation.input_shape), json.loads(request.body))


def structure_from_json(members, document):
    names = {wire_name(name, member): name for name, member in members.items()}
    if unknown := document.keys() - names.keys():
        raise ValueError(f"unknown members {sorted(unknown)}")
    return {
        names[key]: from_json(members[names[key]], value)
        for key, value in document.items()
        if value is not None
    }


def from_json(shape, value):
    if shape.type_name == "structure" and shape.is_document_type:
        return value
    if not isinstance(value, JSON_TYPES[shape.type_name]):
        raise ValueError(f"{value!r} is not a {shape.name}")
    match shape.type_name:
        case "structure":
            return structure_from_json(shape.members, value)
        case "list":
            return [from_json(shape.member, item) for item in value]
        case "map":
            return {key: from_json(shape.value, item) for key, item in value.items()}
        case "blob" | "timestamp":
            return from_text(shape, value)
    return value


def local_name(qualified):
    return re.split("[}:]", qualified)[-1]


def structure_from_xml(members, element):
    names = {local_name(wire_name(name, member)): name for name, member in members.items()}
    result = {names[local_name(key)]: value for key, value in element.attrib.items()}
    for child in element:
        name = names.get(local_name(child.tag))
        if name is None:
            raise ValueError(f"unknown element {local_name(child.tag)}")
        if members[name].serialization.get("flattened"):
            result.setdefault(name, []).append(from_xml(members[name].member, child))
        else:
            result[name] = from_xml(members[name], child)
    return result


def from_xml(shape, element):
    if shape.type_name == "structure":
        return structure_from_xml(shape.members, element)
    if shape.type_name != "list":
        return from_text(shape, element.text or "")
    expected = wire_name("member", shape.member)
    if any(local_name(child.tag) != expected for child in element):
        raise ValueError(f"the items of {local_name(element.tag)} must be {expected}")
    return [from_xml(shape.member, child) for child in element]


class Route:
    """How one operation of a REST service is recognised."""

    def __init__(self, operation):
        self.operation = operation
        path, _, query = operation.http["requestUri"].partition("?")
        pattern = re.sub(r"\{(\w+)\+\}", r"(?P<\1>.+)", path.rstrip("/"))
        self.pattern = re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", pattern) + "/?")
        self.fixed_query = parse_qsl(query, keep_blank_values=True)
        shape = operation.input_shape
        required = (
            [shape.members[name].serialization for name in shape.required_members] if shape else []
        )
        self.query_names = {it["name"] for it in required if it.get("location") == "querystring"}
        self.header_names = {it["name"] for it in required if it.get("location") == "header"}
        self.specificity = (
            len(self.fixed_query) + len(self.query_names) + len(self.header_names),
            -path.count("{"),
            not operation.deprecated,
        )

    def matches(self, request):
        return (
            self.operation.http["method"] == request.method
            and all(pair in request.query for pair in self.fixed_query)
            and self.query_names <= dict(request.query).keys()
            and all(name in request.headers for name in self.header_names)
            and self.pattern.fullmatch(request.path)
        )


@cache
def routes_of(model):
    routes = [Route(model.operation_model(name)) for name in model.operation_names]
    return sorted(routes, key=lambda route: route.specificity, reverse=True)


def decode_rest(model, request):
    route = next((route for route in routes_of(model) if route.matches(request)), None)
    if route is None:
        raise ValueError(f"{model.service_name} has no such operation")
    labels = route.pattern.fullmatch(request.path).groupdict()
    parameters = rest_body(route.operation, request.body)
    for name, member in members_of(route.operation.input_shape).items():
        value = rest_member(member, labels, request)
        if value is not None:
            parameters[name] = value
    return route.operation.name, parameters


def rest_member(shape, labels, request):
    name = shape.serialization.get("name")
    match shape.serialization.get("location"):
        case "uri":
            texts = [unquote(labels[name])]
        case "querystring":
            texts = [value for key, value in request.query if key == name]
        case "header" if name in request.headers:
            texts = [request.headers[name]]
        case _:
            texts = []
    if not texts:
        return None
    if shape.type_name == "list":
        return [from_text(shape.member, text) for text in texts]
    return from_text(shape, texts[0])


def rest_body(operation, body):
    if not body:
        return {}
    shape = operation.input_shape
    is_xml = operation.metadata["protocol"] == "rest-xml"
    payload = shape.serialization.get("payload") if shape else None
    if payload and shape.members[payload].type_name == "blob":
        return {payload: body}
    if payload and shape.members[payload].type_name == "string":
        return {payload: body.decode()}
    members = members_of(shape.members[payload] if payload else shape)
    members = {name: it for name, it in members.items() if "location" not in it.serialization}
    if is_xml:
        document = structure_from_xml(members, ElementTree.fromstring(body))
    else:
        document = structure_from_json(members, json.loads(body))
    return {payload: document} if payload else document
