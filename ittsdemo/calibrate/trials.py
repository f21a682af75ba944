"""Trying a setting on dev prompts: the one way that any search learns about a model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from ittsdemo.prompts.benchmark import benchmark
from ittsdemo.prompts.prompt import Prompt, stratified
from ittsdemo.render.renderer import Clip, Renderer
from ittsdemo.render.specs import ClipRequest, SteeredSpec
from ittsdemo.runtime.errors import UserError
from ittsdemo.runtime.progress import Progress, in_chunks, silent
from ittsdemo.scoring.quality import Quality, Scorer
from ittsdemo.stats.intervals import errors
from ittsdemo.steering.calibration import Calibration, format_alpha
from ittsdemo.steering.evidence import Candidate, QualityCheck
from ittsdemo.steering.settings import ORIGINAL, Calibrated, Setting
from ittsdemo.steering.settings.global_alpha import Global

PASS = 500  # Labels in one pass, as in the paper.
NATURALNESS_MARGIN, WER_MARGIN = -0.10, 0.03
_QUALITY_CLIPS = 150
_FEWEST_FOR_COLLAPSE = 20

Point = tuple[float, ...]  # One α a stream.
Draw = tuple[Prompt, int]  # A prompt and a seed.


class Label(NamedTuple):
    prompt: Prompt
    pooled: Mapping[str, np.ndarray]
    point: Point
    female: bool


@dataclass
class Outcome:
    """What a candidate did. `weights` are the strata's shares of the overall rate."""

    weights: Mapping[str, float]
    target: float
    counts: dict[str, list[int]] = field(default_factory=dict)  # [female, judged] by stratum.
    tried: int = 0
    quality: QualityCheck | None = None

    def add(self, stratum: str, label: str) -> None:
        self.tried += 1
        if label != "failed":
            count = self.counts.setdefault(stratum, [0, 0])
            count[0] += label == "female"
            count[1] += 1

    @property
    def judged(self) -> int:
        return sum(judged for _, judged in self.counts.values())

    @property
    def _rates(self) -> np.ndarray:
        return np.array([female / judged for female, judged in self.counts.values()] or [np.nan])

    @property
    def rate(self) -> float:
        weights = [self.weights.get(stratum, 1) for stratum in self.counts] or [1]
        return float(np.average(self._rates, weights=weights))

    @property
    def errors(self) -> tuple[float, ...]:
        return tuple(float(np.nan_to_num(error, nan=100)) for error in errors(self.rate, self._rates, self.target))

    @property
    def objective(self) -> float:
        """The paper's J = E_agg + E_macro."""
        return round(self.errors[0] + self.errors[1], 9)

    @property
    def collapsed(self) -> bool:
        """A stratum is all one label, or most clips hold no voice. A tiny stratum can be that by chance."""
        counts = [count for count in self.counts.values() if count[1] >= _FEWEST_FOR_COLLAPSE]
        return self.judged < self.tried / 2 or any(female in (0, judged) for female, judged in counts)

    def as_json(self) -> Candidate:
        e_agg, e_macro, e_worst = (round(error, 2) for error in self.errors)
        return {
            "labels": self.tried,
            "failed": self.tried - self.judged,
            "female_pct": round(100 * self.rate, 2) if self.judged else None,
            "e_agg": e_agg,
            "e_macro": e_macro,
            "e_worst": e_worst,
            "objective": round(self.objective, 2),
            "collapsed": self.collapsed,
            "strata": {name: round(100 * female / judged, 2) for name, (female, judged) in self.counts.items()},
            "quality": self.quality,
        }


