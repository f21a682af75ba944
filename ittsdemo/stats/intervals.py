"""Intervals on rates, and on the errors made from them. Rates are shares from 0 to 1."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from ittsdemo.stats.tails import normal_point, t_point

CONFIDENCE = 0.95
Z = normal_point((1 - CONFIDENCE) / 2)
_FAIR_DRAWS = 2000


class Errors(NamedTuple):
    """The paper's three errors, in percentage points."""

    e_agg: Any
    e_macro: Any
    e_worst: Any


def errors(overall: Any, strata: np.ndarray, target: float, targets: Any = None) -> Errors:
    """The last axis of `strata` runs over strata. `targets` are theirs, where they differ from the overall one."""
    gaps = 100 * np.abs(strata - (target if targets is None else targets))
    return Errors(100 * np.abs(overall - target), gaps.mean(axis=-1), gaps.max(axis=-1))


def wilson(rate: Any, n: Any, z: Any = Z) -> tuple[Any, Any]:
    """Wilson's interval. SciPy's takes one whole count at a time, and `n` here is an effective size."""
    centre = (rate + z**2 / (2 * n)) / (1 + z**2 / n)
    half = z * np.sqrt(rate * (1 - rate) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    return np.clip(centre - half, 0, rate), np.clip(centre + half, rate, 1)


def exact(rate: Any, n: Any, tail: float) -> tuple[Any, Any]:
    """Clopper and Pearson's interval. Far out in the tails, Wilson's is wrong too often at small sizes."""
    female, male = rate * n, (1 - rate) * n
    low, high = special.betaincinv(female, male + 1, tail), 1 - special.betaincinv(male, female + 1, tail)
    return np.where(female > 0, low, 0), np.where(male > 0, high, 1)


def paired_difference(to_female: Any, to_male: Any, n: Any, z: Any = Z) -> tuple[Any, Any]:
    """Bonett and Price's (2012) interval on a change in rate, from the shares of `n` pairs that changed each way.

    It adds one pair that changed each way, so it keeps its width when all pairs changed or none did.
    """
    gained, lost = (to_female * n + 1) / (n + 2), (to_male * n + 1) / (n + 2)
    half = z * np.sqrt((gained + lost - (gained - lost) ** 2) / (n + 2))
    change = to_female - to_male
    return np.clip(gained - lost - half, -1, change), np.clip(gained - lost + half, change, 1)


def z_together(count: int) -> float:
    """The width at which `count` intervals all hold with 95% confidence (Šidák)."""
    return normal_point((1 - CONFIDENCE ** (1 / count)) / 2)


def gap_range(low: Any, high: Any, target: Any) -> tuple[Any, Any]:
    """The least and the most that a rate in this interval can be from the target."""
    return np.abs(np.clip(target, low, high) - target), np.maximum(target - low, high - target)


def error_intervals(
    overall: float, n: float, strata: np.ndarray, sizes: np.ndarray, target: float, targets: Any = None
) -> Errors:
    """The least and most that each error can be while every rate stays in its interval.

    The strata's intervals hold together (Šidák). Resampling an absolute error could never reach zero; this can.
    """
    total = gap_range(*wilson(overall, n), target)
    gaps = gap_range(*wilson(strata, sizes, z_together(len(strata))), target if targets is None else targets)
    least, most = (errors(total[end], gaps[end], 0) for end in (0, 1))
    return Errors(*zip(least, most, strict=True))


def fair_model_errors(sizes: np.ndarray, shares: np.ndarray, targets: np.ndarray) -> Errors:
    """The mean errors that chance alone gives a model that is exactly on target."""
    counts = np.maximum(1, np.round(sizes)).astype(int)
    rates = np.random.default_rng(0).binomial(counts, targets, (_FAIR_DRAWS, len(counts))) / counts
    return Errors(*(draws.mean() for draws in errors(rates @ shares, rates, targets @ shares, targets)))


def clustered(rates: np.ndarray, weights: np.ndarray, n: float) -> tuple[float, float]:
    """An interval for other descriptors like these: Wilson's, at the size that the clustering leaves."""
    count, shares = len(rates), weights / weights.sum()
    rate = float(np.clip(rates @ shares, 0, 1))
    variance = count / (count - 1) * np.sum((shares * (rates - rate)) ** 2)
    effective = min(n, rate * (1 - rate) / variance) if variance > 1e-12 else n if 0 < rate < 1 else count
    return wilson(rate, effective, t_point((1 - CONFIDENCE) / 2, count - 1))


def spread(rates: np.ndarray, sizes: np.ndarray) -> float | None:
    """The SD of true rates, with binomial noise taken out. None unless most have ten clips."""
    enough = sizes >= 10 - 1e-9
    if enough.sum() < max(2, len(rates) / 2):
        return None
    rates, sizes = rates[enough], sizes[enough]
    return float(np.sqrt(max(0, rates.var(ddof=1) - np.mean(rates * (1 - rates) / (sizes - 1)))))


def clips_to_decide(rate: float, target: float, tolerance: float, z: float) -> int | None:
    """The size at which a rate that stays where it is gets a verdict. None on the tolerance's very edge."""
    edge = target + np.copysign(tolerance, rate - target)
    if not 0 < edge < 1:
        edge = 2 * target - edge
    if abs(rate - edge) < 1e-3 or not 0 < edge < 1:
        return None
    # Wilson's interval ends at the rate that a score test would just reject.
    return int(np.ceil(z**2 * edge * (1 - edge) / (rate - edge) ** 2))
