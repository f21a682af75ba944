"""Descriptions that are plainly not English. The gate cannot read them, so they are left unsteered."""

import re
from functools import cache

from ittsdemo.paths import read_asset

_WORD = re.compile(r"[^\W\d_]+")


def plainly_not_english(description: str) -> bool:
    """Statistical detectors guess wildly at three words, so this looks only for plain signs."""
    if not description.isascii():
        letters = [character for character in description if character.isalpha()]
        if sum(not letter.isascii() for letter in letters) > 0.4 * len(letters):
            return True
    english, sure, likely = _cue_words()
    words = _WORD.findall(description.lower())
    if sure.isdisjoint(words) and likely.isdisjoint(words):
        return False
    # Before a capital, "de", "la" or "van" is most often part of a name.
    following = [*_WORD.findall(description)[1:], ""]
    foreign = sum(
        1 if word in sure else 0.5 * (word in likely and not after.istitle())
        for word, after in zip(words, following, strict=False)
    )
    return foreign >= 1 and foreign > sum(word in english for word in words) + (words[0] == "a")


@cache
def _cue_words() -> tuple[frozenset[str], ...]:
    words = read_asset("languages.json")
    return tuple(frozenset(words[kind]) for kind in ("english", "sure", "likely"))
