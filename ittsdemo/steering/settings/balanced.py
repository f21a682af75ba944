"""`balanced`: a seeded draw picks an α that makes the voice female or one that makes it male."""

from dataclasses import dataclass

from ittsdemo.runtime.seeds import uniform
from ittsdemo.steering.direction import Vectors
from ittsdemo.steering.settings.base import Calibrated, Steering


@dataclass(frozen=True, eq=False)
class Balanced(Calibrated):
    name, about = "balanced", "a fair draw"

    def steer(self, pooled: Vectors, seed: int) -> Steering:
        fit = self.calibration.balanced
        assert fit
        steps = fit.female_ward if uniform(seed, "setting") < fit.female_odds else fit.male_ward
        return self._along(self.calibration.along_axis(steps))
