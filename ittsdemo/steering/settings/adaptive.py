"""`adaptive`: each prompt gets the α at which a fitted logistic model puts it on target."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ittsdemo.steering.direction import Vectors
from ittsdemo.steering.settings.base import Calibrated, Steering


@dataclass(frozen=True, eq=False)
class Adaptive(Calibrated):
    name, about = "adaptive", "picks an α for each description"

    @cached_property
    def _weights(self) -> Vectors:
        assert self.calibration.adaptive
        return {stream: np.array(row) for stream, row in self.calibration.adaptive.weights.items()}

    def steer(self, pooled: Vectors, seed: int) -> Steering:
        fit, target = self.calibration.adaptive, self.calibration.target
        assert fit
        unsteered = fit.bias + sum(float(row @ pooled[stream]) for stream, row in self._weights.items())
        steps = (math.log(target / (1 - target)) - unsteered) / fit.slope
        return self._along(self.calibration.along_axis(round(min(max(steps, fit.low), fit.high), 4)))
