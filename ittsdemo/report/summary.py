"""From judged clips to the figures of summary.json."""

from collections.abc import Sequence
from typing import Any, Final

import numpy as np
import pandas as pd
from scipy import stats

from ittsdemo.audit.record import RunRecord
from ittsdemo.prompts.columns import listed, plain
from ittsdemo.report.rates import all_described, described, percent, rates, tallies
from ittsdemo.report.style import style_figures
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.limits import MAX_STRATA
from ittsdemo.stats.figures import Descriptors, ErrorFigures, GatedFigures, Rate, SettingFigures, StratumFigures
from ittsdemo.stats.intervals import Errors, clustered, error_intervals, errors, fair_model_errors, spread
from ittsdemo.stats.paired import paired
from ittsdemo.stats.verdict import Criterion, worst_verdict

_FEWEST_CLUSTERS = 10
_QUALITY_SCORES: Final = ("naturalness", "wer")
_SCORE_BINS = np.linspace(0, 1, 21)


class Summary(RunRecord):
    """What summary.json holds."""

    format: int
    clips: int
    finished: bool
    tolerance: float
    verdict: str
    verdict_for: str | None
    faults: dict[str, int]  # The commonest reasons for which no audio came, and how often.
    settings: dict[str, SettingFigures]


def summarise(
    clips: pd.DataFrame, target: float, tolerance: float, strata: Sequence[str] = (), group_by: Sequence[str] = ()
) -> dict[str, SettingFigures]:
    """Figures by setting. `strata` are those expected, so that one with no clips is shown as empty."""
    names = list(dict.fromkeys([*strata, *clips.stratum.unique()]))
    if len(names) > MAX_STRATA + 1:
        raise InputError(f"The clips have over {MAX_STRATA:,} strata, which is the limit.")
    columns = [find_column(wanted, list(clips.columns)) for wanted in group_by]
    clips = clips.assign(descriptor=_descriptors(clips))
    criterion = Criterion(target, tolerance / 100, _groups_in(_counted(clips)))
    settings, baseline = {}, None
    for name in sorted(clips.setting.unique(), key=lambda name: name != "original"):
        own = clips[clips.setting == name]
        settings[name], descriptor_rates = _figures(own, names, criterion, columns)
        if baseline is None:
            baseline = name, _counted(own), descriptor_rates
        elif changes := paired(baseline[1], _counted(own), target):
            correlation = _rank_correlation(baseline[2], descriptor_rates)
            settings[name]["paired"] = {"with": baseline[0], **changes, "descriptor_rank_correlation": correlation}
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


def _groups_in(clips: pd.DataFrame) -> int:
    """How many verdicts these clips get. A descriptor in several strata gets one in each, and one overall."""
    pairs = clips[["setting", "stratum", "descriptor"]].drop_duplicates()
    strata_of = pairs[pairs.descriptor != ""].groupby(["setting", "descriptor"]).size()
    return len(pairs[["setting", "stratum"]].drop_duplicates()) + int(strata_of.sum() + (strata_of > 1).sum())


def _counted(clips: pd.DataFrame) -> pd.DataFrame:
    return clips[(clips.bypass == 0) & (clips.not_english == 0)]


def _figures(
    every: pd.DataFrame, names: Sequence[str], criterion: Criterion, columns: Sequence[str]
) -> tuple[SettingFigures, pd.Series]:
    """One setting's figures, and the rates of its descriptors."""
    clips = _counted(every)
    tallied, named = tallies(clips), clips.descriptor != ""
    overall = rates(tallied).iloc[0]
    strata = rates(tallied, clips.stratum).reindex(names).fillna({"n": 0, "recording": 0, "failed": 0, "planned": 0})
    descriptors = _with_verdicts(rates(tallied[named], clips.descriptor[named]), criterion)
    nested = _with_verdicts(rates(tallied[named], [clips.stratum[named], clips.descriptor[named]]), criterion)
    # A description with too few clips to be listed as a descriptor can still show that its stratum is spread.
    varied = rates(tallied, [clips.stratum, clips.descriptor.where(named, clips.description)])[["rate", "size"]]
    nested_in, varied_in = (table.groupby(level=0, sort=False).indices for table in (nested, varied))
    nested = nested.droplevel(0)

    by_stratum: dict[str, StratumFigures] = {}
    for (name, group), own in zip(strata.to_dict("index").items(), criterion.verdicts(strata), strict=True):
        inner = _across_descriptors(nested.iloc[nested_in.get(name, [])], group["size"])
        verdict = criterion.with_descriptors(own, inner["descriptors_outside"], varied.iloc[varied_in.get(name, [])])
        by_stratum[name] = {**described(group), **verdict, **inner}
    across = _across_descriptors(descriptors, overall["size"])
    # A stratum with nothing to count, such as one of gated prompts alone, has no say in the whole.
    deciding = [entry["verdict"] for entry in by_stratum.values() if entry["n"] or entry["failed"]]
    scores = clips.p_female.dropna()
    figures: SettingFigures = {
        **described(overall.to_dict()),
        **_errors(overall, strata.dropna(subset="rate"), criterion.target),
        "descriptor_sd": percent(spread(descriptors.rate.to_numpy(), descriptors["size"].to_numpy())),
        "verdict": "outside" if across["descriptors_outside"] else worst_verdict(deciding),
        **across,
        "uncertain_pct": percent(overall.uncertain / overall.scored) if overall.scored else None,
        "score_histogram": np.histogram(scores, _SCORE_BINS)[0].tolist() if len(scores) else None,
        "strata": by_stratum,
        "groups": {column: all_described(_largest(rates(tallied, clips[column].fillna("")))) for column in columns},
        "gated": _gated(every[every.bypass == 1]),
        "not_english": _rate(every[every.not_english == 1]),
        "cut_off": int(every.cut_off.sum()),
    }
    for score in _QUALITY_SCORES:
        if score in clips and clips[score].count():
            figures[score] = round(clips[score].mean(), 4)
    if style := style_figures(clips):
        figures["style"] = style
    return figures, descriptors.rate


