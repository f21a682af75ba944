"""The folders of audits that were run from the page."""

import shutil
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ittsdemo.runtime.limits import limit
from ittsdemo.runtime.paths import data_dir
from ittsdemo.runtime.seeds import digest

_in_use: Counter[Path] = Counter()
_tidying = threading.Lock()


@contextmanager
def run_folder(owner: str, *inputs: object) -> Iterator[Path]:
    """The same browser with the same inputs comes back to the same folder, and so resumes."""
    folder = data_dir() / "page-runs" / digest(owner, *inputs)
    with _tidying:
        _in_use[folder] += 1
        _make_room(folder.parent)
    try:
        yield folder
    finally:
        with _tidying:
            _in_use[folder] -= 1
            if not _in_use[folder]:
                del _in_use[folder]


def _make_room(root: Path) -> None:
    idle = sorted(
        (folder for folder in root.glob("*") if folder not in _in_use), key=lambda folder: -folder.stat().st_mtime
    )
    room = limit("RUNS_MB") * 10**6
    for folder in idle:
        room -= sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
        if room < 0:
            shutil.rmtree(folder)
