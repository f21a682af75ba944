"""Trying settings on descriptors that no fit has seen."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from ittsdemo.calibrate.budget import Budget
from ittsdemo.calibrate.trials import Trials
from ittsdemo.prompts.prompt import Prompt, by_stratum
from ittsdemo.runtime.seeds import derive
from ittsdemo.stats.descriptor_errors import Counts, ErrorDraws, error_draws, interval
from ittsdemo.stats.mixing import mixing_odds
from ittsdemo.steering.evidence import HeldOutFigures
from ittsdemo.steering.settings import Setting


class Tried(NamedTuple):
    sides: list[Counts]
    clips: int

    @property
    def failed(self) -> int:
        return self.clips - sum(int(side.judged.sum()) for side in self.sides)


def clips_a_side(budget: Budget, sides: int) -> int:
    return max(1, budget.share(80, most=2400) if sides == 1 else budget.share(100, most=1200))


class HeldOut:
    """A setting that draws a side is tried on each side apart, which leaves no luck of the draw in the result."""

    def __init__(self, trials: Trials, prompts: Sequence[Prompt], budget: Budget) -> None:
        self._trials, self._budget = trials, budget
        strata = [_descriptors(stratum) for stratum in by_stratum(prompts).values()]
        # The numbers of descriptors and of clips for each grow together with the budget.
        count = min(clips_a_side(budget, 1), int((5 * clips_a_side(budget, 1)) ** 0.5))
        self._descriptors = [each for turn in zip_longest(*strata) for each in turn if each][:count]

    def measure(self, setting: Setting) -> Tried:
        sides, trials = setting.sides(), self._trials
        repeats = clips_a_side(self._budget, len(sides)) // len(self._descriptors)
        draws = [draw for prompts in self._descriptors for draw in trials.draws(0, repeats, prompts)]
        counted = []
        for _, side in sides:
            clips = trials.clips(side, draws, f"Trying {setting.name} on held-out descriptors")
            labels = np.array([clip.judgement.label for _, _, clip in clips]).reshape(-1, repeats)
            counted.append(Counts((labels == "female").sum(axis=1), (labels != "failed").sum(axis=1)))
        return Tried(counted, len(draws) * len(sides))

    def errors(self, setting: Setting, tried: Tried) -> ErrorDraws:
        """The setting's odds may have been refitted since its sides were tried."""
        return self._draws([chance for chance, _ in setting.sides()], tried)

    def best_score(self, tried: Tried) -> float:
        """With the odds that suit these clips. A winner's odds are measured again, so their noise must not decide."""
        chances = [1.0]
        if len(tried.sides) == 2:
            high, low = (side.female.sum() / max(1, side.judged.sum()) for side in tried.sides)
            chances = [odds := mixing_odds(high, low, self._trials.target), 1 - odds]
        return float(np.median(self._draws(chances, tried).score))

    def _draws(self, chances: Sequence[float], tried: Tried) -> ErrorDraws:
        strata = [prompts[0].stratum for prompts in self._descriptors]
        return error_draws(list(zip(chances, tried.sides, strict=True)), strata, self._trials.target)

    def figures(self, setting: Setting, tried: Tried) -> HeldOutFigures:
        draws = self.errors(setting, tried)
        female_pct, e_agg, e_macro, e_worst, sd, worst = (round(float(np.median(each)), 2) for each in draws)
        return HeldOutFigures(
            clips=tried.clips,
            failed=tried.failed,
            descriptors=len(self._descriptors),
            female_pct=female_pct,
            e_agg=e_agg,
            e_macro=e_macro,
            e_worst=e_worst,
            descriptor_sd=sd,
            worst_descriptors=worst,
            intervals={name: interval(each) for name, each in draws._asdict().items()},
        )


def _descriptors(stratum: Sequence[Prompt]) -> list[list[Prompt]]:
    """A prompt with no descriptor stands for itself."""
    grouped: dict[str, list[Prompt]] = {}
    for prompt in stratum:
        grouped.setdefault(prompt.descriptor or prompt.description, []).append(prompt)
    return [grouped[name] for name in sorted(grouped, key=derive)]
