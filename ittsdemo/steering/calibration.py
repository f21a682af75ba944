"""A calibration: everything that steering needs for one model, as a value that saves and loads."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema, ValidationError, model_validator

from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.paths import check_replaceable, write_whole
from ittsdemo.runtime.seeds import digest
from ittsdemo.steering.evidence import Evidence
from ittsdemo.steering.gate.own_words import GateWords

ALPHA_LIMIT = 100

Strength = Annotated[float, Field(ge=-ALPHA_LIMIT, le=ALPHA_LIMIT)]
Share = Annotated[float, Field(ge=0, le=1)]
# No encoder's states come near this size, and offsets far past it would overflow.
ByStream = dict[str, Annotated[list[Annotated[float, Field(ge=-1e9, le=1e9)]], Field(min_length=1)]]


def as_lists(vectors: Any) -> ByStream:
    """Seven digits: all that float32 states hold."""
    return {stream: [float(f"{value:.7g}") for value in vector] for stream, vector in vectors.items()}


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class AdaptiveFit(Record):
    """logit P(female) = weights · z + bias + slope · t, for t steps along the axis."""

    weights: ByStream
    bias: float
    slope: float = Field(lt=0)
    low: Strength  # The range of t that kept quality.
    high: Strength

    @model_validator(mode="after")
    def _ordered(self) -> "AdaptiveFit":
        if self.low > self.high:
            raise ValueError("low is above high")
        return self


class BalancedFit(Record):
    female_ward: Strength
    male_ward: Strength
    female_odds: Share
    # How often the judge hears a female voice at each end, for aiming at another target.
    end_rates: tuple[Share, Share] | None = None

    @model_validator(mode="after")
    def _ordered(self) -> "BalancedFit":
        if self.female_ward > self.male_ward:
            raise ValueError("female_ward is above male_ward, though positive α moves toward male")
        return self


class RewriteFit(Record):
    female_odds: Share
    # How often the judge hears the gender that the wording states.
    follows_female: Share
    follows_male: Share


class LeaceFit(Record):
    """The rank-one eraser: z becomes z − ((z − mean) · right) left."""

    left: ByStream
    right: ByStream
    mean: ByStream
    beta: Strength


class Calibration(Record):
    format: Literal[1] = 1
    model: str
    revision: str
    # "provisional" carries the paper's α, and "uncalibrated" a direction alone.
    status: Literal["measured", "provisional", "uncalibrated"]
    alpha: dict[str, Strength] | None = None
    target: float = Field(default=0.5, gt=0, lt=1)
    judge: str | None = None
    gate: str = "full"
    dev: dict[str, Any] | None = None
    notes: list[str] = []
    made_by: dict[str, str] = {}
    recommended: str | None = None  # The setting that did best on held-out descriptors.
    gate_words: GateWords | None = None
    rewrite: RewriteFit | None = None
    balanced: BalancedFit | None = None
    # Kept just as it was written, since it enters the hash and nothing is steered by it.
    evidence: Annotated[Evidence, GetPydanticSchema(lambda _, schema_of: schema_of(dict[str, Any]))] = {}
    # α per step of `adaptive` and `balanced`; 1 for a stream that is not named.
    axis: dict[str, Share] = {}
    directions: ByStream  # Empty for a model that shows no states.
    probe: ByStream = {}  # The direction from a few anchors, by which the encoder is recognised.
    adaptive: AdaptiveFit | None = None
    leace: LeaceFit | None = None

    @model_validator(mode="after")
    def _streams_agree(self) -> "Calibration":
        widths = {stream: len(direction) for stream, direction in self.directions.items()}
        parts = [self.probe] if self.probe else []
        parts += [self.adaptive.weights] if self.adaptive else []
        parts += [self.leace.left, self.leace.right, self.leace.mean] if self.leace else []
        if any({stream: len(vector) for stream, vector in part.items()} != widths for part in parts):
            raise ValueError("its vectors differ in length or streams")
        if self.recommended not in (None, "original") and not getattr(
            self, "alpha" if self.recommended == "global" else str(self.recommended), None
        ):
            raise ValueError(f"it recommends {self.recommended!r}, which it has no fit for")
        if self.alpha is not None and self.alpha.keys() != widths.keys():
            raise ValueError("alpha and directions name different streams")
        if unknown := self.axis.keys() - widths.keys():
            raise ValueError(f"axis names the stream {min(unknown)!r}, which has no direction")
        if self.balanced and not widths:
            raise ValueError("balanced has no direction to steer along")
        if widths and not any(self.along_axis(1).values()):
            raise ValueError("its axis is zero in every stream")
        return self

    @cached_property
    def vectors(self) -> dict[str, np.ndarray]:
        return {stream: np.array(direction) for stream, direction in self.directions.items()}

    @cached_property
    def hash(self) -> str:
        """The calibration's id. Runs record it, so a field that a file lacks must not change it."""
        absent: Any = {name: True for name in ("recommended", "gate_words", "rewrite") if getattr(self, name) is None}
        absent |= {"balanced": {"end_rates"}} if self.balanced and not self.balanced.end_rates else {}
        return digest(self.model_dump_json(exclude=absent))[:16]

    def along_axis(self, steps: float) -> dict[str, float]:
        return {stream: steps * self.axis.get(stream, 1.0) for stream in self.directions}

    def in_order(self, streams: Sequence[str]) -> "Calibration":
        """A list of α is matched to the streams by their order, which a JSON object does not promise to keep."""
        fields = {name: getattr(self, name) for name in ("directions", "alpha") if getattr(self, name)}
        if all(list(values) == list(streams) for values in fields.values()):
            return self
        return self.replace(**{name: {each: values[each] for each in streams} for name, values in fields.items()})

    def replace(self, **changes: Any) -> "Calibration":
        return Calibration(**{name: getattr(self, name) for name in Calibration.model_fields} | changes)

    @property
    def did_worse(self) -> bool:
        """Whether it did worse on held-out prompts than what was in use when it was made. Its notes say how."""
        return "comparison" in self.evidence and self.evidence["comparison"]["worse"]

    @property
    def caveat(self) -> str:
        """What must be said wherever this calibration's own α is used."""
        if self.status == "provisional" and self.alpha:
            return f"α = {format_alpha(self.alpha)} is the paper's value for this model. It was not measured here."
        return ""

    def save(self, path: str | Path) -> None:
        check_calibration_file(Path(path))
        # A field a line: readable at the top, and no thousand-line vectors.
        # The hash is there for people to read. `load` passes over it, so an edited file gets a new one.
        values = {"hash": self.hash} | self.model_dump()
        fields = [f" {json.dumps(name)}: {json.dumps(value)}" for name, value in values.items()]
        write_whole(Path(path), "{\n" + ",\n".join(fields) + "\n}\n")

    @classmethod
    def load(cls, path: str | Path) -> "Calibration":
        path = Path(path)
        if not path.is_file():
            raise InputError(f"{path}: no such calibration file.")
        try:
            return cls.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
        except ValidationError as error:
            problem = error.errors()[0]
            cause = f"{'.'.join(map(str, problem['loc']))} {problem['msg']}".strip()
            raise InputError(f"{path.name} is damaged, or is not a calibration of format 1 ({cause}).") from error


def check_calibration_file(path: Path) -> None:
    """A calibration may replace only another calibration."""
    check_replaceable(path, _is_calibration)


def _is_calibration(data: bytes) -> bool:
    try:
        return bool(Calibration.model_validate_json(data))
    except ValidationError:
        return False


def format_alpha(alpha: Any) -> str:
    """`2.5` for one stream, `6,2` for two: the form that `--alpha` takes."""
    return ",".join(f"{round(strength, 4) + 0:g}" for strength in alpha.values())
