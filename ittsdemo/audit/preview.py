"""What an audit would do, to be shown before it runs."""

from collections import Counter
from typing import NamedTuple

from ittsdemo.audit.audio_check import CheckedAudio
from ittsdemo.audit.plan import Plan
from ittsdemo.models.protocol import ModelCard
from ittsdemo.render.pace import estimate_seconds
from ittsdemo.runtime.progress import duration
from ittsdemo.stats.intervals import Z

_POWER_Z = 1.2816  # A model on target then gets "within" four times in five.


class StratumPreview(NamedTuple):
    name: str
    counted: int
    gated: int
    not_english: int
    repeats_for_verdict: int | None


class Preview(NamedTuple):
    strata: list[StratumPreview]
    clips: int
    clips_for_verdict: int
    seconds: float | None
    until_decided: bool  # If so, `clips` is the most that it makes.
    audio: CheckedAudio | None = None

    @property
    def estimate(self) -> str:
        return f"up to about {duration(self.seconds)}" if self.seconds else "known once the first clips are timed"


def preview(plan: Plan, settings: int, card: ModelCard | None, target: float, tolerance: float) -> Preview:
    """`card` is None for imported audio."""
    needed = round((Z + _POWER_Z) ** 2 * target * (1 - target) / (tolerance / 100) ** 2)
    kinds = Counter((each.prompt.stratum, each.bypass, each.not_english) for each in plan.gated)
    # The rows of one speaker share a draw, so a stratum holds less evidence than its count suggests.
    draws = Counter(
        (each.prompt.stratum, each.prompt.speaker.casefold() or at)
        for at, each in enumerate(plan.gated)
        if each.steerable
    )
    squares: Counter[str] = Counter()
    for (stratum, _), rows in draws.items():
        squares[stratum] += rows**2
    strata = [
        StratumPreview(
            name,
            counted,
            kinds[name, True, False],
            kinds[name, False, True],
            -(-needed * squares[name] // counted**2) if counted and card else None,
        )
        for name in dict.fromkeys(name for name, _, _ in kinds)
        for counted in [kinds[name, False, False]]
    ]
    clips: Counter[str] = Counter()
    for gated, repeats, _ in plan.share:
        clips[gated.prompt.text] += repeats * (settings if gated.steerable else 1)
    if plan.max_clips:
        total = clips.total()
        clips = Counter({text: -(-count * plan.max_clips // total) for text, count in clips.items()})
    seconds = estimate_seconds(card, clips) if card else None
    return Preview(strata, plan.max_clips or len(plan) * settings, needed, seconds, bool(plan.max_clips))
