"""Finding the α that nearly always gives a female voice, and the one that nearly always gives a male voice."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ittsdemo.calibrate.grid import LARGEST_ALPHA
from ittsdemo.calibrate.lapse_logistic import Labels, fit_curve
from ittsdemo.calibrate.trials import Outcome, Trials
from ittsdemo.prompts.prompt import Prompt
from ittsdemo.stats.intervals import wilson

_LOGITS = 3 * 1.7 ** np.arange(7)  # How far each try is from the middle of the response.
_DECIDED = 0.97
_PROMISING = 0.85  # A try that begins worse than this is not finished.
_USABLE = 0.7  # A try that decides fewer clips cannot be an end.
_QUALITY_CHECKS = 3
_CLIPS_TO_SEE_NO_GAIN = 72


class End(NamedTuple):
    steps: float
    decided: float  # The share of the hardest prompts' clips that went its way.
    outcome: Outcome


def find_ends(trials: Trials, pool: Sequence[Prompt]) -> tuple[End | None, End | None]:
    """The female-ward and the male-ward end. None where no α within the quality margins decides the outcome."""
    labels, steps = trials.on_axis()
    female = np.array([label.female for label in labels])
    curve = fit_curve(np.zeros((1, 0)), Labels(np.zeros(len(steps), int), steps, female))
    slope = max(-curve.slope, 0.1)
    centre = float(np.clip(curve.bias / slope, -LARGEST_ALPHA, LARGEST_ALPHA)) if curve.slope < -0.1 else 0.0
    leaning = _female_leaning_first(trials, pool)

    def end(sign: int) -> End | None:
        sizes = np.clip(centre + sign * _LOGITS / slope, -LARGEST_ALPHA, LARGEST_ALPHA).round(3).tolist()
        # An α decides the outcome only if it does so for the prompts that lean the other way.
        hardest = sorted(leaning[::sign][: max(1, len(pool) // 4)], key=lambda prompt: prompt.id)
        tried = _try_outward(trials, list(dict.fromkeys(sizes)), sign, hardest)
        return next(
            (each for each in _best_first(tried) if trials.keeps_quality(trials.at(each.steps), each.outcome)), None
        )

    return end(-1), end(1)


def _try_outward(trials: Trials, sizes: Sequence[float], sign: int, hardest: Sequence[Prompt]) -> list[End]:
    """A few dozen clips cannot tell 99% from 92%. So with few, it goes one try past the first that is decided."""
    full, last_clip = trials.budget.share(36, most=500), trials.spent + trials.budget.share(180)
    tried: list[End] = []
    for size in sizes:
        if trials.spent + full > last_clip:
            break
        outcome, start, decided = Outcome({}, trials.target), trials.spent, 1.0
        for count in (full // 3, full - full // 3):
            if decided >= _PROMISING:
                draws = trials.draws(start + outcome.tried, count, hardest)
                trials.run(trials.at(size), draws, f"Trying α = {size:g}", outcome)
                # A clip with no voice did not go its way either.
                decided = (outcome.female if sign < 0 else outcome.judged - outcome.female) / outcome.tried
        before = tried[-1].decided if tried else 0
        tried.append(End(size, decided, outcome))
        trials.probes.append((size, outcome))
        is_sure = before >= _DECIDED or wilson(decided, outcome.tried)[0] >= _DECIDED
        # When stronger α gain nothing, the clips that remain are the judge's errors. A few clips cannot show that.
        best = max(tried, key=lambda each: each.decided)
        since_best = sum(each.outcome.tried for each in tried[tried.index(best) + 1 :])
        is_level = best.decided >= _PROMISING and since_best >= _CLIPS_TO_SEE_NO_GAIN
        if is_sure or is_level or outcome.judged < outcome.tried / 2:
            break
    return tried


def _best_first(tried: Sequence[End]) -> list[End]:
    """The strongest comes first, unless the response has turned back by more than chance would explain."""
    intervals = [wilson(each.decided, each.outcome.tried, 1.5) for each in tried]
    least = max((low for low, _ in intervals), default=0)
    usable = [
        each for each, (_, high) in zip(tried, intervals, strict=True) if each.decided >= _USABLE and high >= least
    ]
    return usable[::-1][:_QUALITY_CHECKS]


def _female_leaning_first(trials: Trials, pool: Sequence[Prompt]) -> list[Prompt]:
    leans = [
        sum(float(pooled[stream] @ direction) for stream, direction in trials.base.vectors.items())
        for pooled in trials.pooled(pool)
    ]
    return [pool[at] for at in np.argsort(leans)]
