"""The lexical gate: a description that states a gender is never steered."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.paths import read_asset
from ittsdemo.steering.gate.gender_phrases import phrase_at, phrase_cues
from ittsdemo.steering.gate.gender_symbols import emoji_spans, script_spans
from ittsdemo.steering.gate.gender_words import spans_in_word
from ittsdemo.steering.gate.negation import with_negation
from ittsdemo.steering.gate.own_words import GateWords, Phrases
from ittsdemo.steering.gate.plain_text import WORD, Span, plain
from ittsdemo.steering.gate.shorthand import shorthand_spans
from ittsdemo.steering.gate.speaker_names import NO_SPEAKERS, SpeakerNames

LEXICONS = ("full", "paper")
_NO_GENDER = ("speaker", "added", "negated")


class Match(NamedTuple):
    text: str
    start: int
    end: int
    # "female", "male", "other" (non-binary), "mixed" (an emoji of both), "speaker" (a named voice),
    # "added" (one of the user's own words) or "negated".
    gender: str


class Decision(NamedTuple):
    matches: tuple[Match, ...]

    def __bool__(self) -> bool:
        return self.bypass

    @property
    def bypass(self) -> bool:
        return bool(self.matches)

    @property
    def requested(self) -> str:
        """The gender asked for, or "mixed" for several. With none, it is the kind of match, or "" if none."""
        found = {match.gender for match in self.matches}
        if genders := found.difference(_NO_GENDER):
            return genders.pop() if len(genders) == 1 else "mixed"
        return next((kind for kind in _NO_GENDER if kind in found), "")

    def as_json(self) -> dict[str, Any]:
        return {"bypass": self.bypass, "matches": [match.text for match in self.matches]}


class Gate:
    def __init__(
        self, lexicon: str = "full", speakers: SpeakerNames = NO_SPEAKERS, words: GateWords | None = None
    ) -> None:
        if lexicon not in LEXICONS:
            raise InputError(f"Unknown lexicon {lexicon!r}. Choose from {', '.join(LEXICONS)}.")
        self.lexicon = lexicon
        self.words = words if words and any(words) else None
        self._speakers = speakers
        self._added, self._removed = map(Phrases, words or GateWords())

    def __call__(self, description: str) -> Decision:
        if self.lexicon == "paper":
            found = [(*word.span(), str(word.lastgroup)) for word in _paper_words().finditer(description)]
        else:
            found = self._spans(description)
        found += [(start, end, "added") for start, end in self._added.found_in(description)]
        removed = list(self._removed.found_in(description))
        spans: list[Span] = []  # In order, and with no overlap.
        for start, end, gender in sorted(found, key=lambda span: (span[0], -span[1])):
            if (not spans or start >= spans[-1][1]) and not any(low <= start and end <= high for low, high in removed):
                spans.append((start, end, gender))
        if not spans:
            return Decision(())
        read = with_negation(description, spans)
        return Decision(tuple(Match(description[start:end], start, end, gender) for start, end, gender in read))

    def _spans(self, description: str) -> list[Span]:
        text, origins = plain(description)
        found = [*self._word_spans(text), *shorthand_spans(text)]
        if not description.isascii():
            found += script_spans(text)
            found = [(origins[start], origins[end - 1] + 1, gender) for start, end, gender in found]
            found += emoji_spans(description)
        return found

    def _word_spans(self, text: str) -> Iterator[Span]:
        words = WORD.findall(text)
        lowered = set(map(str.lower, words))
        # Most descriptions hold no word of interest, and an audit reads up to 200,000 of them.
        if (
            lowered.isdisjoint(phrase_cues())
            and lowered.isdisjoint(self._speakers.names)
            and not any(map(spans_in_word, words))
        ):
            return
        read_until = 0
        for word in WORD.finditer(text):
            at = word.start()
            if at < read_until:
                continue
            if phrase := phrase_at(word):
                _, read_until, gender = phrase
                if gender:
                    yield phrase
            elif self._speakers.names_one(word):
                yield *word.span(), "speaker"
            else:
                for start, end, gender in spans_in_word(word[0]):
                    yield at + start, at + end, gender


@cache
def _paper_words() -> re.Pattern[str]:
    groups = (f"(?P<{gender}>{'|'.join(words)})" for gender, words in read_asset("gate.json")["paper"].items())
    return re.compile(rf"\b(?:{'|'.join(groups)})\b", re.I)
