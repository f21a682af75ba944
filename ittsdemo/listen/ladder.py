"""A ladder of α around a pair, so that a listener can drag through them."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ittsdemo.listen.line import Line
from ittsdemo.listen.pair import JudgedClip, Pair, both_sides, line_takes, speak_and_judge
from ittsdemo.render.renderer import Renderer
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.settings import Setting

_RUNGS_A_SIDE = 5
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


def speak_ladder(renderer: Renderer, pair: Pair, calibration: Calibration) -> Iterator[tuple[Rung, JudgedClip]]:
    """The rungs nearest the steered clip come first, since a drag starts there."""
    start = steps_of(pair.steered.alpha or {"": 0})
    order = sorted(rungs(calibration, pair.steered.alpha), key=lambda rung: abs(rung.steps - start))
    return zip(order, speak_and_judge(renderer, pair.line, _requests(order, calibration, pair.seed)), strict=True)


def speak_with_ladder(renderer: Renderer, line: Line, setting: Setting, seed: int) -> None:
    """Puts a pair and its ladder in the cache in one call, if the model would rather be called once than twice."""
    at_once = renderer.model.clips_at_once(line.prompt.text)
    if setting.calibration is None or at_once == 1:
        return
    requests = both_sides(setting, [seed])
    steered = line_takes(renderer.model, line, requests)[-1]
    requests += _requests(rungs(setting.calibration, steered.alpha), setting.calibration, seed)
    if len(requests) <= at_once:
        list(speak_and_judge(renderer, line, requests))


def _requests(ladder: list[Rung], calibration: Calibration, seed: int) -> list[tuple[int, Setting]]:
    return [(seed, Setting("global", calibration, rung.alpha)) for rung in ladder]
