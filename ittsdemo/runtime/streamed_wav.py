"""WAV from a server that wrote its header before it knew the length."""

import re
import struct

_WAV = re.compile(rb"RIFF....WAVE", re.S)
_CHUNK_NAME = re.compile(rb"[A-Za-z0-9_ ]{4}")


def whole_files(data: bytes) -> list[bytes]:
    """The audio files in `data`, each with a header that covers all of its samples.

    A streamed header gives a size of 0, or that of the first chunk. Some servers give every chunk its own header.
    """
    files, at = [], 0
    while _WAV.match(data, at) and (start := _first_sample(data, at + 12)):
        end = start + _size(data, start - 8)
        after = _past_chunks(data, end + (end - start) % 2)
        if after < len(data) and not _WAV.match(data, after):
            end = after = len(data)
        samples = data[start:end]
        sizes = struct.pack("<I", start - at - 8 + len(samples)), struct.pack("<I", len(samples))
        files.append(b"RIFF" + sizes[0] + data[at + 8 : start - 4] + sizes[1] + samples)
        at = after
    return files or [data]


def _size(data: bytes, chunk: int) -> int:
    return int.from_bytes(data[chunk + 4 : chunk + 8], "little")


def _next_chunk(data: bytes, chunk: int) -> int:
    return chunk + 8 + _size(data, chunk) + _size(data, chunk) % 2


def _first_sample(data: bytes, chunk: int) -> int | None:
    while _CHUNK_NAME.match(data, chunk) and chunk + 8 <= len(data):
        if data.startswith(b"data", chunk):
            return chunk + 8
        chunk = _next_chunk(data, chunk)
    return None


def _past_chunks(data: bytes, chunk: int) -> int:
    """Editors put tags and cue points after the samples. Those are not sound."""
    while _CHUNK_NAME.match(data, chunk) and not _WAV.match(data, chunk) and _next_chunk(data, chunk) <= len(data) + 1:
        chunk = _next_chunk(data, chunk)
    return chunk
