"""Faults on the way to the service and back. They touch the product's calls, never the witness's.

`when` picks calls: an operation's name, a function of the Call, or None for all of them.
"""

import math
import random
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from cloud.wire import AwsError

THROTTLING = {
    "ec2": ("RequestLimitExceeded", 503),
    "s3": ("SlowDown", 503),
    "sqs": ("RequestThrottled", 400),
    "eks": ("TooManyRequestsException", 429),
    "lambda": ("TooManyRequestsException", 429),
    "acm": ("ThrottlingException", 400),
}
HOLD_LIMIT_SECONDS = 300


class EmptyReplyError(Exception):
    """The call is answered with status 200 and no body."""


class DroppedReplyError(Exception):
    """Closes the connection without a reply."""


@dataclass
class Fault:
    when: str | Callable | None
    effect: Callable
    times: float
    calls: list = field(default_factory=list)  # those that it struck
    struck: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def picks(self, call):
        if len(self.calls) >= self.times:
            return False
        return self.when(call) if callable(self.when) else self.when in (None, call.operation)

    def release(self):
        """Lets a held reply go."""
        self.released.set()


def at_random(rate, seed):
    """Picks a share of the calls: the same ones for a seed, however the threads interleave."""
    seen = Counter()

    def picks(call):
        seen[call.operation] += 1
        return random.Random(f"{seed} {call.operation} {seen[call.operation]}").random() < rate

    return picks


def nth(number, when=lambda call: True):
    """Picks one of the calls that `when` picks, counting from 0."""
    seen = []

    def picks(call):
        if not when(call):
            return False
        seen.append(call)
        return len(seen) == number + 1

    return picks


def for_a_while(cloud, operation, seconds):
    """Picks the calls of an operation that come within that time of the first."""

    def picks(call):
        first = next((it for it in cloud.calls if it.operation == operation), None)
        return call.operation == operation and call.start < first.start + seconds

    return picks


class Faults:
    def __init__(self):
        self._lock = threading.Lock()
        self._before = []
        self._after = []

    def latency(self, seconds, when=None, *, jitter=0.0, seed=0):
        generator = random.Random(seed)

        def wait(fault, call):
            fault.released.wait(seconds + generator.uniform(0, jitter))

        return self._add(self._before, when, wait, math.inf)

    def fail(self, when, code, message="", *, status=400, times=math.inf):
        """Answers with an error, and does not act."""

        def refuse(fault, call):
            raise AwsError(code, message, status)

        return self._add(self._before, when, refuse, times)

    def throttle(self, when=None, *, times=math.inf):
        def refuse(fault, call):
            code, status = THROTTLING.get(call.service, ("Throttling", 400))
            raise AwsError(code, "Rate exceeded", status)

        return self._add(self._before, when, refuse, times)

    def server_error(self, when=None, *, after_acting=False, times=math.inf):
        def refuse(fault, call):
            raise AwsError("InternalError", "An internal error has occurred", 500)

        return self._add(self._after if after_acting else self._before, when, refuse, times)

    def empty_reply(self, when, *, times=math.inf):
        def empty(fault, call):
            raise EmptyReplyError

        return self._add(self._before, when, empty, times)

    def drop_reply(self, when, *, times=1):
        """Acts, then closes the connection."""

        def drop(fault, call):
            raise DroppedReplyError

        return self._add(self._after, when, drop, times)

    def hold_reply(self, when, *, times=1):
        """Acts, sets the fault's `struck`, and replies only after its release()."""

        def hold(fault, call):
            fault.released.wait(HOLD_LIMIT_SECONDS)

        return self._add(self._after, when, hold, times)

    def clear(self):
        with self._lock:
            for fault in self._before + self._after:
                fault.release()
            self._before.clear()
            self._after.clear()

    def strike_before(self, call):
        self._strike(self._before, call)

    def strike_after(self, call):
        self._strike(self._after, call)

    def _add(self, faults, when, effect, times):
        fault = Fault(when, effect, times)
        with self._lock:
            faults.append(fault)
        return fault

    def _strike(self, faults, call):
        with self._lock:
            candidates = list(faults)
        for fault in candidates:
            with self._lock:
                if not fault.picks(call):
                    continue
                fault.calls.append(call)
            fault.struck.set()
            fault.effect(fault, call)
