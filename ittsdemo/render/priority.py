"""The order in which work gets a model: pairs, then ladders, then audits."""

import heapq
import itertools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum


class Priority(IntEnum):
    PAIR = 0
    LADDER = 1
    BULK = 2


class PrioritySemaphore:
    """A semaphore that admits the most urgent waiter first, and the earliest among equals."""

    def __init__(self, places: int) -> None:
        self._free = places
        self._waiting: list[tuple[int, int]] = []
        self._arrivals = itertools.count()
        self._changed = threading.Condition()

    @contextmanager
    def hold(self, priority: Priority) -> Iterator[Callable[[], None]]:
        """Gives a function that lets more urgent waiters go first, and returns when the caller may go on."""
        with self._changed:
            ticket = (priority, next(self._arrivals))
            self._acquire(ticket)

        def pause() -> None:
            with self._changed:
                if not self._free and self._waiting and self._waiting[0] < ticket:
                    self._release()
                    self._acquire(ticket)

        try:
            yield pause
        finally:
            with self._changed:
                self._release()

    def _acquire(self, ticket: tuple[int, int]) -> None:
        heapq.heappush(self._waiting, ticket)
        self._changed.wait_for(lambda: self._free > 0 and self._waiting[0] == ticket)
        heapq.heappop(self._waiting)
        self._free -= 1
        self._changed.notify_all()

    def _release(self) -> None:
        self._free += 1
        self._changed.notify_all()
