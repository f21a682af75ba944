"""How long work reports on itself, and the one way in which it is cancelled."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from ittsdemo.runtime.errors import Stopped

T = TypeVar("T")

POLL_SECONDS = 0.1  # How often a thread that waits checks whether it should stop.

# Called with (stage, done, total). A total of 0 means that the length is unknown. The stage is only for display.
OnProgress = Callable[[str, int, int], object]


class StopToken(threading.Event):
    """Work checks it between steps, and raises `Stopped` once it or its parent is set."""

    def __init__(self, parent: threading.Event | None = None, pause: Callable[[], None] = lambda: None) -> None:
        super().__init__()
        self._parent, self._pause = parent, pause

    def is_set(self) -> bool:
        return super().is_set() or bool(self._parent and self._parent.is_set())

    def check(self) -> None:
        if self.is_set():
            raise Stopped

    def pause_and_check(self) -> None:
        """Also waits while more urgent work runs, so the caller must hold no lock that such work needs."""
        self._pause()
        self.check()


NEVER = StopToken()  # For work that nobody can stop.


class Progress(NamedTuple):
    """Calling it reports a step, and then stops the work if that was asked for."""

    report: OnProgress = lambda stage, done, total: None
    stop: StopToken = NEVER

    def __call__(self, stage: str, done: int = 0, total: int = 0) -> None:
        self.report(stage, done, total)
        self.stop.check()


silent = Progress()


@contextmanager
def watched(report: OnProgress | None, stop: threading.Event | None) -> Iterator[Progress]:
    """However the block ends, the threads that work for it are stopped."""
    token = StopToken(stop)
    try:
        yield Progress(report or silent.report, token)
    finally:
        token.set()


def in_chunks(items: Sequence[T], size: int, stage: str = "", progress: Progress = silent) -> Iterator[Sequence[T]]:
    for start in range(0, len(items), size):
        progress(stage, start, len(items))
        yield items[start : start + size]
    progress(stage, len(items), len(items))


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
