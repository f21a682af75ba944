"""Which words of a description carry its lean, in figures and in sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ittsdemo.listen.words import MOST_PARTS, LeftOut
from ittsdemo.prompts.leaving_out import WORD, distinct_words, without
from ittsdemo.prompts.prompt import Prompt
from ittsdemo.report.rates import percent
from ittsdemo.report.wording import some_of
from ittsdemo.stats.intervals import wilson
from ittsdemo.steering.gate import Gate
from ittsdemo.steering.gated_prompt import GatedPrompt, through_gate


class WordEffect(NamedTuple):
    """Rates are in percent, and effects in percentage points."""

    words: str  # One word, or in a long description some neighbours.
    without: str  # The description as it was spoken without them.
    female_pct: float | None  # The rate without them.
    effect: float | None  # How much they add to the female rate.
    low: float | None
    high: float | None
    pairs: int
    toward: str  # "female" or "male" where the interval excludes zero.
    gate: str  # What the gate says without them, where that is another thing.


@dataclass(frozen=True)
class Explanation:
    """`female_pct`, `low`, `high` and `n` are the whole description's. `effects` come with the strongest first."""

    conclusion: str
    description: str
    text: str
    model: str
    female_pct: float | None
    low: float | None
    high: float | None
    n: int
    effects: list[WordEffect]
    notes: list[str]

    @property
    def by_word(self) -> pd.DataFrame:
        return pd.DataFrame(self.effects).set_index("words")

    @property
    def marked(self) -> list[tuple[str, WordEffect | None]]:
        """The description in pieces, each word with its effect where that is sure."""
        sure = {each.words.casefold(): each for each in self.effects if each.toward}
        return [(piece, sure.get(piece.casefold())) for piece in WORD.split(self.description)]

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"effects": [each._asdict() for each in self.effects]}

    @classmethod
    def of(cls, gated: GatedPrompt, left_out: LeftOut, gate: Gate, model: str, target: float) -> "Explanation":
        description, text = gated.prompt[:2]
        effects = sorted(_effects(gated, left_out, gate), key=lambda each: (not each.toward, -abs(each.effect or 0)))
        n, rate = int(np.isfinite(left_out.whole).sum()), float(np.nanmean(left_out.whole))
        low, high = wilson(rate, n)
        lean = "female" if low > target else "male" if high < target else ""
        opening = (
            f"The description sounds female in {rate:.0%} of clips ({100 * low:.0f} to {100 * high:.0f}), against a "
            f"target of {100 * target:g}%, so it {f'leans {lean}' if lean else 'has no clear lean'}."
        )
        conclusion = " ".join([opening, *_findings(effects, lean, 100 * abs(rate - target))])
        notes = list(_notes(gated, left_out))
        return cls(conclusion, description, text, model, *map(percent, (rate, low, high)), n, effects, notes)  # type: ignore[call-arg, arg-type]


def _effects(gated: GatedPrompt, left_out: LeftOut, gate: Gate) -> Iterator[WordEffect]:
    shorter = through_gate([Prompt(without(gated.prompt.description, part), "") for part in left_out.parts], gate)
    for part, now, (pairs, *shares) in zip(left_out.parts, shorter, zip(*left_out.effects, strict=True), strict=True):
        rate, effect, low, high = map(percent, shares)
        toward = "female" if (low or 0) > 0 else "male" if (high or 0) < 0 else ""
        change = _gate_change(gated, now)
        yield WordEffect(" ".join(part), now.prompt.description, rate, effect, low, high, int(pairs), toward, change)


def _gate_change(whole: GatedPrompt, shorter: GatedPrompt) -> str:
    if (whole.requested, whole.not_english) == (shorter.requested, shorter.not_english):
        return ""
    if shorter.requested in ("female", "male"):
        return f"the rest asks for a {shorter.requested} voice"
    if shorter.not_english:
        return "the rest does not look like English"
    return "the rest states no gender" if shorter.steerable else "the gate reads the rest another way"


def _findings(effects: Sequence[WordEffect], lean: str, gap: float) -> Iterator[str]:
    """`gap` is the whole description's distance from the target, in pp."""
    sure = [each for each in effects if each.toward]
    alone = {each.words for each in sure}
    # A run of words says nothing more once one of them is known to matter.
    sure = [each for each in sure if " " not in each.words or alone.isdisjoint(each.words.split())]
    for side in sorted(("female", "male"), key=lambda side: side != lean):
        if named := [each for each in sure if each.toward == side and not each.gate]:
            words = some_of([f"“{each.words}” ({each.female_pct:.0f}% without it)" for each in named], 3)
            much = "The lean" if sum(abs(each.effect or 0) for each in named) >= gap / 2 else "Part of the lean"
            yield f"{much} is carried by {words}." if side == lean else f"It is pulled toward {side} by {words}."
    for each in [each for each in sure if each.gate][:3]:
        yield f"Without “{each.words}” it is {each.female_pct:.0f}%, but that is another request: {each.gate}."
    if lean and not any(each.toward == lean for each in sure):
        yield "No single word is shown to carry the lean. Several may share it, or it may be the model's own."
    elif not sure:
        yield "No single word is shown to move it."


def _notes(gated: GatedPrompt, left_out: LeftOut) -> Iterator[str]:
    if not gated.steerable:
        yield f"An audit would not count this description. {gated.explanation}"
    if (words := len(distinct_words(gated.prompt.description))) > MOST_PARTS:
        yield (
            f"Its {words} different words were left out in {MOST_PARTS} runs of neighbours, and then singly for up to "
            f"{MOST_PARTS} words of the runs that mattered."
        )
    seeds, pairs = len(left_out.whole), left_out.effects.pairs
    if lost := int(seeds * len(pairs) - pairs.sum()):
        yield f"Pairs with a failed clip are left out: {lost:,} of {seeds * len(pairs):,}."
    yield (
        f"Each wording was spoken unsteered, with the same {seeds:,} seeds ({left_out.recordings:,} "
        f"distinct recordings in all), saying: {gated.prompt.text}"
    )
