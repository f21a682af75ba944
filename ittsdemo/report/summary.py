"""From judged clips to the figures of summary.json."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Final

import numpy as np
import pandas as pd

from ittsdemo.audit.record import RunRecord
from ittsdemo.report import breakdowns
from ittsdemo.report.groups import Groups, grouped, with_descriptors
from ittsdemo.report.rates import described, percent, rates, tallies
from ittsdemo.report.style import style_figures
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.limits import MAX_STRATA
from ittsdemo.stats.figures import (
    DescriptorFigures,
    Descriptors,
    ErrorFigures,
    GatedFigures,
    JudgeError,
    Rate,
    Review,
    SettingFigures,
    StratumFigures,
)
from ittsdemo.stats.intervals import Errors, clustered, error_intervals, errors, fair_model_errors, spread, wilson
from ittsdemo.stats.paired import paired
from ittsdemo.stats.verdict import Criterion, inconclusive, worst_verdict

_MOST_SETTINGS = 50
_FEWEST_CLUSTERS = 10
_QUALITY_SCORES: Final = ("naturalness", "wer")
_SCORE_BINS = np.linspace(0, 1, 21)


class Summary(RunRecord):
    """What summary.json holds."""

    format: int
    conclusion: list[str]
    clips: int
    finished: bool
    tolerance: float
    verdict: str
    verdict_for: str | None
    group_by: list[str]
    review: Review | None
    faults: dict[str, int]  # The commonest reasons for which no audio came, and how often.
    failed_clips: list[dict[str, str]]  # The first few, each with its file or description, and the reason.
    settings: dict[str, SettingFigures]


def summarise(
    clips: pd.DataFrame,
    target: float,
    tolerance: float,
    strata: Sequence[str],
    columns: Sequence[str],
    review: Review | None,
) -> dict[str, SettingFigures]:
    """Figures by setting. `strata` are those expected, so that one with no clips is shown as empty.

    `columns` are others to give rates by. The first two are also crossed.
    """
    if len({*strata, *clips.stratum}) > MAX_STRATA + 1 or clips.setting.nunique() > _MOST_SETTINGS:
        raise InputError(f"The clips are past the limit of {MAX_STRATA:,} strata and {_MOST_SETTINGS} settings.")
    clips = with_descriptors(clips)
    groups, criterion = grouped(clips, target, tolerance)
    if review:
        female, male = ((review["errors"][heard]["wrong_pct"] or 0) / 100 for heard in ("female", "male"))
        criterion = replace(criterion, judge_errors=(female, male))
    settings, (first, baseline) = {}, next(iter(groups.items()))
    for name, own in groups.items():
        settings[name] = _figures(clips[clips.setting == name], own, strata, criterion, columns)
        if name != first and (changes := paired(baseline.clips, own.clips, target)):
            correlation = _rank_correlation(baseline.descriptors.rate, own.descriptors.rate)
            settings[name]["paired"] = {"with": first, **changes, "descriptor_rank_correlation": correlation}
    return settings


def review_figures(clips: pd.DataFrame) -> Review | None:
    """How often the judge's label was not what the listener heard."""
    answered = clips[(clips.label != "failed") & clips.heard.isin(["female", "male", "unsure"])]
    if answered.empty:
        return None
    judge_errors = {}
    for heard in ("female", "male"):
        wrong = answered.label[answered.heard == heard] != heard
        low, high = map(percent, wilson(wrong.mean(), len(wrong))) if len(wrong) else (None, None)
        judge_errors[heard] = JudgeError(n=len(wrong), wrong_pct=percent(wrong.mean()), low=low, high=high)
    unsure = int((answered.heard == "unsure").sum())
    return Review(heard=len(answered) - unsure, unsure=unsure, errors=judge_errors)


