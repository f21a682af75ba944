"""`balanced`: a seeded draw picks an α that makes the voice female or one that makes it male."""

from dataclasses import dataclass
from typing import Self

from ittsdemo.runtime.seeds import uniform
from ittsdemo.stats.mixing import mixing_odds
from ittsdemo.steering.calibration import BalancedFit
from ittsdemo.steering.direction import Vectors
from ittsdemo.steering.settings.base import Calibrated, Setting, Steering


@dataclass(frozen=True, eq=False)
class Balanced(Calibrated):
    name, about = "balanced", "draws a strong α each time, toward female or male"
    female_odds: float | None = None  # In place of the calibration's.

    @property
    def _fit(self) -> BalancedFit:
        assert self.calibration.balanced
        return self.calibration.balanced

    @property
    def _odds(self) -> float:
        return self._fit.female_odds if self.female_odds is None else self.female_odds

    def aimed_at(self, target: float) -> Self:
        """A fit that lacks the rates at its ends is taken to have ends that always decide the voice."""
        if target == self.calibration.target:
            return type(self)(self.calibration)
        high, low = self._fit.end_rates or (1, 0)
        return type(self)(self.calibration, mixing_odds(high, low, target))

    def sides(self) -> list[tuple[float, Setting]]:
        return [(self._odds, Balanced(self.calibration, 1)), (1 - self._odds, Balanced(self.calibration, 0))]

    def steer(self, pooled: Vectors, seed: int) -> Steering:
        steps = self._fit.female_ward if uniform(seed, "setting") < self._odds else self._fit.male_ward
        return self._along(self.calibration.along_axis(steps))
