"""A description's words, and the description without some of them."""

import re
from collections.abc import Collection

from ittsdemo.prompts.wording import article

# A word keeps its hyphens, apostrophes and accents, and a number its decimal point.
_LETTERS = r"(?:[^\W_]|[\u0300-\u036f])+"
WORD = re.compile(rf"({_LETTERS}(?:(?:[-'’]|(?<=\d)[.,:](?=\d)){_LETTERS})*)")
_GAP = "\0"


def distinct_words(description: str) -> list[str]:
    """In order, each as it is first written. A repeated word is one word, or each copy would stand in for the other."""
    words: dict[str, str] = {}
    for word in WORD.findall(description):
        words.setdefault(word.casefold(), word)
    return list(words.values())


def without(description: str, words: Collection[str]) -> str:
    """Articles and punctuation are mended around the gaps, so that a change is the words' and not bad grammar's."""
    gone = {word.casefold() for word in words}
    text = WORD.sub(lambda word: _GAP if word[0].casefold() in gone else word[0], description)
    text = re.sub(rf"{_GAP}(?:[ ,]*{_GAP})*", _GAP, text)
    text = re.sub(rf"\({_GAP}\)|\"{_GAP}\"|“{_GAP}”", _GAP, text)
    text = re.sub(rf"(?:^|(?<=[,;:.!?] )){_GAP}[,;:.!?]+(?= )", _GAP, text)
    text = re.sub(rf"\b(an?) {_GAP},? (?=(\w\S*))", _with_article, text, flags=re.I)
    text = re.sub(rf"[,;:]? ?{_GAP}(?=[,;:.!?)]+(?: |$)|$)|(?<=[(“]){_GAP},? ", "", text)
    return " ".join(text.replace(_GAP, " ").split())


def _with_article(found: re.Match[str]) -> str:
    return f"{found[1][0]}{article(found[2])[1:]} "
