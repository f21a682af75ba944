"""Stated limits. Those that suit one host more than another can be set in the environment."""

import os
import zipfile

from ittsdemo.runtime.errors import InputError

MAX_ROWS = 200_000
MAX_DESCRIPTION_CHARS = 2000
MAX_STRATA = 2000
MAX_REPEATS = 1_000_000
_DEFAULTS = {
    "MAX_FILE_MB": 50,
    "CACHE_MB": 1000,
    "MAX_PAGE_CLIPS": 30_000,
    "MAX_PAGE_AUDITS": 2,
    "MAX_LISTENERS": 48,
    "MAX_QUEUE": 200,
    "RUNS_MB": 2000,
}


def limit(name: str) -> int:
    value = os.environ.get(f"ITTSDEMO_{name}", str(_DEFAULTS[name])).strip()
    if not value.isdecimal() or not int(value):
        raise InputError(f"ITTSDEMO_{name} must be a whole number above 0, not {value!r}.")
    return int(value)


def check_limits() -> None:
    """So that a server refuses a mistyped limit when it starts, and not when a visitor first needs it."""
    for name in _DEFAULTS:
        limit(name)


def check_size(name: str, size: int, verb: str = "is") -> None:
    if size > limit("MAX_FILE_MB") * 10**6:
        raise InputError(f"{name} {verb} {size / 10**6:,.1f} MB, past the limit of {limit('MAX_FILE_MB')} MB.")


def check_archive(name: str, archive: zipfile.ZipFile) -> None:
    """Python reads no member past its declared size, so the declared sizes are a true bound."""
    check_size(name, sum(member.file_size for member in archive.infolist()), "expands to")
