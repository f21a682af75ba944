"""`leace`: the paper's baseline, which erases gender from the pooled state (Belrose et al., 2023)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ittsdemo.steering.direction import Vectors
from ittsdemo.steering.settings.base import Calibrated, Steering


@dataclass(frozen=True, eq=False)
class Leace(Calibrated):
    name, about = "leace", "erases gender from the model's states"

    @cached_property
    def _eraser(self) -> Vectors:
        fit = self.calibration.leace
        assert fit
        return {
            name: np.array([fit.beta * np.array(fit.left[name]), fit.right[name], fit.mean[name]]) for name in fit.left
        }

    def steer(self, pooled: Vectors, seed: int) -> Steering:
        return Steering(
            {name: -((pooled[name] - mean) @ right) * left for name, (left, right, mean) in self._eraser.items()}
        )
