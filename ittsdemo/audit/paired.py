"""A setting against another on the same prompts and seeds."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ittsdemo.audit.intervals import CONFIDENCE, errors

_RESAMPLES = 2000
_TAILS = [50 * (1 - CONFIDENCE), 50 * (1 + CONFIDENCE)]


def paired(before: pd.DataFrame, after: pd.DataFrame, target: float) -> dict[str, Any] | None:
    """Changes from `before` to `after`, or None when they share no judged clip."""
    kept = [name for name in ("prompt_id", "seed", "stratum", "label", "naturalness", "wer") if name in before]
    sides = [side.loc[side.seed != "", kept].drop_duplicates(["prompt_id", "seed"]) for side in (before, after)]
    both = sides[0].merge(sides[1], on=["prompt_id", "seed", "stratum"], suffixes=("", "_after"))
    judged = both[(both.label != "failed") & (both.label_after != "failed")]
    if judged.empty:
        return None
    changes = _rate_changes(judged, target)
    for score in ("naturalness", "wer"):
        if score in both and len(scored := both[[score, f"{score}_after"]].dropna()) > 1:
            changes[score] = _score_change(scored[score].to_numpy(), scored[f"{score}_after"].to_numpy())
    return changes


def _rate_changes(pairs: pd.DataFrame, target: float) -> dict[str, Any]:
    """A paired bootstrap within strata. A pair has four outcomes, so resampling is a multinomial draw."""
    outcome = 2 * (pairs.label == "female") + (pairs.label_after == "female")
    repeats = pairs.groupby("prompt_id").seed.transform("size")
    cells = outcome.groupby([pairs.stratum, repeats, outcome]).size().unstack(fill_value=0)
    counts = cells.reindex(columns=range(4), fill_value=0).to_numpy()  # [cells, outcomes]
    sizes = counts.sum(axis=1)
    resampled = np.random.default_rng(0).multinomial(sizes, counts / sizes[:, None], (_RESAMPLES, len(sizes)))
    weighted = np.concatenate([counts[None], resampled]) / cells.index.get_level_values(1).to_numpy()[:, None]
    starts = np.flatnonzero(~cells.index.get_level_values(0).duplicated())
    by_stratum = np.add.reduceat(weighted, starts, axis=1)  # [1 + resamples, strata, outcomes]

    def figures(female_outcomes: list[int]) -> np.ndarray:
        female, total = by_stratum[..., female_outcomes].sum(axis=2), by_stratum.sum(axis=2)
        overall = female.sum(axis=1) / total.sum(axis=1)
        return np.array([100 * overall, *errors(overall, female / total, target)])

    changes: dict[str, Any] = {"pairs": len(pairs)}
    for name, change in zip(
        ("female_pct", "e_agg", "e_macro", "e_worst"), figures([1, 3]) - figures([2, 3]), strict=True
    ):
        changes[name] = _change(change[0], np.percentile(change[1:], _TAILS), digits=2)
    _, to_female, to_male, _ = map(int, counts.sum(axis=0))
    changes["mcnemar_p"] = float(stats.binomtest(to_female, to_female + to_male).pvalue) if to_female + to_male else 1.0
    return changes


def _score_change(before: np.ndarray, after: np.ndarray) -> dict[str, Any]:
    differences = after - before
    half = stats.t.isf((1 - CONFIDENCE) / 2, len(differences) - 1) * stats.sem(differences)
    mean = differences.mean()
    signed_rank = float(stats.wilcoxon(differences).pvalue) if differences.any() else 1.0
    return _change(mean, (mean - half, mean + half), digits=4) | {"pairs": len(differences), "wilcoxon_p": signed_rank}


def _change(change: float, interval: Any, digits: int) -> dict[str, Any]:
    low, high = interval
    return {name: round(float(value), digits) + 0 for name, value in (("change", change), ("low", low), ("high", high))}
