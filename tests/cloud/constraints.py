"""The limits that botocore's model puts on values, which AWS enforces and moto does not."""

from cloud.wire import AwsError


def check_parameters(operation, parameters):
    shape = operation.input_shape
    problems = list(problems_in(shape, parameters, "")) if shape else []
    if problems:
        is_query = operation.metadata["protocol"] in ("query", "ec2")
        code = "ValidationError" if is_query else "ValidationException"
        raise AwsError(code, f"{operation.name}: {'; '.join(problems)}")


def problems_in(shape, value, path):
    if shape.type_name == "structure":
        if not shape.is_document_type:
            yield from problems_in_structure(shape, value, path)
        return
    if shape.type_name in ("boolean", "timestamp"):
        return
    size = value if isinstance(value, int | float) else len(value)
    low, high = shape.metadata.get("min", size), shape.metadata.get("max", size)
    if not low <= size <= high:
        yield f"{path} has size {size}, outside the model's limits"
    if shape.type_name == "string" and shape.enum and value not in shape.enum:
        yield f"{path} cannot be {value!r}"
    elif shape.type_name == "list":
        for index, item in enumerate(value):
            yield from problems_in(shape.member, item, f"{path}[{index}]")
    elif shape.type_name == "map":
        for key, item in value.items():
            yield from problems_in(shape.key, key, f"a key of {path}")
            yield from problems_in(shape.value, item, f"{path}.{key}")


def problems_in_structure(shape, value, path):
    prefix = f"{path}." if path else ""
    for name in shape.required_members:
        if name not in value and not shape.members[name].metadata.get("idempotencyToken"):
            yield f"{prefix}{name} is required"
    for name, item in value.items():
        yield from problems_in(shape.members[name], item, prefix + name)
