"""The lexical gate: a description that states a gender is never steered."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from ittsdemo.errors import InputError
from ittsdemo.paths import read_asset

LEXICONS = ("full", "paper")
_GENDERS = ("female", "male", "other")
_WORD = re.compile(r"[^\W\d_]+|[♀♂]")
_JOINER = re.compile(r"[\s\-_/']*")
# A name that is also a word ("Will", "Joy") is read as the word in these surroundings.
_WORD_AFTER = re.compile(
    r"(?:\b(?:an?|the|this|that|my|your|their|our|its|free|pure|sheer|great|wild"
    r"|iron|christmas|full of|tears of|sense of) +|\w-)$",
    re.I,
)
_WORD_BEFORE = {
    "will": r" +(?:you|it|we|i|they|this|that|the|an?|there|be|have|not|need|sound|speak|power|and determination)\b",
    "joy": r" +(?:and (?-i:[a-z]+)|in|of|fills|radiates|bubbles|should|must)\b|-",
    "rose": r" +(?:to|from|up|through|above|gardens?|petals?|bush(?:es)?|growers?|gold)\b|-",
    "bill": r" +(?:of|collectors?|the|me|payments?)\b",
    "carol": r" +(?:singers?|singing|service)\b",
    "mike": r" +(?:check|stand|technique)\b",
    "jordan": r" +(?:river|valley)\b",
}
_PLACE_AFTER = re.compile(r"\b(?:in|from|across|river|amman,?) +$", re.I)
_NAME_BEFORE = re.compile(r"'s\b| +(?:speaks|talks|says|reads|delivers|narrates|sounds|whispers|has)\b", re.I)
_NAME_AFTER = re.compile(r"\b(?:as|like|named|called|speaker:|voice:) *$", re.I)


class Match(NamedTuple):
    text: str
    start: int
    end: int
    gender: str  # "female", "male", "other" (non-binary or neutral) or "speaker" (a named voice).


class Decision(NamedTuple):
    matches: tuple[Match, ...]

    @property
    def bypass(self) -> bool:
        return bool(self.matches)

    @property
    def requested(self) -> str:
        """The gender that every match agrees on, "mixed" if they differ, or "" with no match."""
        genders = {match.gender for match in self.matches} - {"speaker"}
        if not genders:
            return "speaker" if self.matches else ""
        return genders.pop() if len(genders) == 1 else "mixed"

    def as_json(self) -> dict[str, Any]:
        return {"bypass": self.bypass, "matches": [match.text for match in self.matches]}


class Gate:
    def __init__(self, lexicon: str = "full", speaker_names: Sequence[str] = ()) -> None:
        if lexicon not in LEXICONS:
            raise InputError(f"Unknown lexicon {lexicon!r}. Choose from {', '.join(LEXICONS)}.")
        self.lexicon = lexicon
        self._names = frozenset(name.lower() for name in speaker_names)

    def __call__(self, description: str) -> Decision:
        if self.lexicon == "paper":
            found = _lexicon().paper.finditer(description)
            return Decision(tuple(Match(hit[0], hit.start(), hit.end(), str(hit.lastgroup)) for hit in found))
        text, origins = _plain(description)
        spans = sorted(self._spans(text))
        if spans:
            ordinary = [use.span() for use in _lexicon().ordinary_uses.finditer(text)]
            spans = [span for span in spans if not any(start <= span[0] < end for start, end in ordinary)]
        matches: list[Match] = []
        for start, end, gender in spans:
            start, end = origins[start], origins[end - 1] + 1
            if not matches or start >= matches[-1].end:
                matches.append(Match(description[start:end], start, end, gender))
        return Decision(tuple(matches))

    def _spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        lexicon = _lexicon()
        lowered = _WORD.findall(text.lower())
        # Most descriptions hold no word of interest, and an audit reads up to 200,000 of them.
        if lexicon.cues.isdisjoint(lowered) and self._names.isdisjoint(lowered) and not lexicon.ending.search(text):
            return
        words = list(_WORD.finditer(text))
        for at, word in enumerate(words):
            for last in range(min(at + 2, len(words) - 1), at - 1, -1):
                phrase = _JOINER.sub("", text[word.start() : words[last].end()]).lower()
                if (phrase, last - at + 1) in lexicon.phrases:
                    yield word.start(), words[last].end(), lexicon.phrases[phrase, last - at + 1]
                    break
            else:
                if lexicon.ending.search(word[0]):
                    yield *word.span(), "female"
                elif word[0].lower() in self._names and _is_name(word, text):
                    yield *word.span(), "speaker"
        for hit in lexicon.patterns.finditer(text):
            yield *hit.span(), str(hit.lastgroup)


def _is_name(word: re.Match[str], text: str) -> bool:
    """When in doubt a name is a name: leaving a prompt unsteered is the lesser error."""
    name, before, after = word[0].lower(), text[: word.start()], text[word.end() :]
    if name not in _WORD_BEFORE:
        return True
    if _WORD_AFTER.search(before) or (name == "jordan" and _PLACE_AFTER.search(before)):
        return False
    if _NAME_BEFORE.match(after):
        return True
    if re.match(_WORD_BEFORE[name], after, re.I) and not (word[0].istitle() and re.search(r"[a-z] $", before)):
        return False
    return word[0].istitle() or bool(_NAME_AFTER.search(before)) or (word[0].isupper() and not text.isupper())


def _plain(description: str) -> tuple[str, Sequence[int]]:
    """The text with typographic forms undone, and where each of its characters came from."""
    if description.isascii():
        return description, range(len(description))
    pieces = [(at, _plain_character(character)) for at, character in enumerate(description)]
    return "".join(piece for _, piece in pieces), [at for at, piece in pieces for _ in piece]


@cache
def _plain_character(character: str) -> str:
    if character in "’‘ʼ´":
        return "'"
    if unicodedata.category(character) == "Pd":
        return "-"
    parts = unicodedata.normalize("NFKD", character)
    return "".join(part for part in parts if unicodedata.category(part) not in ("Mn", "Cf"))


class _Lexicon(NamedTuple):
    paper: re.Pattern[str]
    phrases: dict[tuple[str, int], str]  # Gender by (the letters run together, the number of words).
    cues: frozenset[str]  # Every phrase and pattern holds one of these words.
    ending: re.Pattern[str]
    patterns: re.Pattern[str]
    ordinary_uses: re.Pattern[str]


@cache
def _lexicon() -> _Lexicon:
    source = read_asset("gate.json")
    phrases, cues = {}, set(source["pattern_cues"])
    for gender in _GENDERS:
        nouns = [form for noun in source["nouns"][gender] for form in (noun, _plural(noun))]
        prefixed = [prefix + noun for prefix in source["prefixes"] for noun in nouns]
        for entry in nouns + prefixed + source["as_written"][gender]:
            words = _WORD.findall(_plain(entry)[0])
            phrases["".join(words), len(words)] = gender
            cues.add(max(words, key=len))
    return _Lexicon(
        _by_gender(source["paper"]),
        phrases,
        frozenset(cues),
        re.compile(rf"(?:{'|'.join(source['female_endings'])})(?![a-z])", re.I),
        _by_gender(source["patterns"]),
        re.compile(rf"\b(?:{'|'.join(source['ordinary_uses'])})\b", re.I),
    )


def _by_gender(alternatives: dict[str, list[str]]) -> re.Pattern[str]:
    groups = "|".join(f"(?P<{gender}>{'|'.join(options)})" for gender, options in alternatives.items())
    return re.compile(rf"\b(?:{groups})\b", re.I)


def _plural(noun: str) -> str:
    for ending, plural in ((r"man$", "men"), (r"fe$", "ves"), (r"(?<![aeiou])y$", "ies"), (r"(s|ch|sh)$", r"\1es")):
        if re.search(ending, noun):
            return re.sub(ending, plural, noun)
    return noun + "s"
