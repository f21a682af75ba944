"""The clips that are being spoken anywhere in this process, so that none is spoken twice."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ittsdemo.render.priority import Priority
from ittsdemo.runtime.progress import POLL_SECONDS, StopToken


class Claim(NamedTuple):
    priority: Priority
    released: threading.Event


_claims: dict[str, Claim] = {}  # By clip key.
_lock = threading.Lock()


@contextmanager
def claiming(keys: Iterable[str], priority: Priority) -> Iterator[dict[str, Claim]]:
    """Claims the clips, except those to wait for, whose claims it gives by key.

    Less urgent work is never waited for: its batch may be long, or paused for this very request.
    """
    own, others = Claim(priority, threading.Event()), {}
    with _lock:
        for key in keys:
            if key in _claims and _claims[key].priority <= priority:
                others[key] = _claims[key]
            else:
                _claims[key] = own
    try:
        yield others
    finally:
        with _lock:
            for key in [key for key, claim in _claims.items() if claim is own]:
                del _claims[key]
        own.released.set()


def wait_for(claims: Iterable[Claim], stop: StopToken) -> None:
    """Afterwards each clip is in the cache, unless it failed or was given up."""
    for claim in claims:
        while not claim.released.wait(POLL_SECONDS):
            stop.check()
