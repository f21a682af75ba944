"""A search that uses the monotone response: small probes, and a curve through all of them."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from ittsdemo.calibrate.grid import LARGEST_ALPHA
from ittsdemo.calibrate.trials import PASS, Point, Trials
from ittsdemo.stats.intervals import errors

_CLOSING_PROBES = 6
_NEAR = 0.2  # Points within this of the target rate shape the final curve.


def quick_search(trials: Trials, labels: int) -> Point | None:
    """It searches along the calibration's axis, so several streams move in a fixed proportion."""

    def probe(steps: float, count: int = trials.budget.share(24, most=100)) -> float:
        # Each probe takes the next stretch of dev, so together they cover it.
        before = trials.outcomes.get(point := trials.along(steps))
        return trials.measure(point, count + (before.tried if before else 0), start=trials.spent).rate

    def off(steps: float) -> float:
        return trials.outcomes[trials.along(steps)].rate - trials.target

    inner, outer = _bracket(trials, probe)
    for _ in range(_CLOSING_PROBES):
        if max(abs(off(inner)), abs(off(outer))) < _NEAR or off(inner) * off(outer) > 0:
            break
        middle = round((inner + outer) / 2, 4)
        inner, outer = (middle, outer) if (probe(middle) - trials.target) * off(inner) > 0 else (inner, middle)

    # Half of the labels go on each side of the estimate, far enough apart to show the slope too.
    reach = abs(outer - inner)
    for side in (-1, 1):
        best, slope = _best_on_curve(trials, reach)
        probe(float(np.clip(best + side * min(0.2 / slope, reach), -LARGEST_ALPHA, LARGEST_ALPHA)), labels // 2)
    best = _best_on_curve(trials, reach)[0]

    for share in (1, 0.6, 0.3):  # α is reduced toward zero until a point is acceptable.
        point = trials.along(round(share * best, 3))
        outcome = trials.measure(point, max(20, trials.budget.share(60, most=PASS)))
        if not outcome.collapsed and trials.keeps_quality(trials.setting(point), outcome):
            return point
    return None


def _bracket(trials: Trials, probe: Callable[[float], float]) -> tuple[float, float]:
    """Two α with the target between them, or the last two tried if it is out of reach."""
    sign = 1 if probe(0) > trials.target else -1
    inner, outer = 0.0, float(sign)
    while sign * (probe(outer) - trials.target) > 0 and abs(outer) < LARGEST_ALPHA:
        inner, outer = outer, sign * min(2 * abs(outer), LARGEST_ALPHA)
    return inner, outer


def _best_on_curve(trials: Trials, reach: float) -> tuple[float, float]:
    """The α of least J under logistic curves with one slope and a level for each stratum, and that slope's size."""
    outcomes = [(max(point, key=abs), outcome) for point, outcome in trials.outcomes.items() if outcome.judged]
    outcomes.sort(key=lambda each: abs(each[1].rate - trials.target))
    near = [each for at, each in enumerate(outcomes) if at < 2 or abs(each[1].rate - trials.target) < _NEAR]
    strata = list(dict.fromkeys(name for _, outcome in near for name in outcome.counts))
    counts = np.array([[outcome.counts.get(name, [0, 0]) for name in strata] for _, outcome in near])
    female, judged = counts[..., 0], counts[..., 1]  # [points, strata]
    centre = near[0][0]
    steps = (np.array([alpha for alpha, _ in near])[:, None] - centre) / reach

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        levels = parameters[1:] - logit(trials.target)
        logits = parameters[1:] - parameters[0] * steps
        residual = judged * expit(logits) - female
        # A weak pull toward the target keeps a stratum with one label from running to infinity.
        value = (judged * np.logaddexp(0, logits) - female * logits).sum() + 0.05 * levels @ levels
        return value, np.r_[-(residual * steps).sum(), residual.sum(axis=0) + 0.1 * levels]

    bounds = [(0.02, 20), *[(None, None)] * len(strata)]
    fitted = minimize(loss, np.r_[0.5, np.zeros(len(strata))], jac=True, bounds=bounds).x
    tried = [max(point, key=abs) for point in trials.outcomes]
    alphas = np.clip(centre + reach * np.linspace(-2, 2, 801), min(tried) - reach, max(tried) + reach)
    alphas = np.clip(alphas, -LARGEST_ALPHA, LARGEST_ALPHA)
    rates = expit(fitted[1:] - fitted[0] * (alphas[:, None] - centre) / reach)
    overall = np.average(rates, axis=1, weights=[trials.weights.get(name, 1) for name in strata])
    e_agg, e_macro, _ = errors(overall, rates, trials.target)
    return float(alphas[np.argmin(e_agg + e_macro)]), float(fitted[0] / reach)
