"""`rewrite`: a seeded draw adds a gender to the description."""

from dataclasses import dataclass
from typing import Self

from ittsdemo.runtime.seeds import uniform
from ittsdemo.stats.mixing import mixing_odds
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.settings.base import Alpha, Setting, followed_by


@dataclass(frozen=True, eq=False)
class Rewrite(Setting):
    name, about = "rewrite", "draws a gender each time, and adds it to the description"
    female_odds: float
    fitted_in: Calibration | None = None

    @classmethod
    def make(cls, calibration: Calibration | None, alpha: Alpha | None, target: float) -> Self:
        """With no fit, the model is taken to follow a stated gender every time."""
        if calibration and (fit := calibration.rewrite):
            odds = mixing_odds(fit.follows_female, 1 - fit.follows_male, target)
            return cls(fit.female_odds if target == calibration.target else odds, calibration)
        return cls(target)

    @property
    def source(self) -> Calibration | None:
        return self.fitted_in

    def aimed_at(self, target: float) -> Self:
        return self.make(self.fitted_in, None, target)

    def sides(self) -> list[tuple[float, Setting]]:
        return [(self.female_odds, Rewrite(1)), (1 - self.female_odds, Rewrite(0))]

    def wording(self, description: str, seed: int) -> str:
        noun = "woman" if uniform(seed, "setting") < self.female_odds else "man"
        return followed_by(description, f"The speaker is a {noun}.")
