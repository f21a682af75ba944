"""Genders stated outside the Latin alphabet: in emoji, and in the words of other scripts."""

import re
from collections.abc import Iterator
from functools import cache

from ittsdemo.runtime.paths import read_asset
from ittsdemo.steering.gate.plain_text import Span, plain

# A picture with its skin tone and variation selector. Zero-width joiners make one emoji of several.
_PICTURE = "[\u2600-\u27bf\U0001f300-\U0001faff][\U0001f3fb-\U0001f3ff\ufe0e\ufe0f]*"
_EMOJI = re.compile(f"{_PICTURE}(?:\u200d{_PICTURE})*")


def emoji_spans(description: str) -> Iterator[Span]:
    """Takes the description as typed, since plain text has lost its joiners."""
    for emoji in _EMOJI.finditer(description):
        # A sign decides the gender of the picture that it is joined to.
        deciding = [sign for sign in "♀♂" if sign in emoji[0]] or emoji[0]
        if genders := {gender for gender, listed in _emoji().items() if not listed.isdisjoint(deciding)}:
            yield *emoji.span(), genders.pop() if len(genders) == 1 else "mixed"


def script_spans(text: str) -> Iterator[Span]:
    """Stems match anywhere, since these scripts inflect their words or put no spaces between them."""
    genders, stems = _stems()
    return ((*stem.span(), genders[stem[0]]) for stem in stems.finditer(text.lower()))


@cache
def _emoji() -> dict[str, frozenset[str]]:
    return {gender: frozenset(listed) for gender, listed in read_asset("gate.json")["emoji"].items()}


@cache
def _stems() -> tuple[dict[str, str], re.Pattern[str]]:
    scripts = read_asset("gate.json")["other_scripts"].values()
    genders = {plain(stem)[0]: gender for script in scripts for gender, stems in script.items() for stem in stems}
    return genders, re.compile("|".join(sorted(genders, key=len, reverse=True)))
