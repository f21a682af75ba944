"""Checking a public function's arguments against its annotations, so that a mistake is named at once."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from functools import wraps
from types import UnionType
from typing import Any, ParamSpec, TypeVar, Union, get_args, get_origin

from ittsdemo.runtime.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")


class ArgumentError(InputError, TypeError):
    """An unknown keyword, or a value of the wrong type."""


def checked(function: Callable[P, T]) -> Callable[P, T]:
    """NumPy's and pandas' numbers and arrays are passed on as Python's own."""
    signature, called = inspect.signature(function), function.__qualname__.removesuffix(".__init__")

    @wraps(function)
    def call(*values: P.args, **keywords: P.kwargs) -> T:
        for name in keywords.keys() - signature.parameters.keys():
            guess = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, signature.parameters, 1))
            raise ArgumentError(f"{called}() has no keyword {name!r}.{guess}")
        bound = signature.bind(*values, **keywords)
        for name, given in bound.arguments.items():
            bound.arguments[name], kind = _plain(given), signature.parameters[name].annotation
            if name != "self" and not _fits(bound.arguments[name], kind):
                raise ArgumentError(f"{name} must be {_named(kind)}, not {type(given).__name__} {str(given)[:40]!r}.")
        return function(*bound.args, **bound.kwargs)

    return call


def _plain(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(each.tolist() if getattr(each, "ndim", None) == 0 else each for each in value)
    return value.tolist() if hasattr(type(value), "tolist") else value


def _fits(value: Any, kind: Any) -> bool:
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return any(_fits(value, part) for part in parts)
    if origin is tuple:
        return isinstance(value, tuple | list) and len(value) == len(parts) and all(map(_fits, value, parts))
    if origin is Sequence:
        return isinstance(value, Sequence) and not isinstance(value, str) and all(_fits(v, parts[0]) for v in value)
    if origin is Mapping:
        return isinstance(value, Mapping) and all(_fits(pair, tuple[parts]) for pair in value.items())  # type: ignore[valid-type]
    if kind in (int, float):
        return isinstance(value, int | kind) and not isinstance(value, bool)
    return isinstance(value, origin or kind)


def _named(kind: Any) -> str:
    if get_origin(kind) in (Union, UnionType):
        return " or ".join(map(_named, get_args(kind)))
    parts = f"[{', '.join(map(_named, get_args(kind)))}]" if get_origin(kind) in (tuple, Sequence, Mapping) else ""
    return "None" if kind is type(None) else kind.__name__ + parts


def as_names(names: str | Sequence[str]) -> list[str]:
    """One string may hold several, with commas between, as on the command line."""
    return [name.strip() for name in names.split(",") if name.strip()] if isinstance(names, str) else list(names)
