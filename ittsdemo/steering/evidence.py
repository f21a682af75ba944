"""What a calibration records of how it was chosen."""

from typing import NotRequired, TypedDict


class QualityCheck(TypedDict):
    predictor: str
    naturalness_change: float
    wer_change: float
    kept: bool


class Candidate(TypedDict):
    """One setting that was tried on dev. One of the last three fields says which."""

    labels: int
    failed: int
    female_pct: float | None
    e_agg: float
    e_macro: float
    e_worst: float
    objective: float
    collapsed: bool
    strata: dict[str, float]
    quality: QualityCheck | None
    alpha: NotRequired[dict[str, float]]
    steps: NotRequired[float]
    beta: NotRequired[float]


class HeldOutFigures(TypedDict):
    """One setting on held-out descriptors. Each figure is a posterior median, with its 95% interval in `intervals`."""

    clips: int
    failed: int
    descriptors: int
    female_pct: float
    e_agg: float
    e_macro: float
    e_worst: float
    descriptor_sd: float
    worst_descriptors: float  # The distance from the target that only one descriptor in twenty exceeds.
    intervals: dict[str, list[float]]
    quality: NotRequired[QualityCheck | None]
    kept: NotRequired[bool]  # Whether it kept quality, and so could be recommended.


class HeldOutError(TypedDict):
    hash: NotRequired[str | None]
    setting: str
    error: float  # How far the worst descriptors are from the target, in percentage points.


class Comparison(TypedDict):
    new: HeldOutError
    in_use: HeldOutError
    worse: bool


class Evidence(TypedDict, total=False):
    search: str
    search_labels: int
    all_labels: int
    seed: int
    judge_revision: str
    candidates: list[Candidate]
    ends: list[dict[str, float | QualityCheck | None]]
    end_candidates: list[Candidate]
    leace: list[Candidate]
    anchor_counts: list[dict[str, float | None]]
    held_out: dict[str, HeldOutFigures]
    comparison: Comparison
