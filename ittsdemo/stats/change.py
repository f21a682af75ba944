"""How far groups' rates moved between two runs whose clips are paired in part, in whole or not at all.

The intervals are Newcombe's (1998): Wilson's interval on each run, combined by the method of variance estimates
recovery (Zou and Donner, 2008). SciPy has none for paired or weighted rates. Rates are shares from 0 to 1.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ittsdemo.stats.intervals import CONFIDENCE, wilson
from ittsdemo.stats.tails import normal_point, t_point

_FEWEST_PARTS = 5


def two_rates(group: Any, draw: Any, is_new: Any, weight: Any, female: Any) -> pd.DataFrame:
    """A row for each group number, from arrays with an entry for each clip. Paired clips have one draw number.

    The sizes are Kish's effective numbers of draws. `correlation` is that of the two rates' errors, and
    `correction` is what one more changed pair would take from it. A run with no weight in a group has no rate.
    """
    sides = {"old": weight * ~is_new, "new": weight * is_new}
    sums = sides | {f"{side}_female": weights * female for side, weights in sides.items()}
    draws = pd.DataFrame(sums, dtype=float).groupby([group, draw], sort=False).sum().droplevel(1)
    overlap = draws.old * draws.new
    old, new = ((draws[f"{side}_female"] / draws[side]).fillna(0) for side in sides)
    squares = {"old_squared": draws.old**2, "new_squared": draws.new**2, "both": overlap, "both_squared": overlap**2}
    of_pairs = {"paired_old": overlap * old, "paired_new": overlap * new, "changed": overlap * (new - old) ** 2}
    total = draws.assign(**squares, **of_pairs).groupby(level=0).sum()

    before, after = ((total[f"paired_{side}"] / total.both).clip(0, 1) for side in sides)
    variances = before * (1 - before), after * (1 - after)
    covariance = (variances[0] + variances[1] - total.changed / total.both + (after - before) ** 2) / 2
    scale = np.sqrt(variances[0] * variances[1])
    scale = scale.where(scale > 1e-6)
    paired_share = total.both / np.sqrt(total.old_squared * total.new_squared)
    return pd.DataFrame(
        {side: (total[f"{side}_female"] / total[side]).clip(0, 1) for side in sides}
        | {f"{side}_size": total[side] ** 2 / total[f"{side}_squared"] for side in sides}
        | {"correlation": (paired_share * (covariance / scale).clip(-1, 1)).fillna(0)}
        | {"correction": (paired_share * total.both_squared / total.both**2 / (2 * scale)).fillna(0)}
    )


def _ends(rate: np.ndarray, n: np.ndarray, tail: float) -> tuple[np.ndarray, np.ndarray]:
    """Far out in the tails, Wilson's end that faces 0 or 1 is wrong too often. There Jeffreys' is wider."""
    low, high = wilson(rate, n, normal_point(tail))
    if tail >= (1 - CONFIDENCE) / 2:
        return low, high
    lowest, highest = (special.betaincinv(rate * n + 0.5, (1 - rate) * n + 0.5, end) for end in (tail, 1 - tail))
    return np.minimum(low, lowest), np.maximum(high, highest)


def _least(groups: pd.DataFrame, new_sign: int, old_sign: int, tail: float) -> np.ndarray:
    """A lower bound on new_sign · (new − target) + old_sign · (old − target)."""
    estimate, margins = 0, []
    for side, sign in (("new", new_sign), ("old", old_sign)):
        rate = groups[side].to_numpy()
        low, high = _ends(rate, groups[f"{side}_size"].to_numpy(), tail)
        estimate = estimate + sign * (rate - groups.target.to_numpy())
        margins.append(rate - low if sign > 0 else high - rate)
    # Only a correlation that narrows the interval is corrected, so that it keeps a width when no pair changed.
    cancelling = -new_sign * old_sign * groups.correlation.to_numpy()
    cancelling = np.minimum(cancelling, np.maximum(0, cancelling - groups.correction.to_numpy()))
    first, second = margins
    return estimate - np.sqrt(np.maximum(0, first**2 + second**2 - 2 * cancelling * first * second))


def rate_change(groups: pd.DataFrame, tail: float) -> tuple[np.ndarray, np.ndarray]:
    """Bounds on new − old, for rows of `two_rates` with a `target`. Each is wrong with a chance of `tail`."""
    return _least(groups, 1, -1, tail), -_least(groups, -1, 1, tail)


def gap_change(groups: pd.DataFrame, tail: float) -> tuple[np.ndarray, np.ndarray]:
    """Bounds on |new − target| − |old − target|.

    A rate is further out when, on one side of the target, it is beyond both the old rate and that rate's mirror image.
    """
    least = np.array([[_least(groups, new, old, tail) for old in (1, -1)] for new in (1, -1)])
    return least.min(axis=1).max(axis=0), -least.min(axis=0).max(axis=0)


def spread_further(parts: pd.DataFrame, tolerance: float, tail: float) -> bool:
    """Whether the root mean square of these groups' gaps surely grew by more than the tolerance.

    Many descriptors with a few clips each can show together what none shows alone.
    """
    parts = parts[(parts.old_size > 1.5) & (parts.new_size > 1.5)]
    if len(parts) < _FEWEST_PARTS:
        return False
    # Taking out the binomial noise leaves an unbiased estimate of each squared gap.
    old, new = (
        (parts[side] - parts.target) ** 2 - parts[side] * (1 - parts[side]) / (parts[f"{side}_size"] - 1)
        for side in ("old", "new")
    )
    allowed = 2 * tolerance * np.sqrt(max(0, old.mean())) + tolerance**2
    growth = new - old
    return bool(growth.mean() - t_point(tail, len(parts) - 1) * growth.sem() > allowed + 1e-9)
