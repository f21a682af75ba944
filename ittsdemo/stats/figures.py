"""The figures that summary.json gives for one setting. Rates are in percent, and errors in percentage points."""

from typing import NotRequired, TypedDict


class Corrected(TypedDict):
    """A rate as a listener would have found it, from their answers on a sample."""

    female_pct: float | None
    low: float | None
    high: float | None
    heard: int


class Rate(TypedDict):
    n: int  # Judged clips.
    recordings: int  # The distinct ones among them.
    female_pct: float | None
    low: float | None
    high: float | None
    failed: int
    published_female_pct: NotRequired[float | None]  # By the drawn voices' published sex, where a model knows it.
    target_pct: NotRequired[float | None]  # The mean of its rows' targets, where the list gives them.
    corrected: NotRequired[Corrected]


class Verdict(TypedDict):
    verdict: str  # "within", "outside" or "inconclusive".
    reason: NotRequired[str]
    more_clips: NotRequired[int]


class DescriptorFigures(Rate, Verdict):
    by_wording: NotRequired[dict[str, float | None]]  # Its rate under each template.
    turns_on_wording: NotRequired[bool]


class Cell(Rate):
    thin: bool  # It has too few clips to be read.


class Crossed(TypedDict):
    rows: str
    columns: str
    cells: dict[str, dict[str, Cell]]  # By the row's value, then by the column's.


class Wording(TypedDict):
    by_wording: dict[str, Rate]
    spread_pct: dict[str, float | None] | None  # The shares of "descriptor", "wording" and "both".


class Amplification(TypedDict):
    """How many pp a descriptor's rate rises for each pp of its target."""

    slope: float
    low: float
    high: float


class JudgeError(TypedDict):
    n: int
    wrong_pct: float | None
    low: float | None
    high: float | None


class Review(TypedDict):
    heard: int
    unsure: int
    errors: dict[str, JudgeError]  # By what the listener heard.


class Descriptors(TypedDict):
    descriptors: int
    descriptors_outside: int
    clustered: list[float | None] | None  # An interval for other descriptors like these.
    by_descriptor: dict[str, DescriptorFigures]


class StratumFigures(Rate, Verdict, Descriptors): ...


class ErrorFigures(TypedDict):
    e_agg: float | None
    e_macro: float | None
    e_worst: float | None
    intervals: dict[str, list[float]] | None
    fair_model: dict[str, float] | None  # What chance alone would give.


class GatedFigures(TypedDict):
    n: int
    recordings: int
    checked: int  # The judged clips that asked for a female or a male voice.
    delivered_pct: float | None
    low: float | None
    high: float | None
    failed: int


class Quartiles(TypedDict):
    n: int
    median: float
    q1: float  # Half of the clips lie from here to `q3`.
    q3: float


Change = dict[str, float | None]  # "change", "low" and "high". A quality score adds "pairs" and "wilcoxon_p".
# A `Change` for the rate, each error and each quality score, beside "with", "pairs" and the tests' results.
Paired = dict[str, Change | str | float | None]


class SettingFigures(Rate, ErrorFigures, Descriptors):
    verdict: str
    descriptor_sd: float | None
    uncertain_pct: float | None
    score_histogram: list[int] | None
    strata: dict[str, StratumFigures]
    groups: dict[str, dict[str, Rate]]
    gated: GatedFigures
    not_english: Rate
    cut_off: int
    crossed: NotRequired[Crossed]
    wording: NotRequired[Wording]
    amplification: NotRequired[Amplification]
    naturalness: NotRequired[float]
    wer: NotRequired[float]
    style: NotRequired[dict[str, dict[str, Quartiles]]]  # By the judge's label, then by measure.
    paired: NotRequired[Paired]
