"""Where shipped files are read from, and where the user's files are written."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs

from ittsdemo.runtime.errors import InputError

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the two data folders inside the package; a checkout has them beside it.
_DATA_ROOT = _PACKAGE if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent
ASSETS = _DATA_ROOT / "assets"
PRECOMPUTED = _DATA_ROOT / "precomputed"


def read_asset(name: str) -> Any:
    return json.loads((ASSETS / name).read_text(encoding="utf-8"))


def data_dir() -> Path:
    """What the user would miss: calibrations and the page's runs."""
    return Path(os.environ.get("ITTSDEMO_DATA") or platformdirs.user_data_dir("ittsdemo"))


def cache_dir() -> Path:
    """What can be made again: clips and their scores."""
    return Path(os.environ.get("ITTSDEMO_CACHE") or platformdirs.user_cache_dir("ittsdemo"))


def check_replaceable(path: Path, is_ours: Callable[[bytes], object]) -> None:
    """A user's own file may bear one of our names. An empty file holds nothing to lose."""
    if path.exists() and not (path.is_file() and (not (data := path.read_bytes()) or is_ours(data))):
        raise InputError(
            f"Writing {path} would overwrite something that ittsdemo did not write, or that was edited since. "
            "Move it, or choose another place."
        )


def write_whole(path: Path, text: str) -> None:
    """Replace `path` in one step, so that a crash or a full disk leaves the old file whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        draft.write_text(text, encoding="utf-8", newline="")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
