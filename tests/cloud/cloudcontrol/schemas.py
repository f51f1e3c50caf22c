"""CloudFormation's resource schemas, as cfn-lint ships them. The product's own copy is not used."""

import json
import sys
from copy import deepcopy
from functools import cache
from pathlib import Path

FOLDER = Path(sys.prefix, "cfn-lint/cfnlint/data/schemas")
JSON_TYPES = {
    "array": list,
    "boolean": bool,
    "integer": int,
    "null": type(None),
    "number": int | float,
    "object": dict,
    "string": str,
}


@cache
def index():
    return json.loads((FOLDER / "providers/us-east-1.json").read_bytes())


@cache
def published(name):
    digest = index().get(name)
    return (
        Schema(json.loads((FOLDER / f"resources/{digest}.json").read_bytes())) if digest else None
    )


def provisionable():
    return sorted(it for it in index() if it.startswith("AWS::") and published(it).is_provisionable)


def as_list(value):
    return value if isinstance(value, list) else [value]


def values_at(value, path):
    """`path` is a tuple of names, in which "*" stands for every element."""
    if not path:
        return [value]
    if isinstance(value, list):
        rest = path[1:] if path[0] == "*" else path
        return [found for item in value for found in values_at(item, rest)]
    return (
        values_at(value[path[0]], path[1:]) if isinstance(value, dict) and path[0] in value else []
    )


def without(value, paths):
    copy = deepcopy(value)
    for path in paths:
        for parent in values_at(copy, path[:-1]):
            for holder in as_list(parent):
                if isinstance(holder, dict):
                    holder.pop(path[-1], None)
    return copy


class Schema:
    def __init__(self, source):
        self.source = source
        self.name = source["typeName"]
        self.properties = source["properties"]
        self.handlers = source.get("handlers", {})
        self.is_provisionable = {"create", "read", "delete"} <= self.handlers.keys()
        self.identifier = self._paths("primaryIdentifier")
        self.read_only = self._paths("readOnlyProperties")
        self.write_only = self._paths("writeOnlyProperties")
        self.create_only = self._paths("createOnlyProperties")
        self.list_schema = self.handlers.get("list", {}).get("handlerSchema", {})

    def _paths(self, keyword):
        return [
            tuple(it.removeprefix("/properties/").split("/")) for it in self.source.get(keyword, ())
        ]

    def resolve(self, node):
        while "$ref" in node:
            _, section, name = node["$ref"].split("/", 2)
            node = self.source.get(section, {}).get(name, {})
        return node

    def node_at(self, path):
        node = self.source
        for name in path:
            node = self.resolve(node.get("properties", {}).get(name, {}))
        return node

    def is_read_only(self, pointer):
        return tuple(pointer.split("/")[1:]) in self.read_only

    def problems(self, value, node=None, where="#"):
        """Checks names, types, enums and what is required; not patterns, bounds or alternatives."""
        node = self.resolve(self.source if node is None else node)
        types = tuple(JSON_TYPES[it] for it in as_list(node.get("type", list(JSON_TYPES))))
        if self.is_read_only(where):
            return
        if not isinstance(value, types) or value not in node.get("enum", [value]):
            yield f"{where}: {value!r} is not valid"
        elif isinstance(value, list):
            for number, item in enumerate(value):
                yield from self.problems(item, node.get("items", {}), f"{where}/{number}")
        elif isinstance(value, dict) and "properties" in node:
            yield from self._problems_in_object(value, node, where)

    def _problems_in_object(self, value, node, where):
        for name in node.get("required", ()):
            if name not in value and not self.is_read_only(f"{where}/{name}"):
                yield f"{where}: required key [{name}] not found"
        for name, item in value.items():
            if name in node["properties"]:
                yield from self.problems(item, node["properties"][name], f"{where}/{name}")
            elif node.get("additionalProperties") is False and "patternProperties" not in node:
                yield f"{where}: extraneous key [{name}] is not permitted"
