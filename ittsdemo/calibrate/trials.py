"""Trying a setting on dev prompts: the one way that any search learns about a model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from ittsdemo.calibrate.budget import Budget
from ittsdemo.models.protocol import ClipSpec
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
_FEWEST_FOR_COLLAPSE = 20
# The judge is sure of a score this near to 0 or 1. No voice that it ever mishears comes within 0.03 on any built-in
# transcript, so the labels are those that the replaced transcripts would get.
_SURE = 0.02
_USUAL_BUDGET = Budget()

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
    def female(self) -> int:
        return sum(female for female, _ in self.counts.values())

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
        counts = [
            each for each in (*self.counts.values(), (self.female, self.judged)) if each[1] >= _FEWEST_FOR_COLLAPSE
        ]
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
        budget: Budget = _USUAL_BUDGET,
        replaced_texts: Mapping[str, str] = {},
    ) -> None:
        self.renderer, self.base, self.weights, self.target = renderer, base, weights, base.target
        self.prompts, self.seed = stratified(prompts), seed
        self._quality, self._progress, self._replaced_texts = quality, progress, replaced_texts
        self.outcomes: dict[Point, Outcome] = {}
        self.probes: list[tuple[float, Outcome]] = []  # Steps along the axis, tried on prompts other than dev's.
        self.labels: list[Label] = []
        self.budget, self.uncharged = budget, 0
        self._has_heard_a_voice = False
        self._asked: set[int] = set()

    @property
    def spent(self) -> int:
        """The distinct clips asked for, all of which a model whose clips never repeat must synthesise."""
        return len(self._asked)

    @property
    def clips_left(self) -> int:
        return max(0, self.budget.clips + self.uncharged - self.spent)

    def draws(self, start: int, count: int, prompts: Sequence[Prompt] | None = None) -> list[Draw]:
        """A stretch of the endless sequence of the prompts, repeated with fresh seeds."""
        prompts = prompts or self.prompts
        chosen = islice(cycle(prompts), start % len(prompts), start % len(prompts) + count)
        return [(prompt, prompt.clip_seed(self.seed, (start + at) // len(prompts))) for at, prompt in enumerate(chosen)]

    def alpha(self, point: Point) -> dict[str, float]:
        return dict(zip(self.base.directions, point, strict=True))

    def setting(self, point: Point) -> Setting:
        return Global(self.base, self.alpha(point))

    def along(self, steps: float) -> Point:
        return tuple(round(alpha, 4) + 0.0 for alpha in self.base.along_axis(steps).values())

    def at(self, steps: float) -> Setting:
        return Global(self.base, self.base.along_axis(steps))

    def on_axis(self) -> tuple[list[Label], np.ndarray]:
        """The labels whose α lies on the axis, and how many steps along it each is."""
        unit, points = np.array(self.along(1)), np.array([label.point for label in self.labels])
        steps = points @ unit / (unit @ unit)
        kept = np.flatnonzero(np.abs(points - steps[:, None] * unit).max(axis=1) < 1e-3)
        return [self.labels[at] for at in kept], steps[kept]

    def pooled(self, prompts: Sequence[Prompt]) -> Iterator[Mapping[str, np.ndarray]]:
        for chunk in in_chunks(prompts, 100, "Encoding dev prompts", self._progress):
            for steered in self.renderer.specs([self._request((prompt, 0), ORIGINAL) for prompt in chunk]):
                yield steered.spec.conditioning.pooled

    def measure(self, point: Point, labels: int, start: int = 0) -> Outcome:
        """Bring a point up to `labels` labels. Points measured from the same start share their seeds."""
        point = tuple(round(alpha, 4) + 0.0 for alpha in point)
        outcome = self.outcomes.setdefault(point, Outcome(self.weights, self.target))
        draws = self.draws(start + outcome.tried, max(0, labels - outcome.tried))
        self.run(self.setting(point), draws, f"Trying α = {format_alpha(self.alpha(point))}", outcome)
        return outcome

    def run(self, setting: Setting, draws: Sequence[Draw], stage: str, outcome: Outcome | None = None) -> Outcome:
        outcome, fault = outcome or Outcome(self.weights, self.target), ""
        learnable = isinstance(setting, Calibrated) and setting.calibration.directions == self.base.directions
        for (prompt, _), (spec, alpha), clip in self.clips(setting, draws, stage):
            label = clip.judgement.label
            outcome.add(prompt.stratum, label)
            if learnable and alpha is not None and label != "failed":
                self.labels.append(Label(prompt, spec.conditioning.pooled, tuple(alpha.values()), label == "female"))
            self._has_heard_a_voice, fault = self._has_heard_a_voice or label != "failed", clip.fault or fault
        if outcome.tried and not self._has_heard_a_voice:
            raise UserError(
                f"The judge heard no voice in any clip, so this model cannot be calibrated. {fault}".strip()
            )
        return outcome

    def keeps_quality(self, setting: Setting, outcome: Outcome) -> bool:
        """The result is noted on the outcome."""
        outcome.quality = outcome.quality or self.quality(setting)
        return outcome.quality is None or outcome.quality["kept"]

    def quality(self, setting: Setting) -> QualityCheck | None:
        """Against the original, on the same prompts and seeds. None when quality is not being checked."""
        if self._quality is None:
            return None
        check = self._quality_check(setting, self._quality, own_texts=False)
        # On a few transcripts, one misheard word could rule out a voice.
        is_final = check["kept"] or not self._replaced_texts
        return check if is_final else self._quality_check(setting, self._quality, own_texts=True)

    def _quality_check(self, setting: Setting, quality: Quality, own_texts: bool) -> QualityCheck:
        def scores(side: Setting) -> np.ndarray:
            """[clips, 2]. A clip that cannot be scored gets the worst of each scale, which is 1."""
            scorers = [quality.naturalness, quality.wer]
            clips = self.clips(side, self._quality_draws(), "Checking quality", scorers, own_texts)
            return np.nan_to_num(np.array([clip.scores for _, _, clip in clips], float), nan=1)

        changes = np.sum([chance * scores(side) for chance, side in setting.sides()], axis=0) - scores(ORIGINAL)
        (naturalness, wer), noise = changes.mean(axis=0), changes.std(axis=0, ddof=1) / np.sqrt(len(changes))
        # Scores vary much from clip to clip, so a setting is ruled out only a standard error past a margin.
        kept = naturalness + noise[0] >= NATURALNESS_MARGIN and wer - noise[1] <= WER_MARGIN
        return {
            "predictor": quality.predictor,
            "naturalness_change": round(float(naturalness), 4),
            "wer_change": round(float(wer), 4),
            "kept": bool(kept),
        }

    def quality_clips_wanted(self, settings: Iterable[Setting]) -> int:
        """How many new clips `quality` would make for these."""
        if self._quality is None:
            return 0
        draws = self._quality_draws()
        sides = [side for setting in settings for _, side in setting.sides()]
        firsts = self.renderer.specs([self._request(draws[-1], side) for side in sides])
        return len(draws) * sum(_key(each.spec) not in self._asked for each in firsts)

    def _quality_draws(self) -> list[Draw]:
        """They are always the benchmark's dev. On a list's one transcript, one misheard word would rule out a voice."""
        return self.draws(0, self.budget.quality_clips, stratified(benchmark("dev").prompts))

    def _request(self, draw: Draw, setting: Setting, own_text: bool = False) -> ClipRequest:
        (description, text, *_), seed = draw
        return ClipRequest(description, text if own_text else self._replaced_texts.get(text, text), seed, setting)

    def clips(
        self,
        setting: Setting,
        draws: Sequence[Draw],
        stage: str,
        scorers: Sequence[Scorer] = (),
        own_texts: bool = False,
    ) -> Iterator[tuple[Draw, SteeredSpec, Clip]]:
        done = 0
        for chunk in in_chunks(draws, PASS):
            self._progress(stage, done, len(draws))
            specs = self.renderer.specs([self._request(draw, setting, own_texts) for draw in chunk])
            clips = self.renderer.render([steered.spec for steered in specs], scorers)
            made = []
            for steered, clip in zip(specs, clips, strict=True):
                made.append(clip)
                if not own_texts:  # Such a draw was counted when it said the replacement.
                    self._asked.add(_key(steered.spec))
                self._progress(stage, done := done + 1, len(draws))
            yield from zip(chunk, specs, made if scorers else self._rechecked(setting, chunk, made), strict=True)

    def _rechecked(self, setting: Setting, draws: Sequence[Draw], clips: Sequence[Clip]) -> list[Clip]:
        """The label of a voice that the judge is not sure of turns on the words, so it says its own after all."""
        unsure = {
            at: self._request(draw, setting, own_text=True)
            for at, (draw, clip) in enumerate(zip(draws, clips, strict=True))
            if draw[0].text in self._replaced_texts
            and ((score := clip.judgement.p_female) is None or _SURE < score < 1 - _SURE)
        }
        specs = self.renderer.specs(list(unsure.values())) if unsure else []
        again = dict(zip(unsure, self.renderer.render([steered.spec for steered in specs]), strict=True))
        return [again.get(at, clip) for at, clip in enumerate(clips)]


def _key(spec: ClipSpec) -> int:
    return hash((spec.conditioning.utterance, spec.seed, *(offset.tobytes() for offset in spec.offsets.values())))
