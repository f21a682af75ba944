"""The line for one of the few slots in which audits and calibrations run."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ittsdemo.runtime.errors import UserError
from ittsdemo.runtime.limits import limit
from ittsdemo.runtime.progress import POLL_SECONDS, Progress

_line: list[object] = []  # In order of arrival. Those at its head are running.
_changing = threading.Lock()


@contextmanager
def slot(progress: Progress) -> Iterator[None]:
    """Reports the caller's place until its turn comes. Stopping leaves the line."""
    ticket, slots = object(), limit("MAX_PAGE_AUDITS")
    with _changing:
        if len(_line) >= slots + limit("MAX_QUEUE"):
            raise UserError("The server is busy, and its line is full. Try again in a few minutes.")
        _line.append(ticket)
    try:
        while (place := _line.index(ticket) - slots + 1) > 0:
            progress(f"Waiting for other visitors' audits. You are number {place} in line")
            progress.stop.wait(POLL_SECONDS)
        progress("Starting")
        yield
    finally:
        with _changing:
            _line.remove(ticket)
