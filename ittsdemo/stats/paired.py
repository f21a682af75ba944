"""A setting against another on the same prompts and seeds."""

from typing import Any

import numpy as np
import pandas as pd
import scipy

from ittsdemo.stats.figures import Change, Paired
from ittsdemo.stats.intervals import CONFIDENCE, errors, gap_range, paired_difference, wilson, z_together
from ittsdemo.stats.shared_draws import by_draw, draw_numbers, squared_weights
from ittsdemo.stats.tails import sign_test, t_point


def paired(before: pd.DataFrame, after: pd.DataFrame, target: float) -> Paired | None:
    """Changes from `before` to `after`, or None when they share no judged clip."""
    kept = [
        name for name in ("prompt_id", "seed", "stratum", "label", "row_target", "naturalness", "wer") if name in before
    ]
    sides = [side.loc[side.seed != "", kept].drop_duplicates(["prompt_id", "seed"]) for side in (before, after)]
    sides[0]["draw"] = pd.Series(draw_numbers(before), before.index)
    both = sides[0].merge(sides[1], on=["prompt_id", "seed", "stratum"], suffixes=("", "_after"))
    judged = both[(both.label != "failed") & (both.label_after != "failed")]
    if judged.empty:
        return None
    changes = _rate_changes(judged, target)
    for score in ("naturalness", "wer"):
        if score in both:
            differences = (both[f"{score}_after"].astype(float) - both[score].astype(float)).dropna()
            if len(independent := by_draw(differences, both.draw[differences.index])) > 1:
                changes[score] = _score_change(independent)
    return changes


def _rate_changes(pairs: pd.DataFrame, target: float) -> Paired:
    before, after = pairs.label == "female", pairs.label_after == "female"
    weight = 1 / pairs.groupby("prompt_id").seed.transform("size")
    outcomes = {"before": before, "after": after, "to_female": after & ~before, "to_male": before & ~after}
    outcomes["target"] = pairs.get("row_target", pd.Series(target, pairs.index)).fillna(target)
    weighted = pd.DataFrame(outcomes).mul(weight, axis=0).assign(weight=weight)
    whole = _shares(weighted.assign(squared=squared_weights(weight, pairs.draw)).sum().to_frame().T)
    weighted["squared"] = squared_weights(weight, pairs.draw, pairs.stratum)
    strata = _shares(weighted.groupby(pairs.stratum).sum())

    ends = paired_difference(whole.to_female[0], whole.to_male[0], whole.n[0])
    changes: Paired = {"pairs": len(pairs)}
    changes["female_pct"] = _change(100 * (whole.after[0] - whole.before[0]), 100 * np.array(ends), digits=2)
    first, second = (
        errors(whole[side][0], strata[side].to_numpy(), whole.target[0], strata.target.to_numpy())
        for side in ("before", "after")
    )
    for name, old, new, ends in zip(first._fields, first, second, _error_changes(whole, strata), strict=True):
        changes[name] = _change(new - old, 100 * np.array(ends), digits=2)
    moved = by_draw(after.astype(float) - before, pairs.draw)
    to_female, to_male = int((moved > 0).sum()), int((moved < 0).sum())
    changes["mcnemar_p"] = sign_test(to_female, to_male)
    return changes


def _shares(sums: pd.DataFrame) -> pd.DataFrame:
    """`n` is Kish's effective number of pairs."""
    return sums.div(sums.weight, axis=0).clip(0, 1).assign(n=sums.weight**2 / sums.squared)


def _error_changes(whole: pd.DataFrame, strata: pd.DataFrame) -> list[tuple[float, float]]:
    """The least and most that each error can have changed while every rate and change stays in its interval."""
    (total_low,), (total_high,), _, _ = _gap_changes(whole)
    low, high, smallest, largest = _gap_changes(strata)
    # Each stratum's gap began between these two distances below the worst one.
    least_behind, most_behind = np.maximum(0, smallest.max() - largest), largest.max() - smallest
    worst_low = max(low[least_behind == 0].min(), (low - most_behind).max())
    return [(total_low, total_high), (low.mean(), high.mean()), (worst_low, (high - least_behind).max())]


def _gap_changes(groups: pd.DataFrame) -> tuple[np.ndarray, ...]:
    """Bounds on the change in each group's gap from the target, and on the gap that it began with."""
    z, n, target = z_together(2 * len(groups)), groups.n.to_numpy(), groups.target.to_numpy()
    before = np.array(wilson(groups.before.to_numpy(), n, z))  # [ends, groups]
    least, most = paired_difference(groups.to_female.to_numpy(), groups.to_male.to_numpy(), n, z)
    nearest, farthest = gap_range(before + least, before + most, target)
    gaps, (smallest, largest) = np.abs(before - target), gap_range(before[0], before[1], target)
    high = np.minimum((farthest - gaps).max(axis=0), np.maximum(target, 1 - target) - smallest)
    return (nearest - gaps).min(axis=0), high, smallest, largest


def _score_change(differences: np.ndarray) -> Change:
    half = t_point((1 - CONFIDENCE) / 2, len(differences) - 1) * differences.std(ddof=1) / np.sqrt(len(differences))
    mean = differences.mean()
    signed_rank = float(scipy.stats.wilcoxon(differences).pvalue) if differences.any() else 1.0
    change = _change(mean, (mean - half, mean + half), digits=4)
    if half < 1e-9:  # Pairs that all changed alike show nothing of the spread.
        change |= {"low": None, "high": None}
    return change | {"pairs": len(differences), "wilcoxon_p": signed_rank}


def _change(change: float, interval: Any, digits: int) -> Change:
    low, high = interval
    return {name: round(float(value), digits) + 0 for name, value in (("change", change), ("low", low), ("high", high))}
