"""A handler for any type, by the contract in aws-cloudformation/cloudformation-cli's
doc_source/resource-type-test-contract.md. It lets two objects have one name unless that is their
identifier, so that no duplicate is stopped for the product."""

from copy import deepcopy
from uuid import uuid4

from cloud.cloudcontrol.schemas import as_list, values_at, without

BLANKS = {"array": [], "boolean": False, "object": {}}
FORMS = {"Port": "5432", "CidrBlocks": ["2001:db8::/56"], "NameServers": ["ns.example.com"]}


class HandlerError(Exception):
    def __init__(self, code, message):
        super().__init__(message)
        self.code = code


class Handler:
    def __init__(self, request, schema):
        self.request = request
        self.schema = schema
        self.models = request.table(
            schema.name, "iam" if "::IAM::" in schema.name else "cloudcontrol"
        )

    def identifier_of(self, model):
        parts = [values_at(model, path) for path in self.schema.identifier]
        return "|".join(str(it[0]) for it in parts) if all(parts) else None

    def complete(self, desired):
        """The model with what the service chooses: read-only values, and a missing name."""
        model, identity = deepcopy(desired), uuid4().hex[:17]
        for path in [*self.schema.identifier, *self.schema.read_only]:
            outer = [path[:end] for end in range(1, len(path))]
            is_in_unset = any(
                self.schema.node_at(it).get("required") and not values_at(model, it) for it in outer
            )
            if (
                "*" in path
                or values_at(model, path)
                or (is_in_unset and path not in self.schema.identifier)
            ):
                continue
            parent = model
            for name in path[:-1]:
                parent = parent.setdefault(name, {}) if isinstance(parent, dict) else None
            if isinstance(parent, dict):
                parent[path[-1]] = self._choose(path, identity)
        return model

    def _choose(self, path, identity):
        node = self.schema.node_at(path)
        _, service, kind = self.schema.name.lower().split("::")
        type_name = as_list(node.get("type", "string"))[0]
        if "enum" in node:
            return node["enum"][0]
        if type_name in ("integer", "number"):
            return int(identity[:7], 16)
        if form := next((it for end, it in FORMS.items() if path[-1].endswith(end)), None):
            return deepcopy(form)
        if path[-1].endswith(("Url", "URL")) and path not in self.schema.identifier:
            return f"https://{identity}.example.com/{kind}"
        if path[-1].lower().endswith("arn"):
            return (
                f"arn:aws:{service}:{self.request.region}:{self.request.account}:{kind}/{identity}"
            )
        return deepcopy(BLANKS.get(type_name, f"{kind}-{identity}"))

    def create(self, model):
        identifier = self.identifier_of(model)
        if self.read(identifier) is not None:
            raise HandlerError("AlreadyExists", f"{identifier} already exists")
        self.models[identifier] = model

    def read(self, identifier):
        model = self.models.get(identifier)
        return None if model is None else without(model, self.schema.write_only)

    def update(self, identifier, model):
        """A write-only value that is not sent again is lost, unless it is also create-only."""
        former = self.models.get(identifier, {})
        kept = {
            it[0]: former[it[0]]
            for it in self.schema.create_only
            if it[1:] == () and it[0] in former
        }
        self.models[identifier] = kept | model

    def delete(self, identifier):
        self.models.pop(identifier, None)

    def list(self, parents):
        def is_under_parents(model):
            return all(model.get(name, value) == value for name, value in parents.items())

        return [it for it, model in self.models.items() if is_under_parents(model)]