def _rate(clips: pd.DataFrame) -> Rate:
    return described(rates(tallies(clips)).iloc[0].to_dict())


def _largest(groups: pd.DataFrame) -> pd.DataFrame:
    return groups if len(groups) <= MAX_STRATA else groups.nlargest(MAX_STRATA, "n")


def _errors(overall: pd.Series, strata: pd.DataFrame, target: float) -> ErrorFigures:
    if strata.empty:
        return ErrorFigures(e_agg=None, e_macro=None, e_worst=None, intervals=None, fair_model=None)
    shares, sizes = strata.rate.to_numpy(), strata["size"].to_numpy()
    intervals = error_intervals(overall.rate, overall["size"], shares, sizes, target)
    fair = fair_model_errors(sizes, (strata.weight / overall.weight).to_numpy(), target)
    if overall.shared:  # A speaker may be in several strata, whose chance errors then do not cancel.
        fair = fair._replace(e_agg=fair_model_errors(np.array([overall["size"]]), np.ones(1), target).e_agg)

    def rounded(figures: Errors) -> dict[str, Any]:
        return {name: np.round(value, 2).tolist() for name, value in figures._asdict().items()}

    e_agg, e_macro, e_worst = rounded(errors(overall.rate, shares, target)).values()
    return ErrorFigures(
        e_agg=e_agg, e_macro=e_macro, e_worst=e_worst, intervals=rounded(intervals), fair_model=rounded(fair)
    )


def _with_verdicts(descriptors: pd.DataFrame, criterion: Criterion) -> pd.DataFrame:
    """The columns that the rest needs, and under `entry` each descriptor as summary.json gives it."""
    judged = descriptors.dropna(subset="rate")
    entries = [
        {**described(group), **verdict}
        for group, verdict in zip(judged.to_dict("records"), criterion.verdicts(judged), strict=True)
    ]
    outside = np.array([entry["verdict"] == "outside" for entry in entries], bool)
    return judged[["n", "rate", "size", "weight"]].assign(entry=entries, outside=outside)


def _across_descriptors(descriptors: pd.DataFrame, size: float) -> Descriptors:
    interval = None
    if len(descriptors) >= _FEWEST_CLUSTERS:
        interval = [percent(end) for end in clustered(descriptors.rate.to_numpy(), descriptors.weight.to_numpy(), size)]
    listed = descriptors if len(descriptors) <= MAX_STRATA else descriptors.nlargest(MAX_STRATA, ["outside", "n"])
    return {
        "descriptors": len(descriptors),
        "descriptors_outside": int(descriptors.outside.sum()),
        "clustered": interval,
        "by_descriptor": {str(name): entry for name, entry in listed.entry.items()},
    }


def _gated(clips: pd.DataFrame) -> GatedFigures:
    """Delivery is known only where one of the judge's two labels was asked for."""
    asked = clips[clips.requested.isin(["female", "male"])]
    delivered = asked.label.where(asked.label == "failed", np.where(asked.label == asked.requested, "female", "male"))
    share, every = _rate(asked.assign(label=delivered)), _rate(clips)
    return {
        "n": len(clips),
        "recordings": every["recordings"],
        "checked": share["n"],
        "delivered_pct": share["female_pct"],
        "low": share["low"],
        "high": share["high"],
        "failed": every["failed"],
    }


def _rank_correlation(before: pd.Series, after: pd.Series) -> float | None:
    both = pd.concat([before, after], axis=1).dropna().to_numpy()
    if len(both) < 3 or not np.ptp(both, axis=0).all():
        return None
    return round(float(stats.spearmanr(both).statistic), 3)
