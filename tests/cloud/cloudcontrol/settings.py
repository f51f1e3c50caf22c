"""How a test makes Cloud Control behave. `cloud.slow(TYPE)` holds its requests for some polls."""

from collections.abc import Callable
from dataclasses import dataclass, field

from cloud.cloudcontrol.replies import reply_success
from cloud.cloudcontrol.schemas import published


@dataclass
class Failure:
    """Ends the next request of that type and operation as FAILED."""

    type_name: str
    operation: str
    code: str
    message: str = "it went wrong"
    after_acting: bool = False


@dataclass
class Settings:
    failures: list[Failure] = field(default_factory=list)
    rewrites: dict[str, Callable] = field(default_factory=dict)  # type: (model) -> as it is read
    seconds: Callable | None = None  # (model) -> how long its create takes, by the clock
    shows_early: bool = False  # an object can be read while its create is in progress
    refuses_replays: bool = False  # a token that was used gives a conflict, not the first event
    parameters: dict = field(default_factory=dict)  # name: value, for Systems Manager
    exports: dict = field(default_factory=dict)  # name: value, of CloudFormation's own stacks
    on_invoke: Callable = reply_success  # (event), for a custom resource; it runs in a thread
    registered: dict = field(default_factory=dict)  # type: a Schema that is newer than cfn-lint's

    def schema(self, name):
        return self.registered.get(name) or published(name)

    def take_failure(self, type_name, operation):
        for failure in self.failures:
            if (failure.type_name, failure.operation) == (type_name, operation):
                self.failures.remove(failure)
                return failure
        return None
