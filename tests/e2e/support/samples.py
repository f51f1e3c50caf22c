"""Makes up properties for a Cloud Control type from its schema."""

from cloud.cloudcontrol.schemas import as_list, without

DEEPEST = 12


def sample(schema, node, name, variant=0, depth=0):
    """A value with only what is required. Another variant gives another value, if there is one."""
    node = schema.resolve(node)
    if "enum" in node:
        return node["enum"][variant % len(node["enum"])]
    alternatives = node.get("oneOf") or node.get("anyOf")
    if alternatives and not node.keys() & {"type", "properties"}:
        return sample(schema, alternatives[0], name, variant, depth + 1)
    match as_list(node.get("type", "object" if "properties" in node else "string"))[0]:
        case "boolean":
            return not variant
        case "integer" | "number":
            return 1 + variant
        case "array":
            return (
                [sample(schema, node.get("items", {}), name, variant, depth + 1)]
                if depth < DEEPEST
                else []
            )
        case "object":
            members = node.get("properties", {})
            names = node.get("required", ()) if members else ()
            return {it: sample(schema, members.get(it, {}), it, variant, depth + 1) for it in names}
    return f"{name.lower()}-{variant}"


def required_properties(schema):
    return without(sample(schema, schema.source, ""), schema.read_only)


def edit_in_place(schema):
    """{property: value} that an update can set and a read shows, or {} if there is none."""
    special = [*schema.create_only, *schema.read_only, *schema.write_only, *schema.identifier]
    before = required_properties(schema)
    for name, node in schema.properties.items() if "update" in schema.handlers else ():
        value = sample(schema, node, name, 1)
        is_plain = all(it[0] != name for it in special) and "Tags" not in name
        if is_plain and value and value != before.get(name):
            return {name: value}
    return {}
