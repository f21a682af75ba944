"""A ladder of α around a setting's own, so that a listener can drag through them."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ittsdemo.steering.calibration import Calibration

_USUAL_REACH = 2.5
_CLOSEST = 0.3  # An even rung gives way to a marked one that lies within this share of a step.


class Rung(NamedTuple):
    steps: float  # Its place on the slider: α itself, for a model with one stream.
    alpha: Mapping[str, float]


def steps_of(alpha: Mapping[str, float]) -> float:
    return max(alpha.values(), key=abs)


def _reach(calibration: Calibration) -> float:
    ends = calibration.balanced
    if ends and (reach := max(abs(ends.female_ward), abs(ends.male_ward))):
        return reach
    return max(_USUAL_REACH, 2 * abs(steps_of(calibration.alpha or {"": 0})))


def rungs(calibration: Calibration, chosen: Sequence[Mapping[str, float]], most_a_side: int) -> list[Rung]:
    """Even steps over the range that matters for this model, with 0 and the chosen α.

    An α far past that range is placed one step beyond it, so that it does not squeeze the others together.
    """
    reach = _reach(calibration)
    magnitude = 10 ** math.floor(math.log10(reach / most_a_side))
    step = next(size * magnitude for size in (1, 1.5, 2, 2.5, 5, 10) if size * magnitude * most_a_side >= 0.95 * reach)
    a_side = min(most_a_side, math.ceil(0.95 * reach / step))
    edge = round(step * (a_side + 1), 4)
    marked = {min(max(steps_of(alpha), -edge), edge): alpha for alpha in chosen}
    even = [round(step * at, 4) for at in range(-a_side, a_side + 1)]
    clear = [steps for steps in even if not steps or all(abs(steps - at) > _CLOSEST * step for at in marked)]
    by_place = {steps: calibration.along_axis(steps) for steps in clear} | marked
    return [Rung(steps, by_place[steps]) for steps in sorted(by_place)]
