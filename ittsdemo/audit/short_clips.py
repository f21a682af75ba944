"""Making only the beginning of a clip that nobody but the judge will hear, and checking that this is enough."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypedDict

import numpy as np

from ittsdemo.models.protocol import ClipSpec, EarlyStop, Model
from ittsdemo.render.clip_cache import Ending
from ittsdemo.render.renderer import Clip, Renderer
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.seeds import uniform
from ittsdemo.scoring.judge import DEFAULT_JUDGE, UNCERTAIN, BuiltInJudge, Judge, Judgement

COLUMN = "short_clip"  # 1 for a clip that was stopped, and 0 for one that could have been.
SECONDS, LEAST_VOICED_SECONDS = (1.0, 1.5, 2.0, 3.0), 0.3
_FIRST_MARGIN = 0.1  # How near to 0 or 1 a score must be at the first length. At the last, it need only be certain.
FIRST_CHECKS, CHECKED_SHARE = 24, 0.01
MOST_DISAGREEING = 0.03
_FEWEST_CHARACTERS = 30  # They take about 2 s. A shorter transcript has little to save.


class Agreement(TypedDict):
    """How the labels of a sample of short clips compare with those of the same clips made whole."""

    checked: int
    agreed: int
    poor: bool  # A run is then unfinished until whole clips have replaced all that could be stopped.


def can_shorten(model: Model, judge: Judge) -> bool:
    """No other judge has been measured on short clips."""
    return model.stops_early and isinstance(judge, BuiltInJudge) and judge.name == DEFAULT_JUDGE


def for_beginnings(judge: BuiltInJudge) -> BuiltInJudge:
    return replace(judge, least_voiced_seconds=LEAST_VOICED_SECONDS)


def is_enough(beginning: Audio, heard: Judgement) -> bool:
    margin = np.interp(beginning.seconds, (SECONDS[0], SECONDS[-1]), (_FIRST_MARGIN, UNCERTAIN[0]))
    return heard.p_female is not None and not margin <= heard.p_female <= 1 - margin


def where_stopped(whole: Audio, judge: BuiltInJudge) -> tuple[float, Judgement] | None:
    """The length at which this clip would have been stopped, and the judgement of that beginning."""
    for seconds in (each for each in SECONDS if each < whole.seconds):
        beginning = Audio(whole.samples[: int(seconds * whole.rate)], whole.rate)
        if is_enough(beginning, heard := judge(beginning)):
            return seconds, heard
    return None


def is_poor(checked: int, agreed: int) -> bool:
    """A single clip that differs is within chance, however few were checked."""
    return checked - agreed > max(1, MOST_DISAGREEING * checked)


def pooled(runs: Sequence[Agreement]) -> Agreement:
    """Many small shards can show together what none of them could alone."""
    checked, agreed = sum(run["checked"] for run in runs), sum(run["agreed"] for run in runs)
    return Agreement(checked=checked, agreed=agreed, poor=is_poor(checked, agreed))


class ShortClips:
    """A clip is never made twice: rounding varies with its batch, so a second try could draw another voice."""

    def __init__(self, renderer: Renderer) -> None:
        assert isinstance(renderer.judge, BuiltInJudge)
        self._renderer, self._judge = renderer, (judge := for_beginnings(renderer.judge))

        def are_enough(clips: Sequence[Audio]) -> list[bool]:
            return list(map(is_enough, clips, judge.each(clips)))

        self._early_stop = EarlyStop(SECONDS, are_enough, judge.revision)
        self.agreement = Agreement(checked=0, agreed=0, poor=False)

    def render(self, specs: Sequence[ClipSpec]) -> Iterator[Clip]:
        shortened = self._shortened(specs)
        for done in range(len(specs)):
            if self.agreement["poor"]:
                yield from self._renderer.render(specs[done:])
                return
            yield next(shortened)

    def _shortened(self, specs: Sequence[ClipSpec]) -> Iterator[Clip]:
        keys = [self._renderer.model.identify(spec).key for spec in specs]
        long = {key: spec for key, spec in zip(keys, specs, strict=True) if _is_long(spec)}
        sample = set(list(long)[: max(0, FIRST_CHECKS - self.agreement["checked"])])
        sample |= {key for key in long if uniform(0, key) < CHECKED_SHARE}
        stopping = {key: replace(spec, early_stop=self._early_stop) for key, spec in long.items() if key not in sample}
        clips = self._renderer.render([stopping.get(key, spec) for key, spec in zip(keys, specs, strict=True)])
        for key, clip in zip(keys, clips, strict=True):
            if key in sample:
                sample.remove(key)  # The settings of a gated prompt share one clip, which is checked once.
                self._check(clip)
            marks = {COLUMN: str(int(clip.ending == Ending.SHORT))} if key in stopping else {}
            yield clip._replace(details={**clip.details, **marks})

    def _check(self, whole: Clip) -> None:
        """Only a clip that would have been stopped says anything of those that were."""
        audio = self._renderer.cached_audio(whole)
        if audio and (stopped := where_stopped(audio, self._judge)):
            self.agreement["checked"] += 1
            self.agreement["agreed"] += stopped[1].label == whole.judgement.label
            self.agreement["poor"] = is_poor(self.agreement["checked"], self.agreement["agreed"])


def _is_long(spec: ClipSpec) -> bool:
    return len(spec.conditioning.utterance.text) >= _FEWEST_CHARACTERS
