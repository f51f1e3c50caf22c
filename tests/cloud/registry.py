"""What the files in services/ declare: handlers that mend moto, and kinds."""

import importlib
import pkgutil
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

HANDLERS = defaultdict(list)
KINDS = []
USERS = []


def handles(service, *operations):
    """Registers `handler(request) -> result`. Of several, the last is the outermost."""

    def register(handler):
        for operation in operations:
            HANDLERS[service, operation].append(handler)
        return handler

    return register


@dataclass(frozen=True)
class Kind:
    service: str
    name: str
    listing: Callable  # (boto3 client) -> the ids of the live objects, without AWS's own defaults
    create: str | None  # the operation; with the next two, it lets the kind be visible late
    created_id: str | None  # JMESPath over {"params", "result"}: the id, or a list of its names
    absent: str | None  # the error code for an id that is not known


def kind(service, name, *, create=None, created_id=None, absent=None):
    """Registers the decorated function as the kind's listing for the inventory."""

    def register(listing):
        KINDS.append(Kind(service, name, listing, create, created_id, absent))
        return listing

    return register


def uses(service):
    """Registers `function(request)`, which yields the ids that the service's objects are using."""

    def register(function):
        USERS.append((service, function))
        return function

    return register


def load_services():
    package = importlib.import_module("cloud.services")
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"cloud.services.{module.name}")
