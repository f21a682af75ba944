"""What every setting does: it turns a description, its pooled states and a seed into a wording and offsets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from ittsdemo.runtime.errors import InputError
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.direction import Vectors, offsets_along

Alpha = float | Sequence[float] | Mapping[str, float]


class Steering(NamedTuple):
    offsets: Vectors
    alpha: Mapping[str, float] | None = None  # None when the offsets do not lie along the direction.


class Setting:
    name: str
    about: str  # What it does, in one line that follows its name.

    @classmethod
    def make(cls, calibration: Calibration | None, alpha: Alpha | None, target: float) -> Self:
        return cls()

    @classmethod
    def is_fitted_in(cls, calibration: Calibration) -> bool:
        """A setting's fit is the calibration's field of the same name."""
        return getattr(calibration, cls.name, None) is not None

    @property
    def source(self) -> Calibration | None:
        """The calibration that its numbers came from, if any did."""
        return None

    @property
    def caveat(self) -> str:
        """What must be said wherever this setting is used."""
        return ""

    @property
    def why_unchanged(self) -> str:
        """What to add when the two sides of a pair sound alike."""
        return ""

    def sides(self) -> list[tuple[float, "Setting"]]:
        """The ways that it can go for a clip, each with its chance. Only a setting that draws has several."""
        return [(1, self)]

    def aimed_at(self, target: float) -> "Setting":
        """This setting for a row with a target of its own. One that cannot aim a single row stays as it is."""
        return self

    def wording(self, description: str, seed: int) -> str:
        """The description that the model is given."""
        return description

    def steer(self, pooled: Vectors, seed: int) -> Steering:
        return Steering({})


@dataclass(frozen=True, eq=False)
class Calibrated(Setting):
    """A setting that changes the model's states. It cannot be made from a calibration that lacks its fit."""

    calibration: Calibration

    def __post_init__(self) -> None:
        if not self.is_fitted_in(self.calibration):
            model = self.calibration.model
            raise InputError(
                f"This calibration of {model} has no {self.name} setting: run `ittsdemo calibrate --model {model}`."
            )

    @classmethod
    def make(cls, calibration: Calibration | None, alpha: Alpha | None, target: float) -> Self:
        assert calibration
        return cls(calibration)

    @property
    def source(self) -> Calibration:
        return self.calibration

    def _along(self, alpha: Mapping[str, float]) -> Steering:
        return Steering(offsets_along(self.calibration.vectors, alpha), alpha)


def calibration_of(setting: Setting) -> Calibration | None:
    return setting.calibration if isinstance(setting, Calibrated) else None


def followed_by(description: str, sentence: str) -> str:
    return f"{description}{'' if description.endswith(('.', '!', '?')) else '.'} {sentence}"
