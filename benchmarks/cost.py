"""What a piece of work costs in time and memory."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import psutil

_SAMPLE_SECONDS = 0.01


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float  # Of the whole process, with whatever it had loaded before.

    def __str__(self) -> str:
        return f"{self.seconds:7.2f} s {self.cpu_seconds:7.2f} s of CPU {self.peak_mb:6.0f} MB"


def median(costs: Iterable[Cost]) -> Cost:
    return Cost(*np.median(list(costs), axis=0).tolist())


def cost_to(pid: int, work: Callable[..., Any], *arguments: Any, **options: Any) -> Cost:
    """What the process `pid` spends while this one does `work`.

    Memory is sampled, because the peak that Linux reports for a child includes its parent's.
    """
    process, done = psutil.Process(pid), threading.Event()

    def watch() -> tuple[float, int]:
        first = last = sum(process.cpu_times()[:2])
        peak, ended = 0, False
        with suppress(psutil.NoSuchProcess):
            while not ended:
                ended = done.wait(_SAMPLE_SECONDS)
                last, peak = sum(process.cpu_times()[:2]), max(peak, process.memory_info().rss)
        return last - first, peak

    with ThreadPoolExecutor(1) as pool:
        watched, began = pool.submit(watch), time.perf_counter()
        try:
            work(*arguments, **options)
            seconds = time.perf_counter() - began
        finally:
            done.set()
    cpu_seconds, peak = watched.result()
    return Cost(seconds, cpu_seconds, peak / 10**6)


def in_python(work: Callable[..., Any], *arguments: Any, **options: Any) -> Cost:
    return cost_to(os.getpid(), work, *arguments, **options)


def command(*arguments: Any, given: str = "", **where: Any) -> Cost:
    """One `ittsdemo` command from start to exit. `where` is its `cwd` and `env`."""
    line = [sys.executable, "-m", "ittsdemo", *map(str, arguments)]
    with subprocess.Popen(
        line, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **where
    ) as child:

        def finish() -> None:
            _, said = child.communicate(given.encode())
            if child.returncode:
                raise RuntimeError(f"{' '.join(line[2:8])} failed: {said.decode()[-1000:]}")

        return cost_to(child.pid, finish)


Costs = Iterable[tuple[str, Cost]]
