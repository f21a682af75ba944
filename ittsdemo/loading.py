"""Each model and scorer is loaded once a process, however many threads ask for it."""

import ctypes
import gc
import platform
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from ittsdemo.errors import LoadError, Stopped, UserError, first_line
from ittsdemo.progress import Progress

T = TypeVar("T")

_loaded: dict[str, Any] = {}
_locks: dict[str, threading.Lock] = {}
# transformers swaps torch's weight initialisers process-wide while it builds a model.
building = threading.RLock()


def load_once(what: str, load: Callable[[], T], progress: Progress) -> T:
    """A failure is not remembered, so a later call tries again."""
    if what not in _loaded:
        progress(f"Loading {what}", 0, 0)
        with _locks.setdefault(what, threading.Lock()):
            if what not in _loaded:
                try:
                    _loaded[what] = load()
                except (UserError, Stopped):
                    raise
                except Exception as error:  # onnxruntime, safetensors and tokenizers each raise their own kind.
                    raise LoadError(
                        f"Could not load {what}: {first_line(error)} Check your connection and free memory, that "
                        "requirements.txt is installed, and that its files are whole (delete them to fetch them again)."
                    ) from error
                _return_freed_memory()
    return _loaded[what]


def _return_freed_memory() -> None:
    """Repacking Parler's weights frees the originals, and glibc would keep over a gigabyte of that."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
