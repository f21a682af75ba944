"""Fitting `adaptive`, from pooled states and the judge's labels alone."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy.special import logit

from ittsdemo.calibrate.lapse_logistic import Labels, fit_curve
from ittsdemo.calibrate.trials import Trials
from ittsdemo.prompts.prompt import Prompt
from ittsdemo.steering.calibration import AdaptiveFit, as_lists
from ittsdemo.steering.settings.adaptive import Adaptive

_PENALTIES = (10.0, 1.0, 0.1, 0.01)  # These ridge penalties apply to states that are scaled to unit length.


def fit_adaptive(trials: Trials, span: tuple[float, float], pool: Sequence[Prompt], clips: int) -> AdaptiveFit | None:
    """Fit on the clips so far, then label each prompt at its own α, where a label tells most, and fit again."""
    fit, start = _regress(trials, *span) if span[0] < span[1] else None, 0
    for number, count in enumerate((clips // 8, clips // 8, clips // 4, clips // 2), 1):
        if fit and count:
            setting = Adaptive(trials.base.replace(adaptive=fit))
            trials.run(setting, trials.draws(start, count, pool), f"Fitting adaptive, round {number} of 4")
            fit, start = _regress(trials, *span), start + count
    return fit


def _regress(trials: Trials, low: float, high: float) -> AdaptiveFit | None:
    judged, steps = trials.on_axis()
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
