"""The folders of audits that were run from the page."""

import shutil
import threading
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.limits import limit
from ittsdemo.runtime.paths import data_dir
from ittsdemo.runtime.seeds import digest

_in_use: Counter[Path] = Counter()
_tidying = threading.Lock()


def _root() -> Path:
    return data_dir() / "page-runs"


@contextmanager
def run_folder(owner: str, *inputs: object) -> Iterator[Path]:
    """The same browser with the same inputs comes back to the same folder, and so resumes."""
    folder = _root() / f"{digest(owner)}-{digest(*inputs)}"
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


def folders_of(owner: str) -> dict[str, Path]:
    """By name. A name that a visitor sends is looked up here, and never opened as a path."""
    return {folder.name.partition("-")[2]: folder for folder in _root().glob(f"{digest(owner)}-*")}


def is_running(folder: Path) -> bool:
    return folder in _in_use


def delete_runs(folders: Collection[Path]) -> None:
    with _tidying:
        if any(map(is_running, folders)):
            raise InputError("An audit that is running cannot be deleted. Stop it first.")
        for folder in folders:
            shutil.rmtree(folder)


def _make_room(root: Path) -> None:
    idle = sorted(
        (folder for folder in root.glob("*") if folder not in _in_use), key=lambda folder: -folder.stat().st_mtime
    )
    room = limit("RUNS_MB") * 10**6
    for folder in idle:
        room -= sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
        if room < 0:
            shutil.rmtree(folder)
