"""Words that a user adds to the gate, or takes out of it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ittsdemo.runtime.errors import InputError
from ittsdemo.steering.gate.plain_text import plain, unaccented

_MOST_WORDS, _LONGEST = 5000, 100
# A run of letters or of digits, or one other character. Scripts without spaces are read a character at a time.
_TOKEN = re.compile(r"(?:[^\W\d_\u0e00-\u0eff\u3040-\u9fff]|[\u0300-\u036f])+|\d+|[^\s_.-]")


class GateWords(NamedTuple):
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()


def parse_gate_words(text: str) -> GateWords:
    """Each line holds words or phrases with commas between. A minus before one removes it, and # starts a comment."""
    added, removed = dict[tuple[str, ...], str](), dict[tuple[str, ...], str]()
    for number, line in enumerate(text.splitlines(), 1):
        entries = [" ".join(entry.split()) for entry in line.partition("#")[0].split(",") if entry.strip()]
        if len({entry[0] in "-−–" for entry in entries}) > 1:
            raise InputError(f"Line {number} both adds and removes. Put a minus before each word to remove.")
        for entry in entries:
            word, (into, other) = entry.lstrip("+-−– "), (removed, added) if entry[0] in "-−–" else (added, removed)
            if not (tokens := _tokens(word)) or len(word) > _LONGEST or not word.isprintable():
                raise InputError(f"Line {number} holds {entry[:40]!r}, which is not a word or a short phrase.")
            if tokens in other:
                raise InputError(f"{word!r} is both added and removed (line {number}).")
            into.setdefault(tokens, word)
    if len(added) + len(removed) > _MOST_WORDS:
        raise InputError(f"There are over {_MOST_WORDS:,} gate words, which is the limit.")
    # They are sorted, so that a run still resumes after its file was put in another order.
    return GateWords(tuple(sorted(added.values())), tuple(sorted(removed.values())))


class Phrases:
    """Finds whole words and phrases, whatever their case, accents and spacing."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = set(filter(None, map(_tokens, phrases)))
        self._lengths = set(map(len, self._phrases))

    def found_in(self, description: str) -> Iterator[tuple[int, int]]:
        """The start and end of each."""
        if not self._phrases:
            return
        text, origins = plain(description)
        tokens = list(_TOKEN.finditer(text))
        words = tuple(unaccented(token[0].casefold()) for token in tokens)
        for length in self._lengths:
            for at in range(len(words) - length + 1):
                if words[at : at + length] in self._phrases:
                    yield origins[tokens[at].start()], origins[tokens[at + length - 1].end() - 1] + 1


def _tokens(phrase: str) -> tuple[str, ...]:
    return tuple(unaccented(token.casefold()) for token in _TOKEN.findall(plain(phrase)[0]))
