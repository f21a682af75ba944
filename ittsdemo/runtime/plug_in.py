"""A user's own model or judge: finding it by `module:name`, and calling it so that a failure names it."""

import os
import pkgutil
import re
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from ittsdemo.runtime.errors import LoadError, UserError, first_line

T = TypeVar("T")


def is_plug_in_name(name: str) -> bool:
    return bool(re.fullmatch(r"[^\W\d][\w.]*:[^\W\d][\w.]*", name))


class PlugIn:
    """`given` is a function, an object, a class that takes no arguments, or the `module:name` of one."""

    def __init__(self, given: Any) -> None:
        # Users' models are seldom safe to call from two threads.
        self._lock = threading.Lock()
        found = _imported(given) if isinstance(given, str) else given
        source = found if hasattr(found, "__qualname__") else type(found)
        origin = f"{source.__module__}:{source.__qualname__}"
        self.name = given if isinstance(given, str) else origin
        self.target: Any = self.call(found) if isinstance(found, type) else found
        own = getattr(self.target, "revision", None)
        self.is_versioned = own is not None
        # Two plug-ins may both call their revision "1", so it is joined to where the code is defined.
        self.revision = f"{origin}@{own}" if self.is_versioned else f"{origin}, with no revision"

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        try:
            with self._lock:
                return function(*arguments)
        except (Exception, SystemExit) as error:
            raise self.error(f"raised {type(error).__name__}: {first_line(error).removesuffix('.')}") from error

    def error(self, what: str) -> UserError:
        return UserError(f"The plug-in {self.name} {what}. Finished clips are kept.")


def _imported(name: str) -> Any:
    # A console script does not look in the current folder, which is where people keep a short plug-in.
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        return pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:
        raise LoadError(
            f"Could not import the plug-in {name} ({type(error).__name__}: {first_line(error)})."
        ) from error