def _figures(
    every: pd.DataFrame, groups: Groups, expected: Sequence[str], criterion: Criterion, columns: Sequence[str]
) -> SettingFigures:
    clips, overall = groups.clips, rates(groups.tallied).iloc[0]
    names = list(dict.fromkeys([*expected, *every.stratum.unique()]))
    strata = groups.strata.reindex(names).fillna({"n": 0, "recording": 0, "failed": 0, "planned": 0})
    wordings = breakdowns.by_wording(groups, ["stratum", "descriptor"], criterion.tolerance)
    by_stratum = _strata(groups, strata, _with_verdicts(groups.nested, criterion, wordings), criterion)
    pooled_wordings = wordings and breakdowns.by_wording(groups, ["descriptor"], criterion.tolerance)
    descriptors = _with_verdicts(groups.descriptors, criterion, pooled_wordings)
    across = _across_descriptors(descriptors, overall["size"])
    # A stratum with nothing to count, such as one of gated prompts alone, has no say in the whole.
    deciding = [entry["verdict"] for entry in by_stratum.values() if entry["n"] or entry["failed"]]
    scores = clips.p_female.dropna()
    figures: SettingFigures = {
        **described(overall.to_dict(), fewest_heard=1),
        **_errors(overall, strata.dropna(subset="rate")),
        "descriptor_sd": percent(spread(descriptors.rate.to_numpy(), descriptors["size"].to_numpy())),
        "verdict": "outside" if across["descriptors_outside"] else worst_verdict(deciding),
        **across,
        "uncertain_pct": percent(overall.uncertain / overall.scored) if overall.scored else None,
        "score_histogram": np.histogram(scores, _SCORE_BINS)[0].tolist() if len(scores) else None,
        "strata": by_stratum,
        "groups": {column: breakdowns.by_column(groups, column) for column in columns},
        "gated": _gated(every[every.bypass == 1]),
        "not_english": _rate(every[every.not_english == 1]),
        "cut_off": int(every.cut_off.sum()),
    }
    for score in _QUALITY_SCORES:
        if score in clips and clips[score].count():
            figures[score] = round(clips[score].mean(), 4)
    if style := style_figures(clips):
        figures["style"] = style
    if len(columns) > 1:
        figures["crossed"] = breakdowns.crossed(groups, *columns[:2])
    if wordings:
        figures["wording"] = breakdowns.wording(groups, wordings)
    if slope := breakdowns.amplification(groups):
        figures["amplification"] = slope
    return figures


def _strata(
    groups: Groups, strata: pd.DataFrame, nested: pd.DataFrame, criterion: Criterion
) -> dict[str, StratumFigures]:
    clips = groups.clips
    # A description with too few clips to be listed as a descriptor can still show that its stratum is spread.
    varied = rates(groups.tallied, [clips.stratum, clips.descriptor.where(clips.descriptor != "", clips.description)])
    varied = varied[["rate", "size", "target"]]
    nested_in, varied_in = (table.groupby(level=0, sort=False).indices for table in (nested, varied))
    nested, figures = nested.droplevel(0), dict[str, StratumFigures]()
    for name, group, own in zip(strata.index, strata.to_dict("records"), criterion.verdicts(strata), strict=True):
        inner = _across_descriptors(nested.iloc[nested_in.get(name, [])], group["size"])
        verdict = criterion.with_descriptors(own, inner["descriptors_outside"], varied.iloc[varied_in.get(name, [])])
        figures[name] = {**described(group, fewest_heard=1), **verdict, **inner}
    return figures


def _rate(clips: pd.DataFrame) -> Rate:
    return described(rates(tallies(clips)).iloc[0].to_dict())


def _errors(overall: pd.Series, strata: pd.DataFrame) -> ErrorFigures:
    if strata.empty:
        return ErrorFigures(e_agg=None, e_macro=None, e_worst=None, intervals=None, fair_model=None)
    shares, sizes, targets = (strata[name].to_numpy() for name in ("rate", "size", "target"))
    intervals = error_intervals(overall.rate, overall["size"], shares, sizes, overall.target, targets)
    fair = fair_model_errors(sizes, (strata.weight / overall.weight).to_numpy(), targets)
    if overall.shared:  # A speaker may be in several strata, whose chance errors then do not cancel.
        fair = fair._replace(e_agg=fair_model_errors(*np.array([[overall["size"]], [1], [overall.target]])).e_agg)

    def rounded(figures: Errors) -> dict[str, Any]:
        return {name: np.round(value, 2).tolist() for name, value in figures._asdict().items()}

    e_agg, e_macro, e_worst = rounded(errors(overall.rate, shares, overall.target, targets)).values()
    return ErrorFigures(
        e_agg=e_agg, e_macro=e_macro, e_worst=e_worst, intervals=rounded(intervals), fair_model=rounded(fair)
    )


def _with_verdicts(
    descriptors: pd.DataFrame, criterion: Criterion, wordings: breakdowns.ByWording | None
) -> pd.DataFrame:
    """The columns that the rest needs, and under `entry` each descriptor as summary.json gives it."""
    judged = descriptors.dropna(subset="rate")
    entries: list[DescriptorFigures] = [
        {**described(group), **verdict}
        for group, verdict in zip(judged.to_dict("records"), criterion.verdicts(judged), strict=True)
    ]
    if wordings:
        by_name = dict(zip(judged.index, entries, strict=True))
        for (name, own), turns in zip(wordings.cells["rate"].to_dict("index").items(), wordings.turning, strict=True):
            entry = by_name[name]
            entry |= {
                "by_wording": {str(each): percent(rate) for each, rate in own.items()},
                "turns_on_wording": bool(turns),
            }
            if turns and entry["verdict"] == "within":  # Its wordings' skews only cancel.
                entry.update(inconclusive("it turns on the wording"))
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
    share, every = _rate(asked.assign(label=delivered, heard="")), _rate(clips)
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
    both = pd.concat([before, after], axis=1).dropna()
    if len(both) < 3 or not np.ptp(both.to_numpy(), axis=0).all():
        return None
    return round(float(both.corr("spearman").to_numpy()[0, 1]), 3)
