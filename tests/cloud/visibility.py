"""Late visibility: for a while, a new object is missing from lists and unknown by its id."""

import time
from dataclasses import dataclass

import jmespath

from cloud.registry import KINDS, Kind
from cloud.wire import AwsError


@dataclass
class Hidden:
    kind: Kind
    misses_left: int
    until: float


def mentions(value, identifier):
    if isinstance(value, dict):
        return any(mentions(item, identifier) for item in value.values())
    if isinstance(value, list):
        return any(mentions(item, identifier) for item in value)
    return value == identifier


class Visibility:
    def __init__(self):
        self.delays = {}  # kind name: (misses, seconds); an object appears when either runs out
        self.misses = 0
        self._hidden = {}

    def concerns(self, service):
        return any(kind.service == service and kind.name in self.delays for kind in KINDS)

    def run(self, request):
        """Runs a request of the product as if what is hidden did not exist."""
        now = time.monotonic()
        hidden = {
            identifier: entry
            for identifier, entry in self._hidden.items()
            if entry.misses_left > 0 and now < entry.until and entry.kind.service == request.service
        }
        for identifier, entry in hidden.items():
            # A second create still meets the first, and a filter that matches nothing is no error.
            named = {name: it for name, it in request.params.items() if name != "Filters"}
            if request.operation != entry.kind.create and mentions(named, identifier):
                self._miss(entry)
                status = 400 if request.service in ("ec2", "sqs", "acm") else 404
                raise AwsError(entry.kind.absent, f"{identifier} does not exist", status)
        result = request.run()
        self._hide_created(request, result)
        is_listing = request.operation.startswith(("Describe", "List"))
        return self._without(result, hidden) if is_listing else result

    def _miss(self, entry):
        entry.misses_left -= 1
        self.misses += 1

    def _hide_created(self, request, result):
        for kind in KINDS:
            creates = (kind.service, kind.create) == (request.service, request.operation)
            if creates and kind.name in self.delays:
                misses, seconds = self.delays[kind.name]
                names = jmespath.search(
                    kind.created_id, {"params": request.params, "result": result}
                )
                entry = Hidden(kind, misses, time.monotonic() + seconds)
                for name in names if isinstance(names, list) else [names]:
                    self._hidden.setdefault(name, entry)

    def _without(self, value, hidden):
        if isinstance(value, dict):
            return {name: self._without(item, hidden) for name, item in value.items()}
        if not isinstance(value, list):
            return value
        kept = []
        for item in value:
            entry = next((it for key, it in hidden.items() if mentions(item, key)), None)
            if entry:
                self._miss(entry)
            else:
                kept.append(item)
        return kept
