"""Slow states. They last a number of reads, not seconds, so that a busy machine changes nothing."""

import math
from collections.abc import Callable
from dataclasses import dataclass

FOREVER = math.inf


@dataclass
class Transition:
    state: str
    reads_left: float
    finish: Callable | None


class Transitions:
    def __init__(self):
        self.reads_until_ready = {}
        self.reads_until_gone = {}
        self._running = {}

    def begin(self, kind, identifier, state, finish, deleting):
        reads = (self.reads_until_gone if deleting else self.reads_until_ready).get(kind, 0)
        self._running[kind, identifier] = Transition(state, reads, finish)
        if not reads:
            self._end((kind, identifier))

    def poll(self, kind, identifier, counts):
        transition = self._running.get((kind, identifier))
        if transition is None:
            return None
        if counts and transition.reads_left <= 0:
            self._end((kind, identifier))
            return None
        if counts:
            transition.reads_left -= 1
        return transition.state

    def settle(self):
        while self._running:
            self._end(next(iter(self._running)))

    def _end(self, key):
        if finish := self._running.pop(key).finish:
            finish()
