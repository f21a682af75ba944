"""Progress and notes on standard error."""

import sys
from typing import Any

from tqdm import tqdm


class ProgressBars:
    """Draws one bar a stage."""

    def __init__(self) -> None:
        self._stage = ""
        self._bar: Any = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        if stage != self._stage or (self._bar is not None and (done < self._bar.n or total != self._bar.total)):
            self.close()
            self._stage = stage
            if total:
                self._bar = tqdm(desc=stage, total=total, initial=done, mininterval=0.2 if sys.stderr.isatty() else 30)
            else:
                note(f"{stage}…")
        if self._bar is not None:
            self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None


def note(text: str) -> None:
    print(text, file=sys.stderr)
