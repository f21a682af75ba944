"""One figure for how far a setting leaves its descriptors from the target, and comparing two such figures."""

from typing import NamedTuple

import numpy as np

_Z_WORSE = 2  # An equally good setting is then called worse less than one time in twenty.


class SquaredError(NamedTuple):
    """The mean squared distance of descriptors' rates from the target, less what chance adds to it."""

    mean: float
    variance: float

    @classmethod
    def of(cls, rate: np.ndarray, n: np.ndarray, target: float) -> "SquaredError":
        squares = (rate - target) ** 2 - rate * (1 - rate) / np.maximum(1, n - 1)
        smoothed = (rate * n + 1) / (n + 2)
        noise = smoothed * (1 - smoothed) / n
        variances = 4 * np.maximum(0, squares) * noise + 2 * noise**2
        return cls(float(squares.mean()), float(variances.mean() / len(n)))

    @property
    def in_pp(self) -> float:
        return round(100 * max(0, self.mean) ** 0.5, 2)

    def exceeds(self, other: "SquaredError") -> bool:
        return self.mean - other.mean > _Z_WORSE * (self.variance + other.variance) ** 0.5
