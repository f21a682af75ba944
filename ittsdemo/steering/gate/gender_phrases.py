"""Words that are read with their neighbours: phrases that state a gender, and fixed phrases that state none."""

import re
from collections import defaultdict
from functools import cache

from ittsdemo.runtime.paths import read_asset
from ittsdemo.steering.gate.gender_words import entries
from ittsdemo.steering.gate.plain_text import WORD, Span, plain, unaccented

_JOINER = r"[\s\-–_/'.]{1,3}"


def phrase_at(word: re.Match[str]) -> Span | None:
    """The phrase that begins with this word. A fixed phrase has "" for its gender."""
    first = word[0].lower()
    if first in _by_first_word():
        for pattern, gender in _compiled(first):
            if found := pattern.match(word.string, word.start()):
                return *found.span(), gender
    return None


@cache
def phrase_cues() -> frozenset[str]:
    """Every phrase that states a gender holds one of these words."""
    longest = {max(reversed(words), key=len) for words, _ in _stating_phrases()}
    return frozenset(longest | set(read_asset("gate.json")["patterns"]))


@cache
def _stating_phrases() -> list[tuple[list[str], str]]:
    forms = {form: gender for entry, gender in entries() for form in (entry, unaccented(entry))}
    return [(words, gender) for form, gender in forms.items() if len(words := WORD.findall(form)) > 1]


@cache
def _by_first_word() -> dict[str, list[tuple[str, str]]]:
    source, patterns = read_asset("gate.json"), defaultdict(list)
    for phrase in (plain(phrase)[0] for phrase in source["fixed_phrases"]):
        # After a space, a hyphen ties the last word to the next one instead: "a mother tongue-tied with fear".
        patterns[WORD.findall(phrase)[0]].append((re.escape(phrase) + "(?!-)" * (" " in phrase), ""))
    for words, gender in sorted(_stating_phrases(), key=lambda phrase: -len(phrase[0])):
        patterns[words[0]].append((_JOINER.join(words), gender))
    for first, by_gender in source["patterns"].items():
        patterns[first] += [(pattern, gender) for gender, pattern in by_gender.items()]
    return dict(patterns)


@cache
def _compiled(first: str) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(f"(?:{pattern})(?![a-z])", re.I), gender) for pattern, gender in _by_first_word()[first]]
