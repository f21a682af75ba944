"""Text with its typographic forms undone, so that one spelling of a word finds them all."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

# Only Latin letters and their accents, since unspaced scripts run right up to an English word.
WORD = re.compile("[A-Za-zß-öø-ɏØ\u0300-\u036f]+")
_ACCENTS = {**dict.fromkeys(range(0x300, 0x370)), **str.maketrans({"ı": "i", "ł": "l", "đ": "d", "ß": "ss"})}

Span = tuple[int, int, str]  # A start, an end and a gender.


def plain(description: str) -> tuple[str, Sequence[int]]:
    """The plain text, and where in the description each of its characters came from."""
    if description.isascii():
        return description, range(len(description))
    pieces = list(map(_plain_character, description))
    return "".join(pieces), [at for at, piece in enumerate(pieces) for _ in piece]


def unaccented(text: str) -> str:
    """Takes plain text, in which an accent is a character of its own."""
    return text if text.isascii() else text.translate(_ACCENTS)


@lru_cache(maxsize=4096)
def _plain_character(character: str) -> str:
    if character in "’‘ʼ´`":
        return "'"
    if character in "-‐‑":
        return "-"
    category = unicodedata.category(character)
    if category == "Pd":
        return "–"  # A dash is kept apart from a hyphen, or "a man—made nervous" would read as "man-made".
    return "" if category == "Cf" else unicodedata.normalize("NFKD", character)
