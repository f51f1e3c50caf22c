"""One call on its way through the handlers to moto."""

from dataclasses import dataclass, replace
from typing import Any

from cloud import backend
from cloud.registry import HANDLERS, USERS
from cloud.tokens import honour_token, token_of
from cloud.wire import HttpRequest, conform, operation_model

GLOBAL_SERVICES = {"iam", "cloudfront", "route53", "s3"}


@dataclass(frozen=True)
class Request:
    """What a handler is given. Parameters and results are spelt as in boto3."""

    cloud: Any
    service: str
    operation: str
    params: dict
    account: str
    region: str
    from_product: bool = False
    original: HttpRequest | None = None  # sent to moto as it came, unless a handler changes params
    handlers: tuple = ()

    @property
    def model(self):
        return operation_model(self.service, self.operation)

    @property
    def mends(self):
        handlers = tuple(HANDLERS.get((self.service, self.operation), ()))
        return (*handlers, honour_token) if token_of(self) else handlers

    def run(self):
        return replace(self, handlers=self.mends).forward()

    def forward(self, params=None):
        """Passes the call, or the call with other parameters, to the next handler or to moto."""
        request = self if params is None else replace(self, params=params, original=None)
        if request.handlers:
            return request.handlers[-1](replace(request, handlers=request.handlers[:-1]))
        http = request.original or backend.to_request(
            self.model, request.params, self.region, self.cloud.host
        )
        return backend.to_result(self.model, backend.send(http, self.account))

    def ask(self, operation, /, **params):
        """Makes another call, through its handlers. Name another service as "iam:GetRole"."""
        return self._another(operation, params).run()

    def moto(self, operation, /, **params):
        """Makes another call, straight to moto."""
        return self._another(operation, params).forward()

    def _another(self, operation, params):
        service, _, name = operation.rpartition(":")
        return Request(self.cloud, service or self.service, name, params, self.account, self.region)

    def table(self, name, service=None):
        """A dict that lasts until the next reset, for this account, region and service."""
        service = service or self.service
        region = None if service in GLOBAL_SERVICES else self.region
        return self.cloud.tables[self.account, region, service, name]

    def has_used(self, service):
        """False if nothing has called that service, so that asking it is a waste of time."""
        return service in self.cloud.services_used

    def is_in_use(self, identifier):
        return any(
            identifier in used_by(replace(self, service=service))
            for service, used_by in USERS
            if self.has_used(service)
        )

    def conform(self, shape_name, value):
        """The part of `value` that fits a shape: what a service would echo of its input."""
        return conform(self.model.service_model.shape_for(shape_name), value)

    def arn(self, resource):
        region = "" if self.service in GLOBAL_SERVICES else self.region
        return f"arn:aws:{self.service}:{region}:{self.account}:{resource}"

    def begin(self, kind, identifier, state, finish=None, *, deleting=False):
        """Puts an object in a passing state, if its kind is slow; then calls `finish`."""
        self.cloud.transitions.begin(kind, identifier, state, finish, deleting)

    def poll(self, kind, identifier):
        """For a read: the object's passing state, or None. The product's reads bring its end."""
        return self.cloud.transitions.poll(kind, identifier, counts=self.from_product)

    def passing_state(self, kind, identifier):
        """As poll(), for anything but a read."""
        return self.cloud.transitions.poll(kind, identifier, counts=False)
