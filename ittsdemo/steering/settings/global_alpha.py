"""`global`: the paper's method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from ittsdemo.runtime.errors import Hint, InputError
from ittsdemo.steering.calibration import ALPHA_LIMIT, Calibration
from ittsdemo.steering.direction import Vectors
from ittsdemo.steering.settings.base import Alpha, Calibrated, Steering


@dataclass(frozen=True, eq=False)
class Global(Calibrated):
    name, about = "global", "uses one α for every description, as the paper does"
    given: Mapping[str, float] | None = None  # In place of the calibration's α.

    def __post_init__(self) -> None:
        if not self.alpha:
            model = self.calibration.model
            advice = f"run `ittsdemo calibrate --model {model}`, or give an α."
            raise InputError(f"{model} is uncalibrated: {advice}", Hint("alpha"))

    @classmethod
    def is_fitted_in(cls, calibration: Calibration) -> bool:
        return calibration.alpha is not None

    @classmethod
    def make(cls, calibration: Calibration | None, alpha: Alpha | None, target: float) -> Self:
        assert calibration
        return cls(calibration, None if alpha is None else by_stream(alpha, list(calibration.directions)))

    @property
    def alpha(self) -> dict[str, float]:
        return dict(self.given or self.calibration.alpha or {})

    @property
    def caveat(self) -> str:
        return "" if self.given else self.calibration.caveat

    @property
    def why_unchanged(self) -> str:
        return "" if self.given else "One α moves every prompt the same way, whichever way the prompt leans."

    def steer(self, pooled: Vectors, seed: int) -> Steering:
        return self._along(self.alpha)


def by_stream(alpha: Alpha, streams: Sequence[str]) -> dict[str, float]:
    if isinstance(alpha, Mapping):
        values = [alpha[stream] for stream in streams] if alpha.keys() == set(streams) else []
    else:
        values = list(alpha) if isinstance(alpha, Sequence) else [alpha]
    if len(values) != len(streams):
        raise InputError(f"This model takes one α for each of its streams: {', '.join(streams)}.")
    if not all(abs(value) <= ALPHA_LIMIT for value in values):
        raise InputError(f"α must be a number from −{ALPHA_LIMIT} to {ALPHA_LIMIT}.")
    return dict(zip(streams, map(float, values), strict=True))


def parse_alpha(text: str) -> list[float]:
    """As it is typed: `2.5` for one stream, and `6,2` for two."""
    return [float(part) for part in text.replace("−", "-").split(",")]
