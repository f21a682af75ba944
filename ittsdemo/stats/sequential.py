"""Tests on a rate that stay valid however often one looks, and whenever one stops.

Each is a mixture of likelihood ratios against a rate at the edge of the tolerance. While the true rate is on the other
side of that edge, the chance that the mixture ever reaches 1/p is at most p (Ville's inequality).
"""

from typing import Any

import numpy as np
from scipy.special import logsumexp

# Each alternative lies this share of the way from the edge to the far end, and has this weight. Any choice is valid.
# These favour the rates that a few hundred clips can decide, and the small ones let more clips decide the rest.
_TOWARD_EXTREME = np.array([(0.9, 2), (0.6, 3), (0.38, 5), (0.22, 4), (0.1, 1), (0.04, 0.5), (0.01, 0.5)])
_TOWARD_TARGET = np.array([(1, 6), (0.6, 3), (0.3, 0.7), (0.1, 0.3)])
# How many standard errors a rate must be from where it could still be shown within, and outside, to be on the edge.
_SHORT_OF_WITHIN, _SHORT_OF_OUTSIDE = 2.2, 1.5


def _log_ratio(rate: Any, n: Any, edge: Any, far: Any, alternatives: np.ndarray) -> np.ndarray:
    rate, n, edge, far = (each[:, None] for each in np.broadcast_arrays(*map(np.atleast_1d, (rate, n, edge, far))))
    edge, other = (np.clip(each, 1e-9, 1 - 1e-9) for each in (edge, edge + (far - edge) * alternatives[:, 0]))
    ratios = n * (rate * np.log(other / edge) + (1 - rate) * np.log((1 - other) / (1 - edge)))
    return logsumexp(np.nan_to_num(ratios), axis=1, b=alternatives[:, 1] / alternatives[:, 1].sum())


def evidence_outside(rate: Any, n: Any, target: Any, tolerance: float) -> np.ndarray:
    """The log of the larger of the two sides' mixtures. A side that the tolerance covers wholly has none."""
    above = np.where(target + tolerance < 1, _log_ratio(rate, n, target + tolerance, 1, _TOWARD_EXTREME), -np.inf)
    below = np.where(target - tolerance > 0, _log_ratio(rate, n, target - tolerance, 0, _TOWARD_EXTREME), -np.inf)
    return np.maximum(above, below)


def evidence_within(rate: Any, n: Any, target: Any, tolerance: float) -> np.ndarray:
    """The log of the smaller of the two edges' mixtures, since both edges must be ruled out."""
    upper = np.where(target + tolerance < 1, _log_ratio(rate, n, target + tolerance, target, _TOWARD_TARGET), np.inf)
    lower = np.where(target - tolerance > 0, _log_ratio(rate, n, target - tolerance, target, _TOWARD_TARGET), np.inf)
    return np.minimum(upper, lower)


def undecided_count(evidence: np.ndarray, error: float) -> int:
    """How many groups share the error once those that are surely outside have given theirs up (Holm)."""
    count = len(evidence)
    for each in np.sort(evidence)[::-1]:
        if each < np.log(count / error):
            break
        count -= 1
    return count


def past_edge(rate: Any, n: Any, target: Any, tolerance: float) -> tuple[Any, Any]:
    """How far a rate lies beyond the nearer edge (negative inside it), and the standard error of a rate there."""
    above = ((rate >= target) | (target - tolerance <= 0)) & (target + tolerance < 1)
    edge = np.clip(np.where(above, target + tolerance, target - tolerance), 1e-9, 1 - 1e-9)
    return np.where(above, rate - edge, edge - rate), np.sqrt(edge * (1 - edge) / n)


def on_edge(distance: Any, error: Any, band: Any) -> Any:
    """Whether a rate is probably within `band` of the edge. The arguments are those that `past_edge` gives."""
    return (distance + _SHORT_OF_OUTSIDE * error < band) & (distance - _SHORT_OF_WITHIN * error > -band)
