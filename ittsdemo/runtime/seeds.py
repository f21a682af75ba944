"""Seeds and keys that depend on content alone, never on order or batching."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


def digest(*parts: object) -> str:
    """A 128-bit hash of strings, numbers and bytes."""
    return hashlib.blake2b(ascii(parts).encode(), digest_size=16).hexdigest()


def derive(*parts: object) -> int:
    """A seed of 48 bits, which a spreadsheet and JavaScript both hold exactly."""
    return int(digest(*parts)[:12], 16)


def uniform(seed: int, stream: str) -> float:
    """A draw from [0, 1). Streams with different names are independent."""
    return derive(seed, stream) / 16**12


def shuffled(items: Iterable[T], *salt: object) -> list[T]:
    """A shuffle that is the same under every version of Python and NumPy."""
    return [item for _, item in sorted(enumerate(items), key=lambda at: derive(at[0], *salt))]


def pick(options: Sequence[T], *salt: object) -> T:
    return options[derive(*salt) % len(options)]
