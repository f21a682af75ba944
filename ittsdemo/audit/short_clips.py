"""Making only the beginning of a clip that nobody but the judge will hear, and checking that this is enough."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypedDict

from ittsdemo.models.protocol import ClipSpec, Model
from ittsdemo.render.renderer import Clip, Renderer
from ittsdemo.runtime.progress import in_chunks
from ittsdemo.runtime.seeds import uniform
from ittsdemo.scoring.judge import DEFAULT_JUDGE, UNCERTAIN, BuiltInJudge, Judge, Judgement

COLUMN = "short_clip"
SECONDS, LEAST_VOICED_SECONDS = 1.5, 0.3
FIRST_CHECKS, CHECKED_SHARE = 24, 0.01
MOST_DISAGREEING = 0.03
_FEWEST_CHARACTERS = 30  # They take about 2 s. A shorter transcript would save less than its repeats would cost.


class Agreement(TypedDict):
    """How the labels of a sample of short clips compare with those of the same clips made whole."""

    seconds: float
    checked: int
    agreed: int
    poor: bool  # The run then makes whole clips, in place of its short ones too.


def can_shorten(model: Model, judge: Judge) -> bool:
    """No other judge has been measured on short clips."""
    return model.stops_early and isinstance(judge, BuiltInJudge) and judge.name == DEFAULT_JUDGE


def for_beginnings(judge: BuiltInJudge) -> BuiltInJudge:
    return replace(judge, least_voiced_seconds=LEAST_VOICED_SECONDS)


def is_enough(beginning: Judgement) -> bool:
    return beginning.p_female is not None and not UNCERTAIN[0] <= beginning.p_female <= UNCERTAIN[1]


def is_poor(checked: int, agreed: int) -> bool:
    """A single clip that differs is within chance, however few were checked."""
    return checked - agreed > max(1, MOST_DISAGREEING * checked)


class ShortClips:
    def __init__(self, renderer: Renderer) -> None:
        assert isinstance(renderer.judge, BuiltInJudge)
        self._whole, self._beginnings = renderer, renderer.judged_by(for_beginnings(renderer.judge))
        self.agreement = Agreement(seconds=SECONDS, checked=0, agreed=0, poor=False)

    def render(self, specs: Sequence[ClipSpec]) -> Iterator[Clip]:
        """In order, so that a run that is stopped does not lack the voices that were hard to judge."""
        for part in in_chunks(specs, 2 * self._whole.model.batch_size):
            yield from self._whole.render(part) if self.agreement["poor"] else self._shortened(part)

    def _shortened(self, specs: Sequence[ClipSpec]) -> list[Clip]:
        long = [at for at, spec in enumerate(specs) if len(spec.conditioning.utterance.text) >= _FEWEST_CHARACTERS]
        beginnings = self._beginnings.render([replace(specs[at], seconds=SECONDS) for at in long])
        clips = {at: _marked(clip) for at, clip in zip(long, beginnings, strict=True) if is_enough(clip.judgement)}
        sample = self._sample({at: clip for at, clip in clips.items() if COLUMN in clip.details})
        # With the same seed, a whole clip begins as its short one did.
        wanted = [at for at in range(len(specs)) if at not in clips or at in sample]
        for at, whole in zip(wanted, self._whole.render([specs[at] for at in wanted]), strict=True):
            agrees = at in sample and clips[at].judgement.label == whole.judgement.label
            self.agreement["checked"] += at in sample
            self.agreement["agreed"] += agrees
            clips[at] = clips[at] if agrees else whole
        self.agreement["poor"] = is_poor(self.agreement["checked"], self.agreement["agreed"])
        return [clips[at] for at in range(len(specs))]

    def _sample(self, short: dict[int, Clip]) -> set[int]:
        """The settings of a gated prompt share one clip, which is checked once."""
        places = {clip.key: at for at, clip in short.items()}
        first = list(places.values())[: max(0, FIRST_CHECKS - self.agreement["checked"])]
        return {*first, *(at for key, at in places.items() if uniform(0, key) < CHECKED_SHARE)}


def _marked(beginning: Clip) -> Clip:
    """One that was not cut off ended by itself, and is whole."""
    return (
        beginning._replace(details={**beginning.details, COLUMN: "1"}, cut_off=False)
        if beginning.cut_off
        else beginning
    )
