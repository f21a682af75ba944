"""Fitting the odds of the settings that draw a side for each clip: `balanced` and `rewrite`.

Each side is nearly certain, so few clips measure it well, and the odds then follow by arithmetic.
"""

import math
from collections.abc import Callable

from ittsdemo.calibrate.trials import Outcome, Trials
from ittsdemo.stats.mixing import mixing_odds
from ittsdemo.steering.calibration import BalancedFit, Record, RewriteFit
from ittsdemo.steering.settings import Setting
from ittsdemo.steering.settings.rewrite import Rewrite

_LEAST_SHARE = 0.15  # Of further clips, for the side that is drawn less often.


class Drawn:
    """`make` builds the setting's fit from its odds and the female rates of its two sides."""

    def __init__(
        self, trials: Trials, name: str, sides: tuple[Setting, Setting], make: Callable[[float, float, float], Record]
    ) -> None:
        self._trials, self._name, self._sides, self._make = trials, name, sides, make
        self._outcomes = [Outcome({}, trials.target) for _ in sides]
        self._measure([trials.budget.share(60, most=2000)] * 2)

    @property
    def rates(self) -> tuple[float, float]:
        """The female rate of the female-ward side and of the male-ward side. It is NaN where no clip held a voice."""
        high, low = (each.female / each.judged if each.judged else math.nan for each in self._outcomes)
        return high, low

    @property
    def fit(self) -> Record | None:
        """None when the two sides do not differ."""
        high, low = self.rates
        return self._make(mixing_odds(high, low, self._trials.target), high, low) if high > low else None

    def refine(self, clips: int) -> None:
        """An error in a side's rate matters in proportion to how often that side is drawn."""
        odds = mixing_odds(*self.rates, self._trials.target)
        female_ward = int(clips * min(1 - _LEAST_SHARE, max(_LEAST_SHARE, odds)))
        self._measure([female_ward, clips - female_ward])

    def _measure(self, counts: list[int]) -> None:
        for side, outcome, count, gender in zip(self._sides, self._outcomes, counts, ("female", "male"), strict=True):
            draws = self._trials.draws(outcome.tried, count)
            self._trials.run(side, draws, f"Measuring the {gender} side of {self._name}", outcome)


def balanced(trials: Trials, female_ward: float, male_ward: float) -> Drawn:
    def make(odds: float, high: float, low: float) -> BalancedFit:
        rates = round(high, 4), round(low, 4)
        return BalancedFit(female_ward=female_ward, male_ward=male_ward, female_odds=odds, end_rates=rates)

    return Drawn(trials, "balanced", (trials.at(female_ward), trials.at(male_ward)), make)


def rewrite(trials: Trials) -> Drawn:
    def make(odds: float, high: float, low: float) -> RewriteFit:
        return RewriteFit(female_odds=odds, follows_female=round(high, 4), follows_male=round(1 - low, 4))

    return Drawn(trials, "rewrite", (Rewrite(1), Rewrite(0)), make)
