"""Each model and scorer is loaded once a process, however many threads ask for it."""

import ctypes
import gc
import platform
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from ittsdemo.runtime.device import release_torch_threads
from ittsdemo.runtime.errors import LoadError, Stopped, UserError, first_line
from ittsdemo.runtime.progress import Progress

T = TypeVar("T")

_loaded: dict[tuple[str, str], Any] = {}
# Loads go one at a time. Importing transformers from two threads can fail, and it swaps torch's weight initialisers
# process-wide while it builds a model.
_loading = threading.Lock()


def load_once(key: tuple[str, str], label: str, load: Callable[[], T], progress: Progress) -> T:
    """`key` is a kind and a name. A failure is not remembered, so a later call tries again."""
    while key not in _loaded:
        progress(f"Loading {label}")  # It is called again during the wait, so that the wait can be stopped.
        if _loading.acquire(timeout=0.25):
            try:
                if key not in _loaded:
                    _loaded[key] = _explained(label, load)
                    _return_freed_memory()
                    release_torch_threads()
            finally:
                _loading.release()
    return _loaded[key]


def _explained(what: str, load: Callable[[], T]) -> T:
    try:
        return load()
    except (UserError, Stopped):
        raise
    except Exception as error:  # onnxruntime, safetensors and tokenizers each raise their own kind.
        raise LoadError(
            f"Could not load {what} ({first_line(error)}). Check your free memory, that the install is complete, "
            "and that its files are whole: `hf cache delete` removes downloaded ones, which are then fetched again."
        ) from error


def _return_freed_memory() -> None:
    """Repacking a model's weights frees the originals, and glibc would keep over a gigabyte of that."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
