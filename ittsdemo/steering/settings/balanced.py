"""`balanced`: a seeded draw picks an α that makes the voice female or one that makes it male."""

from dataclasses import dataclass

from ittsdemo.runtime.seeds import uniform
from ittsdemo.steering.direction import Vectors
from ittsdemo.steering.settings.base import Calibrated, Setting, Steering


@dataclass(frozen=True, eq=False)
class Balanced(Calibrated):
    name, about = "balanced", "a fair draw"

    def sides(self) -> list[tuple[float, Setting]]:
        fit = self.calibration.balanced
        assert fit
        female, male = (
            self.calibration.replace(balanced=fit.model_copy(update={"female_odds": odds})) for odds in (1, 0)
        )
        return [(fit.female_odds, Balanced(female)), (1 - fit.female_odds, Balanced(male))]

    def steer(self, pooled: Vectors, seed: int) -> Steering:
        fit = self.calibration.balanced
        assert fit
        steps = fit.female_ward if uniform(seed, "setting") < fit.female_odds else fit.male_ward
        return self._along(self.calibration.along_axis(steps))
