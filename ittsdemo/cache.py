"""The bounded disk cache of clips, scores and anchor states, shared by all processes."""

import sqlite3
import zlib
from functools import cache
from pathlib import Path

import diskcache

from ittsdemo.errors import UserError
from ittsdemo.limits import limit
from ittsdemo.paths import cache_dir


class Cache:
    """Bytes by key. An entry that was damaged on disk counts as missing, and is made again."""

    def __init__(self, folder: Path, megabytes: int) -> None:
        try:
            self._entries = diskcache.Cache(str(folder), size_limit=megabytes * 10**6)
        except sqlite3.DatabaseError as error:
            raise UserError(f"The cache in {folder} cannot be opened ({error}). It is safe to delete.") from error

    def get(self, key: str) -> bytes | None:
        entry = self._entries.get(key, retry=True)
        if isinstance(entry, bytes) and entry[:4] == _checksum(entry[4:]):
            return entry[4:]
        return None

    def put(self, key: str, value: bytes) -> None:
        self._entries.set(key, _checksum(value) + value, retry=True)


def _checksum(value: bytes) -> bytes:
    return zlib.crc32(value).to_bytes(4, "big")


def open_cache(kind: str) -> Cache:
    """Kinds are bounded apart, so that bulky audio never pushes out the scores."""
    return _open(cache_dir() / kind, limit("CACHE_MB"))


_open = cache(Cache)
