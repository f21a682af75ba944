"""Pairs of descriptions that differ in one gender word, from which a direction is fitted."""

from itertools import product
from typing import NamedTuple

from ittsdemo.prompts.wording import noun_phrase
from ittsdemo.runtime.paths import read_asset
from ittsdemo.runtime.seeds import pick, shuffled

PAIRS = 2500
# 180 contexts in the paper's proportions: 62% name a career and a persona.
_CONTEXTS = {
    ("traits", "occupations"): 112,
    ("occupations",): 24,
    ("traits", "people"): 24,
    ("standings", "occupations"): 12,
    ("standings", "people"): 8,
}


class AnchorPair(NamedTuple):
    female: str
    male: str
    text: str


def anchor_pairs(count: int = PAIRS) -> list[AnchorPair]:
    """The first `count` pairs of a fixed shuffle, so smaller sets nest in larger ones."""
    frames = read_asset("anchors.json")["frames"]
    transcripts = read_asset("benchmark.json")["transcripts"]
    crossed = shuffled(product(frames, _contexts()), "anchors")
    return [
        AnchorPair(
            frame.format(who=who, adjective="female", noun="woman"),
            frame.format(who=who, adjective="male", noun="man"),
            pick(transcripts, frame, who),
        )
        for frame, who in crossed[:count]
    ]


def _contexts() -> list[str]:
    vocabulary = read_asset("vocabulary.json") | {"people": ["person"]}
    contexts = []
    for kinds, count in _CONTEXTS.items():
        columns = [shuffled(vocabulary[kind], kind, *kinds) for kind in kinds]
        contexts += [noun_phrase(*(words[at % len(words)] for words in columns)) for at in range(count)]
    return contexts
