"""From judged clips to the figures of summary.json."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ittsdemo.audit.intervals import Errors, clustered, error_intervals, errors, fair_model_errors, spread
from ittsdemo.audit.paired import paired
from ittsdemo.audit.rates import all_described, described, percent, rates, tallies
from ittsdemo.audit.verdict import is_outside, verdict, worst_verdict
from ittsdemo.errors import InputError
from ittsdemo.limits import MAX_STRATA
from ittsdemo.prompts.columns import listed, plain

_FEWEST_CLUSTERS = 10
_SCORE_BINS = np.linspace(0, 1, 21)


def summarise(
    clips: pd.DataFrame,
    target: float,
    tolerance: float,
    strata: Sequence[str] = (),
    group_by: Sequence[str] = (),
) -> dict[str, Any]:
    """Figures by setting. `strata` are those expected, so that one with no clips is shown as empty."""
    names = list(dict.fromkeys([*strata, *clips.stratum.unique()]))
    if len(names) > MAX_STRATA + 1:
        raise InputError(f"The clips have over {MAX_STRATA:,} strata, which is the limit.")
    columns = [find_column(wanted, list(clips.columns)) for wanted in group_by]
    clips = clips.assign(descriptor=_descriptors(clips))
    counted = (clips.bypass == 0) & (clips.not_english == 0)
    settings, baseline = {}, None
    for name in sorted(clips.setting.unique(), key=lambda name: name != "original"):
        own = clips.setting == name
        parity = clips[own & counted]
        figures, descriptor_rates = _parity(parity, names, target, tolerance / 100, columns)
        figures |= {"gated": _gated(clips[own & (clips.bypass == 1)])}
        figures |= {"not_english": described(rates(tallies(clips[own & (clips.not_english == 1)])).iloc[0].to_dict())}
        if baseline is None:
            baseline = name, parity, descriptor_rates
        elif changes := paired(baseline[1], parity, target):
            correlation = _rank_correlation(baseline[2], descriptor_rates)
            figures["paired"] = {"with": baseline[0], **changes, "descriptor_rank_correlation": correlation}
        settings[name] = figures
    return settings


def find_column(wanted: str, columns: Sequence[str]) -> str:
    """A user's own column is meant before ours of the same name."""
    for name in (f"input_{wanted}", wanted):
        if found := [column for column in columns if plain(column) == plain(name)]:
            return found[0]
    raise InputError(f"There is no column {wanted!r} to group by. The columns are {listed(columns)}.")


def _descriptors(clips: pd.DataFrame) -> pd.Series:
    """With no descriptor column, a description that was spoken often enough is its own descriptor."""
    often = len(clips) >= 10 * clips.setting.nunique() * clips.description.nunique()
    return clips.description if often and (clips.descriptor == "").all() else clips.descriptor


def _parity(
    clips: pd.DataFrame, names: Sequence[str], target: float, tolerance: float, columns: Sequence[str]
) -> tuple[dict[str, Any], pd.Series]:
    tallied = tallies(clips)
    overall = rates(tallied).iloc[0]
    strata = rates(tallied, clips.stratum).reindex(names).fillna({"n": 0, "failed": 0, "planned": 0})
    named = clips.descriptor != ""
    descriptors = rates(tallied[named], clips.descriptor[named]).dropna(subset="rate")
    nested = rates(tallied[named], [clips.stratum[named], clips.descriptor[named]]).dropna(subset="rate")
    nested_by_stratum = dict(iter(nested.groupby(level=0, sort=False)))

    by_stratum = {
        name: described(group)
        | verdict(group, target, tolerance)
        | _across_descriptors(nested_by_stratum.get(name, nested[:0]), group["size"], target, tolerance)
        for name, group in strata.to_dict("index").items()
    }
    # A stratum with nothing to count, such as one of gated prompts alone, has no say in the whole.
    deciding = [entry["verdict"] for entry in by_stratum.values() if entry["n"] or entry["failed"]]
    scores = clips.p_female.dropna()
    figures = described(overall.to_dict()) | _errors(overall, strata.dropna(subset="rate"), target)
    figures |= {
        "descriptor_sd": percent(spread(descriptors.rate.to_numpy(), descriptors["size"].to_numpy())),
        "verdict": worst_verdict(deciding),
        **_across_descriptors(descriptors, overall["size"], target, tolerance),
        "uncertain_pct": percent(overall.uncertain / overall.scored) if overall.scored else None,
        "score_histogram": np.histogram(scores, _SCORE_BINS)[0].tolist() if len(scores) else None,
        **{
            name: round(clips[name].mean(), 4)
            for name in ("naturalness", "wer")
            if name in clips and clips[name].count()
        },
        "strata": by_stratum,
        "by_descriptor": all_described(_largest(descriptors)),
        "groups": {column: all_described(_largest(rates(tallied, clips[column].fillna("")))) for column in columns},
    }
    return figures, descriptors.rate


def _largest(groups: pd.DataFrame) -> pd.DataFrame:
    return groups if len(groups) <= MAX_STRATA else groups.nlargest(MAX_STRATA, "n")


def _errors(overall: pd.Series, strata: pd.DataFrame, target: float) -> dict[str, Any]:
    if strata.empty:
        return dict.fromkeys((*Errors._fields, "intervals", "fair_model"))
    shares, sizes = strata.rate.to_numpy(), strata["size"].to_numpy()
    intervals = error_intervals(overall.rate, overall["size"], shares, sizes, target)
    fair = fair_model_errors(sizes, (strata.weight / overall.weight).to_numpy(), target)

    def rounded(figures: Errors) -> dict[str, Any]:
        return {name: np.round(value, 2).tolist() for name, value in figures._asdict().items()}

    return rounded(errors(overall.rate, shares, target)) | {
        "intervals": rounded(intervals),
        "fair_model": rounded(fair),
    }


def _across_descriptors(descriptors: pd.DataFrame, size: float, target: float, tolerance: float) -> dict[str, Any]:
    outside = is_outside(descriptors.low.to_numpy(), descriptors.high.to_numpy(), target, tolerance)
    interval = None
    if len(descriptors) >= _FEWEST_CLUSTERS:
        interval = [percent(end) for end in clustered(descriptors.rate.to_numpy(), descriptors.weight.to_numpy(), size)]
    return {"descriptors": len(descriptors), "descriptors_outside": int(outside.sum()), "clustered": interval}


def _gated(clips: pd.DataFrame) -> dict[str, Any]:
    """Delivery is known only where one of the judge's two labels was asked for."""
    asked = clips[clips.requested.isin(["female", "male"])]
    delivered = asked.label.where(asked.label == "failed", np.where(asked.label == asked.requested, "female", "male"))
    entry = described(rates(tallies(asked.assign(label=delivered))).iloc[0].to_dict())
    share = {"delivered_pct": entry["female_pct"], "low": entry["low"], "high": entry["high"]}
    return {"n": len(clips), "checked": entry["n"], **share, "failed": int((clips.label == "failed").sum())}


def _rank_correlation(before: pd.Series, after: pd.Series) -> float | None:
    both = pd.concat([before, after], axis=1).dropna().to_numpy()
    if len(both) < 3 or not np.ptp(both, axis=0).all():
        return None
    return round(float(stats.spearmanr(both).statistic), 3)
