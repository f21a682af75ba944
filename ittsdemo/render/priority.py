"""The order in which work gets a model: pairs, then ladders, then audits, which are owed a share of its time."""

import itertools
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum

BULK_SHARE = 0.25


class Priority(IntEnum):
    PAIR = 0
    LADDER = 1
    BULK = 2


_Ticket = tuple[Priority, int]


class PrioritySemaphore:
    """Admits the most urgent waiter, and the earliest among equals. Bulk work goes first while it is owed time."""

    def __init__(self, places: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._places, self._clock = places, clock
        self._waiting: list[_Ticket] = []
        self._holding: list[_Ticket] = []
        self._owed, self._counted_until = 0.0, clock()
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
                self._count_time()
                # A listener's clip is never put aside for an audit, which gets what it is owed afterwards.
                rivals = [each for each in self._waiting if each < ticket]
                if len(self._holding) == self._places and self._first([ticket, *rivals]) != ticket:
                    self._release(ticket)
                    self._acquire(ticket)

        try:
            yield pause
        finally:
            with self._changed:
                self._release(ticket)

    def _first(self, tickets: list[_Ticket]) -> _Ticket:
        return min(tickets, key=lambda ticket: (not (ticket[0] == Priority.BULK and self._owed > 0), ticket))

    def _count_time(self) -> None:
        """Time counts only while one kind of work keeps the other waiting, so neither can save up."""
        seconds, self._counted_until = (now := self._clock()) - self._counted_until, now
        bulk = sum(priority == Priority.BULK for priority, _ in self._holding)
        listening = len(self._holding) - bulk
        if listening and any(priority == Priority.BULK for priority, _ in self._waiting):
            self._owed += seconds * listening * BULK_SHARE
        paid = seconds * bulk * (1 - BULK_SHARE)
        in_the_way = any(priority != Priority.BULK for priority, _ in self._waiting)
        self._owed -= paid if in_the_way else min(paid, max(0, self._owed))

    def _acquire(self, ticket: _Ticket) -> None:
        self._count_time()
        self._waiting.append(ticket)
        self._changed.notify_all()
        self._changed.wait_for(lambda: len(self._holding) < self._places and self._first(self._waiting) == ticket)
        self._count_time()
        self._waiting.remove(ticket)
        self._holding.append(ticket)
        self._changed.notify_all()

    def _release(self, ticket: _Ticket) -> None:
        self._count_time()
        self._holding.remove(ticket)
        self._changed.notify_all()
