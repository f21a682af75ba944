"""The bounded disk cache of clips, scores and states, shared by all processes."""

import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import diskcache

from ittsdemo.runtime.errors import UserError, first_line
from ittsdemo.runtime.limits import limit
from ittsdemo.runtime.paths import cache_dir


class Cache:
    """Bytes by key. An entry that was damaged on disk counts as missing, and is made again."""

    def __init__(self, folder: Path, megabytes: int) -> None:
        self._folder = folder
        with self._explained():
            self._entries = diskcache.Cache(str(folder), size_limit=megabytes * 10**6)

    def get(self, key: str) -> bytes | None:
        with self._explained():
            entry = self._entries.get(key, retry=True)
        if isinstance(entry, bytes) and entry[:4] == _checksum(entry[4:]):
            return entry[4:]
        return None

    def names(self) -> list[str]:
        with self._explained():
            return list(self._entries)

    def put(self, key: str, value: bytes) -> None:
        with self._explained():
            self._entries.set(key, _checksum(value) + value, retry=True)

    def put_all(self, values: Mapping[str, bytes]) -> None:
        """In one transaction, which is quicker than one each."""
        if values:
            with self._explained(), self._entries.transact(retry=True):
                for key, value in values.items():
                    self.put(key, value)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """It may lie on another disk than the user's own files, so its place is part of the cause."""
        try:
            yield
        except (OSError, sqlite3.DatabaseError) as error:
            raise UserError(
                f"The cache in {self._folder} cannot be used ({first_line(error)}). It is safe to delete, or free some "
                "space, or set ITTSDEMO_CACHE to another folder. Finished work is kept."
            ) from error


def _checksum(value: bytes) -> bytes:
    return zlib.crc32(value).to_bytes(4, "big")


def open_cache(kind: str) -> Cache:
    """Kinds are bounded apart, so that bulky audio never pushes out the scores."""
    return _open(cache_dir() / kind, limit("CACHE_MB"))


_open = cache(Cache)
