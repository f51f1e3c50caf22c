"""Writes src/aws/cloudcontrol/schemas.bundle from the resource schemas that cfn-lint ships.

The bundle has a line "SERVICE/KIND TYPE OFFSET SIZE LENGTH" for each type, an empty line, and then
each schema as compressed JSON. A type that cannot be provisioned has no schema, and a size of 0.
"""

import argparse
import json
import re
import sys
import zlib
from pathlib import Path
from typing import Any

BUNDLE = Path(__file__).resolve().parent.parent / "src/aws/cloudcontrol/schemas.bundle"
TYPE_KEYWORDS = {
    "conditionalCreateOnlyProperties",
    "createOnlyProperties",
    "primaryIdentifier",
    "readOnlyProperties",
    "replacementStrategy",
    "required",
    "typeName",
    "writeOnlyProperties",
}
VALUE_KEYWORDS = {"$ref", "type", "enum", "required"}
LONGEST_MARK = "stackctl.dev/generation"
MARK_COUNT = 6
UNICODE_CLASSES = {"L": "a-zA-Z", "N": "0-9", "Z": " ", "P": "-./:_", "S": "+=", "M": "", "C": ""}

Json = dict[str, Any]


def slim(node: Any, *, is_name: bool = False) -> Any:
    """Without the prose, and the bounds that AWS checks anyway. A name keeps its own, so that a
    generated one can fit them."""
    if not isinstance(node, dict):
        return node
    keywords = VALUE_KEYWORDS | ({"pattern", "maxLength"} if is_name else set())
    kept = {key: it for key, it in node.items() if key in keywords}
    for key in ("properties", "patternProperties"):
        if key in node:
            kept[key] = {name: slim(it) for name, it in node[key].items()}
    for key in ("items", "additionalProperties"):
        if key in node:
            kept[key] = slim(node[key])
    for key in ("oneOf", "anyOf", "allOf"):
        if key in node:
            kept[key] = [slim(it) for it in node[key]]
    return kept


def resolve(schema: Json, node: Json) -> Json:
    while "$ref" in node:
        _, section, name = node["$ref"].split("/", 2)
        node = schema.get(section, {}).get(name, {})
    return node


def may_match(pattern: str, text: str) -> bool:
    plain = re.sub(r"\\p\{(\w)\w*\}", lambda it: UNICODE_CLASSES.get(it[1], ""), pattern)
    try:
        return "\\p" in plain.lower() or re.search(plain, text) is not None
    except re.error:
        return True


def takes_marks(schema: Json) -> bool:
    """Whether the limits on its tags, which the bundle leaves out, allow the marks."""
    name = schema["tagging"].get("tagProperty", "/properties/Tags").removeprefix("/properties/")
    tags = resolve(schema, schema["properties"].get(name, {}))
    key = resolve(
        schema, resolve(schema, tags.get("items", {})).get("properties", {}).get("Key", {})
    )
    patterns = [key["pattern"]] if "pattern" in key else list(tags.get("patternProperties", ()))
    return (
        min(tags.get("maxItems", MARK_COUNT), tags.get("maxProperties", MARK_COUNT)) >= MARK_COUNT
        and "enum" not in key
        and (not patterns or any(may_match(it, LONGEST_MARK) for it in patterns))
    )


def slim_schema(schema: Json) -> Json:
    kept = {key: it for key, it in schema.items() if key in TYPE_KEYWORDS}
    kept["definitions"] = {name: slim(it) for name, it in schema.get("definitions", {}).items()}
    kept["properties"] = {}
    for name, it in schema["properties"].items():
        is_name = (
            name.endswith(("Name", "Identifier", "Id"))
            and resolve(schema, it).get("type") == "string"
        )
        kept["properties"][name] = slim(resolve(schema, it) if is_name else it, is_name=is_name)
    kept["handlers"] = {
        verb: {"permissions": it.get("permissions", [])}
        | ({"handlerSchema": slim(it["handlerSchema"])} if "handlerSchema" in it else {})
        for verb, it in schema["handlers"].items()
    }
    if "tagging" in schema:
        kept["tagging"] = schema["tagging"] | ({} if takes_marks(schema) else {"taggable": False})
    return kept


def load_schemas(package: Path) -> dict[str, bytes]:
    """{type: its JSON, or nothing if it cannot be provisioned}"""
    folder = package / "cfnlint/data/schemas"
    found = {}
    for name, digest in sorted(
        json.loads((folder / "providers/us-east-1.json").read_bytes()).items()
    ):
        schema = json.loads((folder / f"resources/{digest}.json").read_bytes())
        if not name.startswith("AWS::"):
            continue
        is_provisionable = {"create", "read", "delete"} <= schema.get("handlers", {}).keys()
        text = json.dumps(slim_schema(schema), separators=(",", ":")) if is_provisionable else ""
        found[name] = text.encode()
    return found


def pack(schemas: dict[str, bytes]) -> bytes:
    index, blobs = "", bytearray()
    for name, text in schemas.items():
        _, service, kind = name.split("::")
        blob = zlib.compress(text, 9) if text else b""
        index += f"{service.lower()}/{kind} {name} {len(blobs)} {len(blob)} {len(text)}\n"
        blobs += blob
    return f"\n{index}\n".encode() + blobs


def unpack(bundle: bytes) -> dict[str, bytes]:
    index, _, blobs = bundle.partition(b"\n\n")
    rows = [line.split() for line in index.decode().strip().splitlines()]
    return {
        name: zlib.decompress(blobs[int(start) : int(start) + int(size)]) if int(size) else b""
        for _, name, start, size, _ in rows
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path, help="the folder in which cfn-lint is installed")
    parser.add_argument("--check", action="store_true", help="only say whether it is current")
    arguments = parser.parse_args()
    schemas = load_schemas(arguments.package)
    # Versions of zlib give different bytes, so the contents are compared.
    if BUNDLE.exists() and unpack(BUNDLE.read_bytes()) == schemas:
        return 0
    if arguments.check:
        print(f"{BUNDLE.name} is out of date: run `make schemas`", file=sys.stderr)
        return 1
    BUNDLE.write_bytes(pack(schemas))
    return 0


if __name__ == "__main__":
    sys.exit(main())
