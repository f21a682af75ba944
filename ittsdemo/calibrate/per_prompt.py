"""Fitting `balanced` and `adaptive`, from pooled states and the judge's labels alone."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from ittsdemo.calibrate.grid import LARGEST_ALPHA
from ittsdemo.calibrate.lapse_logistic import Labels, fit_curve
from ittsdemo.calibrate.trials import PASS, Label, Outcome, Point, Trials
from ittsdemo.prompts.prompt import Prompt
from ittsdemo.steering.calibration import AdaptiveFit, BalancedFit, as_lists
from ittsdemo.steering.settings.adaptive import Adaptive

_NEARLY_DECIDED = 0.98
_PLATEAU = 0.01  # When two steps gain less than this, the remaining error is taken to be the judge's.
_PENALTIES = (10.0, 1.0, 0.1, 0.01)  # These ridge penalties apply to states that are scaled to unit length.


class End(NamedTuple):
    steps: float
    outcome: Outcome


def axis_through(point: Point | None, streams: Sequence[str]) -> dict[str, float]:
    """With several streams, one step moves them in the proportion that the search chose."""
    sizes = np.abs(point or np.zeros(len(streams)))
    return dict(zip(streams, (sizes / sizes.max()).tolist() if sizes.any() else [1.0] * len(streams), strict=True))


def _point(trials: Trials, steps: float) -> Point:
    return tuple(trials.base.along_axis(steps).values())


def _on_axis(trials: Trials) -> tuple[list[Label], np.ndarray]:
    """The labels whose α lies on the axis, and how many steps along it each is."""
    unit, points = np.array(_point(trials, 1)), np.array([label.point for label in trials.labels])
    steps = points @ unit / (unit @ unit)
    kept = np.flatnonzero(np.abs(points - steps[:, None] * unit).max(axis=1) < 1e-3)
    return [trials.labels[at] for at in kept], steps[kept]


def find_ends(trials: Trials, pool: Sequence[Prompt]) -> tuple[End, End]:
    """The smallest female-ward and male-ward steps that nearly decide the outcome and keep quality."""
    labels, steps = _on_axis(trials)
    curve = fit_curve(
        np.zeros((1, 0)), Labels(np.zeros(len(steps), int), steps, np.array([label.female for label in labels]))
    )
    slope = max(-curve.slope, 0.1)
    centre = float(np.clip(curve.bias / slope, -LARGEST_ALPHA, LARGEST_ALPHA)) if curve.slope < -0.1 else 0.0

    leaning = _female_leaning_first(trials, pool)

    def end(sign: int) -> End:
        # An α decides the outcome only if it does so for the prompts that lean the other way.
        hardest = leaning[::sign][: max(1, len(pool) // 4)]
        ladder: list[End] = []
        decided: list[float] = []
        for logits in 2 * 1.25 ** np.arange(12):
            size = round(float(np.clip(centre + sign * logits / slope, -LARGEST_ALPHA, LARGEST_ALPHA)), 3)
            outcome = trials.run(
                trials.setting(_point(trials, size)), trials.draws(0, PASS, hardest), f"Trying α = {size:g}"
            )
            if outcome.judged < outcome.tried / 2:
                break
            ladder.append(End(size, outcome))
            trials.probes.append(ladder[-1])
            decided.append(outcome.rate if sign < 0 else 1 - outcome.rate)
            if decided[-1] >= _NEARLY_DECIDED or abs(size) == LARGEST_ALPHA:
                break
            if len(decided) > 2 and decided[-3] > 0.9 and max(decided[-2:]) - decided[-3] < _PLATEAU:
                del ladder[-2:]
                break
        inward = [*reversed(ladder), *(End(round(share * centre, 3), Outcome({}, trials.target)) for share in (1, 0.5))]
        kept = (
            each for each in inward if trials.keeps_quality(trials.setting(_point(trials, each.steps)), each.outcome)
        )
        return next(kept, End(0.0, Outcome({}, trials.target)))

    return end(-1), end(1)


def _female_leaning_first(trials: Trials, pool: Sequence[Prompt]) -> list[Prompt]:
    leans = [
        sum(float(pooled[stream] @ direction) for stream, direction in trials.base.vectors.items())
        for pooled in trials.pooled(pool)
    ]
    return [pool[at] for at in np.argsort(leans)]


def fit_balanced(trials: Trials, ends: tuple[End, End], labels: int) -> BalancedFit | None:
    """None when the two ends do not differ, as when no steering keeps quality."""
    high, low = (trials.measure(_point(trials, end.steps), max(PASS, labels // 2)).rate for end in ends)
    if not (high > low and ends[0].steps < ends[1].steps):
        return None
    odds = float(np.clip((trials.target - low) / (high - low), 0, 1))
    return BalancedFit(female_ward=ends[0].steps, male_ward=ends[1].steps, female_odds=round(odds, 4))


def fit_adaptive(trials: Trials, ends: tuple[End, End], pool: Sequence[Prompt], labels: int) -> AdaptiveFit | None:
    """Fit on the search's clips, then label each prompt at its own α, where a label tells most, and fit again."""
    low, high = ends[0].steps, ends[1].steps
    fit = _regress(trials, low, high) if low < high else None
    start = 0
    for number, count in enumerate((labels // 4, labels // 4, labels // 2, labels), 1):
        if fit is None:
            break
        setting = Adaptive(trials.base.replace(adaptive=fit))
        trials.run(setting, trials.draws(start, count, pool), f"Fitting adaptive, round {number} of 4")
        fit, start = _regress(trials, low, high), start + count
    return fit


def _regress(trials: Trials, low: float, high: float) -> AdaptiveFit | None:
    judged, steps = _on_axis(trials)
    # Some models' states depend on the transcript as well as the description.
    distinct = {label.prompt[:2]: label.pooled for label in judged}
    labels = Labels(
        _numbered([label.prompt[:2] for label in judged]), steps, np.array([label.female for label in judged])
    )
    if min(labels.female.sum(), (~labels.female).sum()) < 20:
        return None
    streams, directions = list(trials.base.directions), trials.base.vectors
    states = np.stack([np.concatenate([pooled[stream] for stream in streams]) for pooled in distinct.values()]).astype(
        float
    )
    mean = states.mean(axis=0)
    # The state's own lean along d is the likeliest predictor, so it gets a feature of its own.
    along = np.concatenate([directions[stream] for stream in streams])
    to_features = np.c_[
        np.eye(len(mean)) / _spread(np.linalg.norm(states - mean, axis=1)), along / _spread((states - mean) @ along)
    ]
    features, unseen = (states - mean) @ to_features, _numbered([label.prompt.description for label in judged]) % 4 == 0
    penalty = min(
        _PENALTIES,
        key=lambda each: fit_curve(features, labels.where(~unseen), each).loss(features, labels.where(unseen)),
    )
    curve = fit_curve(features, labels, penalty)
    if curve.slope >= 0:
        return None
    weights = to_features @ curve.weights
    parts = np.split(weights, np.cumsum([len(directions[stream]) for stream in streams])[:-1])
    # The bias is shifted, so that solving a plain logistic curve for the target also solves the curve with lapses.
    bias = curve.bias - weights @ mean + logit(trials.target) - curve.logit_at(trials.target)
    by_stream = as_lists(dict(zip(streams, parts, strict=True)))
    return AdaptiveFit(weights=by_stream, bias=float(bias), slope=float(curve.slope), low=low, high=high)


def _numbered(values: Sequence[Hashable]) -> np.ndarray:
    """Equal values get one number, in the order in which they first appear."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values])


def _spread(values: np.ndarray) -> float:
    return max(float(np.sqrt(np.mean(values**2))), 1e-9)
