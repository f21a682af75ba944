"""Fitting `balanced` and `adaptive`, from pooled states and the judge's labels alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold

from ittsdemo.calibrate.grid import LARGEST_ALPHA
from ittsdemo.calibrate.trials import PASS, Label, Outcome, Point, Trials
from ittsdemo.prompts.prompt import Prompt
from ittsdemo.steering.calibration import Adaptive, Balanced, as_lists
from ittsdemo.steering.settings import Setting

_NEARLY_DECIDED = 0.98
_PLATEAU = 0.004  # A gain this small, late on, is the judge's own error and no α will close it.
_PROBE = PASS // 2
_PENALTIES = (0.1, 1.0, 10.0, 100.0)  # scikit-learn's C, on states scaled to unit length.
_UNPENALISED = 30.0  # Scales up a feature so that the penalty barely touches it.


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
    if len({label.female for label in labels}) == 2:
        curve = LogisticRegression(C=1e4).fit(steps[:, None], [label.female for label in labels])
        slope = max(-float(curve.coef_[0, 0]), 0.1)
        centre = float(np.clip(curve.intercept_[0] / slope, -LARGEST_ALPHA, LARGEST_ALPHA))
    else:
        slope, centre = 1.0, 0.0

    def end(sign: int) -> End:
        ladder: list[End] = []
        decided = 0.0
        for logits in 2 * 1.25 ** np.arange(12):
            size = round(float(np.clip(centre + sign * logits / slope, -LARGEST_ALPHA, LARGEST_ALPHA)), 3)
            outcome = trials.run(
                trials.setting(_point(trials, size)), trials.draws(0, _PROBE, pool), f"Trying α = {size:g}"
            )
            if outcome.judged < outcome.tried / 2:
                break
            ladder.append(End(size, outcome))
            before, decided = decided, outcome.rate if sign < 0 else 1 - outcome.rate
            if (
                decided >= _NEARLY_DECIDED
                or (decided > 0.9 and decided - before < _PLATEAU)
                or abs(size) == LARGEST_ALPHA
            ):
                break
        inward = [*reversed(ladder), *(End(round(share * centre, 3), Outcome({}, trials.target)) for share in (1, 0.5))]
        kept = (
            each for each in inward if trials.keeps_quality(trials.setting(_point(trials, each.steps)), each.outcome)
        )
        return next(kept, End(0.0, Outcome({}, trials.target)))

    return end(-1), end(1)


def fit_balanced(trials: Trials, ends: tuple[End, End], labels: int) -> Balanced | None:
    """None when the two ends do not differ, as when no steering keeps quality."""
    high, low = (trials.measure(_point(trials, end.steps), max(PASS, labels // 2)).rate for end in ends)
    if not high > low:
        return None
    odds = float(np.clip((trials.target - low) / (high - low), 0, 1))
    return Balanced(female_ward=ends[0].steps, male_ward=ends[1].steps, female_odds=round(odds, 4))


def fit_adaptive(trials: Trials, ends: tuple[End, End], pool: Sequence[Prompt], labels: int) -> Adaptive | None:
    """Fit on the search's clips, then label each prompt at its own α, where a label tells most, and fit again."""
    low, high = ends[0].steps, ends[1].steps
    fit = _regress(trials, low, high) if low < high else None
    start = _PROBE
    for count in (labels // 4, labels // 4, labels // 2, labels):
        if fit is None:
            break
        setting = Setting("adaptive", trials.base.replace(adaptive=fit))
        trials.run(setting, trials.draws(start, count, pool), "Fitting adaptive")
        fit, start = _regress(trials, low, high), start + count
    return fit


def _regress(trials: Trials, low: float, high: float) -> Adaptive | None:
    labels, steps = _on_axis(trials)
    # Past the ends the outcome is decided, and the few contrary labels there are the judge's errors.
    inside = np.flatnonzero((steps >= low) & (steps <= high))
    labels, steps = [labels[at] for at in inside], steps[inside]
    female = np.array([label.female for label in labels])
    if min(female.sum(), (~female).sum()) < 20:
        return None
    streams, directions = list(trials.base.directions), trials.base.vectors
    distinct = {label.prompt.description: label.pooled for label in labels}
    rows = {description: at for at, description in enumerate(distinct)}
    group = np.array([rows[label.prompt.description] for label in labels])
    states = np.stack([np.concatenate([pooled[stream] for stream in streams]) for pooled in distinct.values()]).astype(
        float
    )
    mean = states.mean(axis=0)
    radius = max(float(np.linalg.norm(states - mean, axis=1).mean()), 1e-9)
    along = np.concatenate([directions[stream] for stream in streams])
    along = along / max(float(((states - mean) @ along).std()), 1e-9)
    per_step = _UNPENALISED / (high - low)
    # The state's own lean along d is the likeliest predictor, so it gets a feature of its own.
    features = np.c_[np.c_[(states - mean) / radius, (states - mean) @ along][group], steps * per_step]

    def fitted(penalty: float, chosen: np.ndarray | slice) -> LogisticRegression:
        return LogisticRegression(C=penalty, solver="newton-cholesky").fit(features[chosen], female[chosen])

    def unseen_loss(penalty: float) -> float:
        seen, unseen = next(GroupKFold(min(4, len(rows))).split(features, groups=group))
        return log_loss(female[unseen], fitted(penalty, seen).predict_proba(features[unseen]), labels=[False, True])

    model = fitted(min(_PENALTIES, key=unseen_loss), slice(None))
    *plain, lean, slope = model.coef_[0]
    if slope >= 0:
        return None
    weights = np.array(plain) / radius + lean * along
    parts = np.split(weights, np.cumsum([len(directions[stream]) for stream in streams])[:-1])
    return Adaptive(
        weights=as_lists(dict(zip(streams, parts, strict=True))),
        bias=float(model.intercept_[0] - weights @ mean),
        slope=float(slope * per_step),
        low=low,
        high=high,
    )
