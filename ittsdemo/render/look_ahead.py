"""Running jobs in threads, only a little ahead of whoever reads their results."""

import contextvars
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Generic, TypeVar

from ittsdemo.runtime.errors import Stopped
from ittsdemo.runtime.progress import POLL_SECONDS, StopToken

T = TypeVar("T")


class LookAhead(Generic[T]):
    """Only `result` begins jobs. So if the reader stops reading, at most `width` of them run on."""

    def __init__(self, jobs: Sequence[Callable[[], T]], width: int, stop: StopToken) -> None:
        self._jobs, self._width, self._stop = jobs, width, stop
        self._pool = ThreadPoolExecutor(width)
        self._begun: list[Future[T]] = []
        self._running: set[Future[T]] = set()
        self._failed = False

    def result(self, number: int) -> T:
        """Jobs must be first asked for in their order. It raises `Stopped` on `stop`, even if the job hangs."""
        while not self._stop.is_set():
            self._begin_more()
            if number < len(self._begun) and self._begun[number].done():
                return self._begun[number].result()
            wait(self._running, POLL_SECONDS, FIRST_COMPLETED)
        raise Stopped

    def _begin_more(self) -> None:
        done = {future for future in self._running if future.done()}
        self._running -= done
        self._failed = self._failed or any(future.exception() for future in done)
        while not self._failed and len(self._running) < self._width and len(self._begun) < len(self._jobs):
            # The context carries the visitor's request, to which ZeroGPU charges its time.
            self._begun.append(self._pool.submit(contextvars.copy_context().run, self._jobs[len(self._begun)]))
            self._running.add(self._begun[-1])
