"""How long work reports on itself, whoever is watching."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from ittsdemo.runtime.errors import Stopped

T = TypeVar("T")

POLL_SECONDS = 0.1  # How often a thread that waits looks whether it should stop.

# Called with (stage, done, total); a total of 0 means that the length is unknown.
# It may raise to stop the work: everything finished by then is already stored.
Progress = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    """The default `Progress`."""


_unwanted: ContextVar[Callable[[], bool]] = ContextVar("unwanted", default=lambda: False)
_step_aside: ContextVar[Callable[[], None]] = ContextVar("step_aside", default=lambda: None)


@contextmanager
def interruptible(is_unwanted: Callable[[], bool], pause: Callable[[], None] = lambda: None) -> Iterator[None]:
    """One call of a model can take minutes on a CPU, so whoever waits for it says when to give up or pause."""
    unwanted, aside = _unwanted.set(is_unwanted), _step_aside.set(pause)
    try:
        yield
    finally:
        _unwanted.reset(unwanted)
        _step_aside.reset(aside)


def check_interrupted() -> None:
    if _unwanted.get()():
        raise Stopped


def give_way() -> None:
    """Waits here while more urgent work runs, so the caller must hold no lock that such work needs."""
    _step_aside.get()()
    check_interrupted()


def in_chunks(items: Sequence[T], size: int, stage: str = "", progress: Progress = silent) -> Iterator[Sequence[T]]:
    for start in range(0, len(items), size):
        progress(stage, start, len(items))
        yield items[start : start + size]
    progress(stage, len(items), len(items))


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
