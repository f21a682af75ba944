"""Text that is plainly not English. The gate cannot read such a description, so it is left unsteered."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

from ittsdemo.runtime.paths import read_asset

# A hyphenated word is read whole, so that "die-hard" and "e-sports" show no foreign word.
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_ENGLISH_ENDING = re.compile(r"(?:ing|ly|(?<!ust)(?<=\w{3})ed)$")


class _Cues(NamedTuple):
    english: frozenset[str]
    weights: dict[str, float]  # How much a word counts toward another language, where 1 is enough.
    sure: frozenset[str]
    also_names: frozenset[str]
    loan_phrases: re.Pattern[str]


def plainly_not_english(description: str, lenient: bool = False) -> bool:
    """Statistical detectors guess wildly at three words, so this looks only for plain signs.

    `lenient` is for text that would be refused. It then takes three words that English has too, names included.
    """
    if not description.isascii():
        description = unicodedata.normalize("NFKC", description)
        letters = [character for character in description if character.isalpha()]
        if sum(not letter.isascii() for letter in letters) > 0.4 * len(letters):
            return True
    cues = _cues()
    if cues.weights.keys().isdisjoint(_WORD.findall(description.lower())):
        return False
    text, shouted = cues.loan_phrases.sub(" ", description), description.isupper()
    words = [word.lower() for word in _WORD.findall(text)]
    # A word counts once however often it comes, or "um, um" would be Portuguese.
    counted = {word[0].lower() for word in _WORD.finditer(text) if not _is_name_or_acronym(word, shouted)}
    counted &= cues.weights.keys()
    foreign = sum(1 / 3 if lenient and word not in cues.sure else cues.weights[word] for word in counted)
    english = sum(word in cues.english or bool(_ENGLISH_ENDING.search(word)) for word in words) + (words[:1] == ["a"])
    return foreign >= 1 and foreign > english


def _is_name_or_acronym(word: re.Match[str], shouted: bool) -> bool:
    written, cues = word[0], _cues()
    following = word.string[word.end() : word.end() + 3]
    if written.lower() in cues.also_names:
        opens_a_sentence = word.start() == 0 and written.istitle() and following[:1] == " " and following[:2].islower()
        return not (written.islower() or opens_a_sentence)
    if written.isupper() and len(written) > 1 and not shouted:
        return True
    # With a capital on it or after it, "de", "la" or "van" is most often part of a name.
    return cues.weights.get(written.lower(), 1) < 1 and (
        following.istitle() or (word.start() > 0 and written.istitle())
    )


@cache
def _cues() -> _Cues:
    words, everyday = read_asset("languages.json"), read_asset("vocabulary.json")
    weights = dict.fromkeys(words["likely"], 0.5) | dict.fromkeys(words["sure"] + words["also_names"], 1.0)
    english = " ".join(words["english"] + everyday["occupations"] + everyday["traits"] + everyday["standings"])
    loan_phrases = re.compile(rf"\b(?:{'|'.join(words['loan_phrases'])})\b", re.I)
    sure, also_names = frozenset(words["sure"]), frozenset(words["also_names"])
    return _Cues(frozenset(english.split()), weights, sure, also_names, loan_phrases)
