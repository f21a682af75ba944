"""A visitor's one audit or calibration. It runs in a thread of its own, so it outlives the request that began it."""

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from ittsdemo.runtime.progress import StopToken
from ittsdemo.ui.hosting.line import slot
from ittsdemo.ui.streaming import Channel

_SECONDS_TO_STOP = 10

_jobs: dict[str, "Job"] = {}  # Those that have not ended, by owner.
_changing = threading.Lock()


class Job:
    """Making one stops the owner's earlier job. `on_end` gets the outcome, unless the server is closing."""

    def __init__(
        self,
        owner: str,
        work: Callable[[Channel], Any],
        stop: StopToken,
        on_end: Callable[[Future[Any]], None] = lambda outcome: None,
    ) -> None:
        self.stop, self.channel, self.outcome = stop, Channel(stop), Future[Any]()
        self.remark = ""  # The answer to a later press, shown above the progress.
        self._owner, self._on_end, self._ended = owner, on_end, Future[None]()
        self.channel.progress.report("Starting", 0, 0)
        with _changing:
            earlier, _jobs[owner] = _jobs.get(owner), self
        # The context carries the visitor's request, to which ZeroGPU charges its time.
        threading.Thread(target=contextvars.copy_context().run, args=[self._run, work, earlier], daemon=True).start()

    def _run(self, work: Callable[[Channel], Any], earlier: "Job | None") -> None:
        try:
            if earlier:  # It may hold the very folder that this one needs.
                earlier.stop.set()
                earlier.wait()
            with slot(self.channel.progress):
                self.outcome.set_result(work(self.channel))
        except Exception as error:
            self.outcome.set_exception(error)
        try:
            self.stop.set()  # This ends the threads that worked for it.
            self._on_end(self.outcome)
        finally:
            with _changing:
                if _jobs.get(self._owner) is self:
                    del _jobs[self._owner]
            self._ended.set_result(None)

    def wait(self, seconds: float | None = None) -> None:
        wait([self._ended], seconds)

    def interrupt(self) -> None:
        self._on_end = lambda outcome: None
        self.stop.set()


def job_of(owner: str) -> Job | None:
    return _jobs.get(owner)


def busy_owners() -> list[str]:
    return list(_jobs)


def interrupt_jobs() -> None:
    """The server is closing. No job is marked as ended, so the next server resumes them."""
    jobs = list(_jobs.values())
    for job in jobs:
        job.interrupt()
    for job in jobs:
        job.wait(_SECONDS_TO_STOP)
