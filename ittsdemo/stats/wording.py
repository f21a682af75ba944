"""How much of the spread in rates comes from the descriptor, and how much from the wording around it.

Every array has a row for each descriptor and a column for each wording.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from ittsdemo.stats.intervals import CONFIDENCE


class SpreadShares(NamedTuple):
    descriptor: float
    wording: float  # A wording that moves all descriptors alike.
    both: float  # A wording that moves some descriptors and not others.


def spread_shares(rates: np.ndarray, sizes: np.ndarray) -> SpreadShares | None:
    """A two-way analysis of variance, less binomial noise. None where chance alone could give the spread."""
    rows, columns = rates.shape
    if min(rows, columns) < 2 or sizes.min() < 2 - 1e-9:
        return None
    noise = np.mean(rates * (1 - rates) / (sizes - 1))
    by_row, by_column = rates.mean(axis=1, keepdims=True), rates.mean(axis=0, keepdims=True)
    squares = np.array([by_row.var(), by_column.var(), (rates - by_row - by_column).var()]) * rates.size
    freedom = np.array([rows - 1, columns - 1, (rows - 1) * (columns - 1)])
    if squares.sum() <= 1e-12 + noise * special.chdtri(freedom.sum(), 0.001):
        return None
    true = np.maximum(0, squares - noise * freedom)
    return SpreadShares(*(true / true.sum()))


def turns_on_wording(rates: np.ndarray, sizes: np.ndarray, targets: np.ndarray, tolerance: float) -> np.ndarray:
    """Whether a descriptor's wordings surely differ, and lie on different sides of an edge of the tolerance.

    Pearson's test of equal rates allows for the number of descriptors (Bonferroni).
    """
    pooled = (rates * sizes).sum(axis=1, keepdims=True) / sizes.sum(axis=1, keepdims=True)
    statistic = (sizes * (rates - pooled) ** 2 / np.maximum(1e-12, pooled * (1 - pooled))).sum(axis=1)
    differ = special.chdtrc(rates.shape[1] - 1, statistic) < (1 - CONFIDENCE) / max(1, len(rates))
    sides = np.sign(rates - targets) * (np.abs(rates - targets) > tolerance)
    return differ & (np.ptp(sides, axis=1) > 0)
