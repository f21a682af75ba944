"""A ladder of α around a pair, so that a listener can drag through them."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ittsdemo.listen.pair import JudgedClip, speak_and_judge, specs_for
from ittsdemo.render.renderer import Renderer
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.gated_prompt import GatedPrompt
from ittsdemo.steering.settings.base import Setting, calibration_of
from ittsdemo.steering.settings.global_alpha import Global

_RUNGS_A_SIDE = 5
MOST_RUNGS = 2 * _RUNGS_A_SIDE + 3  # With 0, the calibrated α and the chosen one.
_USUAL_REACH = 2.5


class Rung(NamedTuple):
    steps: float  # Its place on the slider: α itself, for a model with one stream.
    alpha: Mapping[str, float]


def steps_of(alpha: Mapping[str, float]) -> float:
    return max(alpha.values(), key=abs)


def _reach(calibration: Calibration) -> float:
    if ends := calibration.balanced:
        return max(abs(ends.female_ward), abs(ends.male_ward))
    return max(_USUAL_REACH, 2 * abs(steps_of(calibration.alpha or {"": 0})))


def rungs(calibration: Calibration, chosen: Mapping[str, float] | None) -> list[Rung]:
    """Even steps over the range that matters for this model, with 0, the calibrated α and the chosen one."""
    marked = [alpha for alpha in (calibration.alpha, chosen) if alpha]
    reach = _reach(calibration)
    magnitude = 10 ** math.floor(math.log10(reach / _RUNGS_A_SIDE))
    step = next(
        size * magnitude for size in (1, 1.5, 2, 2.5, 5, 10) if size * magnitude * _RUNGS_A_SIDE >= 0.95 * reach
    )
    even = [round(step * at, 4) for at in range(-_RUNGS_A_SIDE, _RUNGS_A_SIDE + 1)]
    by_place = {steps: calibration.along_axis(steps) for steps in even} | {steps_of(alpha): alpha for alpha in marked}
    return [Rung(steps, by_place[steps]) for steps in sorted(by_place)]


def speak_ladder(
    renderer: Renderer, gated: GatedPrompt, seed: int, setting: Setting
) -> Iterator[tuple[Rung, JudgedClip]]:
    """The rungs nearest the steered clip come first, since a drag starts there. With no calibration there are none."""
    if calibration := calibration_of(setting):
        chosen = specs_for(renderer, gated, [(seed, setting)])[0].alpha
        order = sorted(rungs(calibration, chosen), key=lambda rung: abs(rung.steps - steps_of(chosen or {"": 0})))
        clips = speak_and_judge(renderer, gated, [(seed, Global(calibration, rung.alpha)) for rung in order])
        yield from zip(order, clips, strict=True)