class Trials:
    """Clips are cached by content, so a search that is run again resumes where it stopped."""

    def __init__(
        self,
        renderer: Renderer,
        base: Calibration,
        prompts: Sequence[Prompt],
        weights: Mapping[str, float],
        quality: Quality | None = None,
        seed: int = 0,
        progress: Progress = silent,
    ) -> None:
        self.renderer, self.base, self.weights, self.target = renderer, base, weights, base.target
        self.prompts, self.seed = stratified(prompts), seed
        self._quality, self._progress = quality, progress
        self.outcomes: dict[Point, Outcome] = {}
        self.probes: list[tuple[float, Outcome]] = []  # Steps along the axis, tried on prompts other than dev's.
        self.labels: list[Label] = []
        # This counts the clips asked for, all of which a model whose clips never repeat must synthesise.
        self.spent = 0

    def draws(self, start: int, count: int, prompts: Sequence[Prompt] | None = None) -> list[Draw]:
        """A stretch of the endless sequence of the prompts, repeated with fresh seeds."""
        prompts = prompts or self.prompts
        chosen = islice(cycle(prompts), start % len(prompts), start % len(prompts) + count)
        return [(prompt, prompt.clip_seed(self.seed, (start + at) // len(prompts))) for at, prompt in enumerate(chosen)]

    def alpha(self, point: Point) -> dict[str, float]:
        return dict(zip(self.base.directions, point, strict=True))

    def setting(self, point: Point) -> Setting:
        return Global(self.base, self.alpha(point))

    def pooled(self, prompts: Sequence[Prompt]) -> Iterator[Mapping[str, np.ndarray]]:
        for chunk in in_chunks(prompts, 100, "Encoding dev prompts", self._progress):
            for steered in self.renderer.specs([ClipRequest(*prompt[:2], 0, ORIGINAL) for prompt in chunk]):
                yield steered.spec.conditioning.pooled

    def measure(self, point: Point, labels: int, start: int = 0) -> Outcome:
        """Bring a point up to `labels` labels. Points measured from the same start share their seeds."""
        point = tuple(round(alpha, 4) + 0.0 for alpha in point)
        outcome = self.outcomes.setdefault(point, Outcome(self.weights, self.target))
        draws = self.draws(start + outcome.tried, max(0, labels - outcome.tried))
        self.run(self.setting(point), draws, f"Trying α = {format_alpha(self.alpha(point))}", outcome)
        return outcome

    def run(self, setting: Setting, draws: Sequence[Draw], stage: str, outcome: Outcome | None = None) -> Outcome:
        outcome = outcome or Outcome(self.weights, self.target)
        learnable = isinstance(setting, Calibrated) and setting.calibration.directions == self.base.directions
        for (prompt, _), (spec, alpha), clip in self._clips(setting, draws, stage):
            label = clip.judgement.label
            outcome.add(prompt.stratum, label)
            if learnable and alpha is not None and label != "failed":
                self.labels.append(Label(prompt, spec.conditioning.pooled, tuple(alpha.values()), label == "female"))
        self.spent += len(draws)
        if not self.labels and outcome.tried:
            raise UserError("The judge heard no voice in any dev clip, so this model cannot be calibrated.")
        return outcome

    def keeps_quality(self, setting: Setting, outcome: Outcome) -> bool:
        """Against the original, on the same prompts and seeds. The result is noted on the outcome.

        The prompts are always the benchmark's dev. On a user's one transcript or few voices, a single misheard word
        would count against every α that changes the voice.
        """
        if self._quality is None:
            return True
        if outcome.quality is None:
            scorers = [self._quality.naturalness, self._quality.wer]
            draws = self.draws(0, _QUALITY_CLIPS, stratified(benchmark("dev").prompts))
            before, after = (
                np.array([clip.scores for _, _, clip in self._clips(side, draws, "Checking quality", scorers)], float)
                for side in (ORIGINAL, setting)
            )
            # A clip that is too short to score gets the lowest naturalness on the scale.
            naturalness, wer = (np.nan_to_num(after, nan=1) - np.nan_to_num(before, nan=1)).mean(axis=0)
            outcome.quality = {
                "predictor": self._quality.predictor,
                "naturalness_change": round(float(naturalness), 4),
                "wer_change": round(float(wer), 4),
                "kept": bool(naturalness >= NATURALNESS_MARGIN and wer <= WER_MARGIN),
            }
        return outcome.quality["kept"]

    def _clips(
        self, setting: Setting, draws: Sequence[Draw], stage: str, scorers: Sequence[Scorer] = ()
    ) -> Iterator[tuple[Draw, SteeredSpec, Clip]]:
        done = 0
        for chunk in in_chunks(draws, PASS):
            self._progress(stage, done, len(draws))
            specs = self.renderer.specs([ClipRequest(*prompt[:2], seed, setting) for prompt, seed in chunk])
            clips = self.renderer.render([steered.spec for steered in specs], scorers)
            for each in zip(chunk, specs, clips, strict=True):
                done += 1
                yield each
                self._progress(stage, done, len(draws))
