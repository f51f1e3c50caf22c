"""Faults at every request of a run.

A point is the n-th call of one operation, which names the same request however the threads
interleave. A clean run lists the points. `make test` takes a seeded sample; `make sweep` all.
"""

import os
import random
from collections import Counter
from dataclasses import dataclass

from cloud.faults import nth
from support.waiting import wait_until

IS_FULL = os.environ.get("SWEEP") == "all"
SEED = int(os.environ.get("SWEEP_SEED", "1"))
SHARDS = {"writes": 2, "reads": 12} if IS_FULL else {"writes": 1, "reads": 1}
SAMPLE = {"writes": 2, "reads": 1}  # for each phase


@dataclass(frozen=True, order=True)
class Point:
    service: str
    operation: str
    number: int
    writes: bool

    def picker(self):
        return nth(
            self.number, lambda it: (it.service, it.operation) == (self.service, self.operation)
        )


def points_of(result):
    counts = Counter((call.service, call.operation, call.writes) for call in result.calls)
    return sorted(
        Point(service, operation, number, writes)
        for (service, operation, writes), count in counts.items()
        for number in range(count)
    )


def choose(points, calls, shard):
    chosen = [point for point in points if point.writes == (calls == "writes")]
    if IS_FULL:
        return chosen[shard :: SHARDS[calls]]
    return random.Random(SEED).sample(chosen, SAMPLE[calls])


def kill(stackctl, cloud, command, point, status=0):
    hold = cloud.faults.hold_reply(point.picker())
    process = stackctl.start(*command)
    wait_until(lambda: hold.struck.is_set() or not process.running, f"{point}")
    if not hold.struck.is_set():
        return process.wait(status), False
    process.kill()
    cloud.drain()
    return stackctl(*command, status=status), True


def drop(stackctl, cloud, command, point, status=0):
    dropped = cloud.faults.drop_reply(point.picker())
    return stackctl(*command, status=status), dropped.struck.is_set()
