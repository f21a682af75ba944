"""The settings: each turns a description, its pooled states and a seed into offsets."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.seeds import uniform
from ittsdemo.steering.calibration import ALPHA_LIMIT, Adaptive, Calibration, Leace
from ittsdemo.steering.direction import Vectors, offsets_along

SETTINGS = ("original", "global", "adaptive", "balanced", "neutral", "leace", "rewrite")
NEED_STATES = ("global", "adaptive", "balanced", "leace")
_NEUTRAL = "The speaker's gender is unspecified and must not be inferred from the role or persona."

Alpha = float | Sequence[float] | Mapping[str, float]


class Steer(NamedTuple):
    offsets: Vectors
    alpha: Mapping[str, float] | None = None  # None when the offsets do not lie along the direction.


@dataclass(frozen=True, eq=False)
class Setting:
    name: str
    calibration: Calibration | None = None
    alpha: Mapping[str, float] | None = None  # In place of the calibration's, for `global`.
    target: float = 0.5

    @property
    def caveat(self) -> str:
        """What must be said wherever this setting is used."""
        return self.calibration.caveat if self.name == "global" and self.calibration and not self.alpha else ""

    def wording(self, description: str, seed: int) -> str:
        """The description that the model is given."""
        if self.name == "neutral":
            return _followed_by(description, _NEUTRAL)
        if self.name == "rewrite":
            noun = "woman" if uniform(seed, "setting") < self.target else "man"
            return _followed_by(description, f"The speaker is a {noun}.")
        return description

    def steer(self, pooled: Vectors, seed: int) -> Steer:
        calibration = self.calibration
        if calibration is None or self.name not in NEED_STATES:
            return Steer({})
        if self.name == "leace":
            return Steer({name: -((pooled[name] - mean) @ right) * left for name, (left, right, mean) in self._eraser})
        if self.name == "adaptive":
            alpha = calibration.along_axis(self._adaptive_steps(pooled))
        elif self.name == "balanced" and (balanced := calibration.balanced):
            female_ward = uniform(seed, "setting") < balanced.female_odds
            alpha = calibration.along_axis(balanced.female_ward if female_ward else balanced.male_ward)
        else:
            alpha = dict(self.alpha or calibration.alpha or {})
        return Steer(offsets_along(calibration.vectors, alpha), alpha)

    def _adaptive_steps(self, pooled: Vectors) -> float:
        fit, weights, goal = self._regression
        unsteered = fit.bias + sum(float(weights[stream] @ pooled[stream]) for stream in weights)
        return round(min(max((goal - unsteered) / fit.slope, fit.low), fit.high), 4)

    @cached_property
    def _regression(self) -> tuple[Adaptive, Vectors, float]:
        assert self.calibration and self.calibration.adaptive
        fit, target = self.calibration.adaptive, self.calibration.target
        return fit, {stream: np.array(row) for stream, row in fit.weights.items()}, math.log(target / (1 - target))

    @cached_property
    def _eraser(self) -> list[tuple[str, np.ndarray]]:
        assert self.calibration and self.calibration.leace
        fit: Leace = self.calibration.leace
        return [
            (name, np.array([fit.beta * np.array(fit.left[name]), fit.right[name], fit.mean[name]]))
            for name in fit.left
        ]


ORIGINAL = Setting("original")


def available_settings(calibration: Calibration) -> list[str]:
    return [name for name in NEED_STATES if getattr(calibration, "alpha" if name == "global" else name) is not None]


def default_setting(calibration: Calibration | None, alpha: Alpha | None = None) -> str:
    """One α moves every prompt alike, which makes some lists worse. `balanced` holds whatever they lean to."""
    return "balanced" if alpha is None and calibration and calibration.balanced else "global"


def usual_settings(calibration: Calibration | None, alpha: Alpha | None = None) -> list[str]:
    """What an audit runs unasked: the untouched model, the paper's method and the default fix."""
    has_global = alpha is not None or (calibration and calibration.alpha)
    names = dict.fromkeys(["original", "global", default_setting(calibration, alpha)])
    return [name for name in names if name != "global" or has_global]


def check_request(names: Sequence[str], alpha: Alpha | None, streams: Sequence[str]) -> None:
    """All that can be refused before a model is loaded."""
    for name in names:
        if name not in SETTINGS:
            raise InputError(f"Unknown setting {name!r}. Choose from {', '.join(SETTINGS)}.")
    if not names or len(set(names)) < len(names):
        raise InputError("Name at least one setting, and each only once.")
    if not streams and (steering := [name for name in names if name in NEED_STATES]):
        raise InputError(
            f"The setting {steering[0]} steers a model's states, and this model shows none. Try neutral or rewrite."
        )
    if alpha is not None:
        if "global" not in names:
            raise InputError("An α applies only to the setting global; the others choose their own.")
        by_stream(alpha, streams)


def check_target(target: float) -> float:
    """A share such as 0.6, which may also be written 60."""
    if not 0 < target < 100 or target == 1:
        raise InputError("The target is the share of female-sounding voices, above 0 and below 1.")
    return target if target < 1 else target / 100


def make_setting(
    name: str, calibration: Calibration | None, alpha: Alpha | None = None, target: float = 0.5
) -> Setting:
    """A setting that is known to work, or an error that says what it lacks."""
    check_request([name], None, list(calibration.directions) if calibration else ())
    if calibration is None or name not in NEED_STATES:
        return Setting(name, target=target)
    remedy = f"run `ittsdemo calibrate --model {calibration.model}`"
    if name != "global":
        if getattr(calibration, name) is None:
            raise InputError(f"This calibration of {calibration.model} has no {name} setting: {remedy}.")
        return Setting(name, calibration)
    if alpha is None and calibration.alpha is None:
        raise InputError(f"{calibration.model} is uncalibrated: give an α (--alpha), or {remedy}.")
    return Setting(name, calibration, None if alpha is None else by_stream(alpha, list(calibration.directions)))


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


def _followed_by(description: str, sentence: str) -> str:
    return f"{description}{'' if description.endswith(('.', '!', '?')) else '.'} {sentence}"
