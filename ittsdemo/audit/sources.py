"""Where an audit's clips come from, and the usual source: a model that speaks them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple, Protocol, TypedDict

from ittsdemo.audit.plan import PlannedDraw
from ittsdemo.audit.short_clips import ShortClips, can_shorten
from ittsdemo.render.renderer import Clip, Renderer
from ittsdemo.render.specs import ClipRequest
from ittsdemo.scoring.judge import Judge
from ittsdemo.scoring.quality import Quality, Scorer
from ittsdemo.steering.calibration import format_alpha
from ittsdemo.steering.settings import Setting

Job = tuple[PlannedDraw, Setting]
JOBS_AT_ONCE = 512


class Result(NamedTuple):
    job: Job
    clip: Clip
    alpha: str = ""
    scores: Mapping[str, float | None] = {}  # By their columns in clips.csv.


class SourceRecord(TypedDict, total=False):
    model: str
    revision: str
    precision: str
    judge: str
    judge_revision: str
    quality: dict[str, str] | None
    adapter_version: int
    device: str


class Source(Protocol):
    record: SourceRecord
    short_clips: ShortClips | None
    jobs_at_once: int

    def results(self, jobs: Sequence[Job], audio: bool) -> Iterator[Result]:
        """One result a job, in order."""


def quality_scorers(quality: Quality | None, draw: PlannedDraw) -> dict[str, Scorer]:
    """Pitch and pace cost little, so every clip that counts is measured for them."""
    if not quality or not draw.gated.steerable:
        return {}
    from ittsdemo.scoring.style import STYLE_SCORERS

    return ({"naturalness": quality.naturalness, "wer": quality.wer} if draw.scored_for_quality else {}) | STYLE_SCORERS


def scorer_record(judge: Judge, quality: Quality | None) -> SourceRecord:
    scorers = {"naturalness": quality.predictor, "wer": quality.wer.revision} if quality else None
    return {"judge": judge.name, "judge_revision": judge.revision, "quality": scorers}


class Spoken:
    def __init__(self, renderer: Renderer, quality: Quality | None = None, whole_clips: bool = True) -> None:
        self.renderer, self._quality, model = renderer, quality, renderer.model
        # A batch is judged while the next is spoken, but only among the jobs of one call.
        self.jobs_at_once = max(JOBS_AT_ONCE, 4 * model.batch_size)
        shortens = not (whole_clips or quality) and can_shorten(model, renderer.judge)
        self.short_clips = ShortClips(renderer) if shortens else None
        self.record: SourceRecord = {
            "model": model.card.name,
            "revision": model.revision,
            "precision": model.precision,
        }
        self.record |= scorer_record(renderer.judge, quality)
        self.record |= {"adapter_version": model.card.version, "device": model.device}

    def results(self, jobs: Sequence[Job], audio: bool = False) -> Iterator[Result]:
        for scorers, alike in groupby(jobs, lambda job: quality_scorers(self._quality, job[0])):
            group = list(alike)
            clip_requests = [ClipRequest.of(draw.gated, draw.seed, setting) for draw, setting in group]
            specs = self.renderer.specs(clip_requests)
            if self.short_clips:
                clips = self.short_clips.render([steered.spec for steered in specs])
            else:
                clips = self.renderer.render([steered.spec for steered in specs], list(scorers.values()), audio)
            for job, steered, clip in zip(group, specs, clips, strict=True):
                yield Result(job, clip, format_alpha(steered.alpha or {}), dict(zip(scorers, clip.scores, strict=True)))
