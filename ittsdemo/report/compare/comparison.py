"""What changed between two runs, and the two files that hold it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

import pandas as pd
from plotly.graph_objects import Figure

from ittsdemo.report.compare.chart import change_chart
from ittsdemo.report.compare.conclusion import CANNOT_TELL, INCONCLUSIVE, doubts, sentences, verdict_of
from ittsdemo.report.compare.differences import differences, notes
from ittsdemo.report.compare.groups import NAMES, compared_groups
from ittsdemo.report.compare.matching import PROMPT, match
from ittsdemo.report.drawing import embedded
from ittsdemo.report.markup import render
from ittsdemo.report.merge import Run
from ittsdemo.report.wording import some_of
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.paths import check_replaceable, write_whole
from ittsdemo.stats.change_verdict import BETTER, MAYBE_WORSE, MOVED, WORSE
from ittsdemo.stats.verdict import DEFAULT_TOLERANCE

DATA, PAGE = "comparison.json", "comparison.html"
_KIND = "ittsdemo comparison"
_ORDER = {WORSE: 0, MAYBE_WORSE: 1, BETTER: 2, MOVED: 3}
_IN_PERCENT = {"old": "old_female_pct", "new": "new_female_pct", "target": "target_pct"}
_IN_PERCENT |= {name: name for name in ("change", "low", "high")}
_COUNTS = ["old_n", "new_n", "old_failed", "new_failed", "pairs"]
_COLUMNS = ["kind", *NAMES, "verdict", "regression", "reason", *_IN_PERCENT.values(), *_COUNTS]
_RECORDED = ("model", "revision", "judge", "judge_revision", "gate", "target", "seed", "started")
_MAY_EXPLAIN = ("judges", "lists", "wordings", "gates", "targets", "settings")


class ComparisonSummary(TypedDict):
    """What comparison.json holds."""

    kind: str
    format: int
    verdict: str  # "regression", "no regression" or "inconclusive".
    verdict_for: str | None
    fail_above: float
    conclusion: list[str]
    differences: dict[str, str]
    notes: list[str]
    old: dict[str, Any]
    new: dict[str, Any]
    groups: list[dict[str, Any]]


@dataclass(frozen=True, eq=False)
class Comparison:
    """`summary` is what comparison.json holds."""

    summary: ComparisonSummary

    @property
    def verdict(self) -> str:
        """One of "regression", "no regression" and "inconclusive"."""
        return self.summary["verdict"]

    @property
    def conclusion(self) -> str:
        return " ".join(self.summary["conclusion"])

    @property
    def groups(self) -> pd.DataFrame:
        """A row for each setting and group, the worst first. `change` is how much further from the target it is."""
        return pd.DataFrame(self.summary["groups"], columns=_COLUMNS)

    @property
    def worse(self) -> pd.DataFrame:
        return self.groups.loc[lambda groups: groups.verdict == WORSE]

    @property
    def better(self) -> pd.DataFrame:
        return self.groups.loc[lambda groups: groups.verdict == BETTER]

    @classmethod
    def of(
        cls,
        old: Run,
        new: Run,
        fail_above: float = DEFAULT_TOLERANCE,
        target: float | None = None,
        verdict_for: str | None = None,
        names: tuple[str, str] = ("old", "new"),
    ) -> "Comparison":
        """`target` replaces the runs' own. The verdict is that of the setting `verdict_for`, or else of them all."""
        if not 0 <= fail_above < 100:
            raise InputError("The most that a group may worsen is in percentage points, from 0 to below 100.")
        for name, run in zip(names, (old, new), strict=True):
            if run.clips.empty:
                raise InputError(f"{name} has no judged clips yet.")
        tolerance, (old, renamed) = fail_above / 100, _under_one_name(old, new)
        matched = match(old.clips, new.clips)
        clips, other_targets = _with_targets(matched.compared, old, new, target)
        differing = differences(old.record, new.record, matched) | renamed | other_targets
        if verdict_for is not None and verdict_for not in (shared := clips.setting.unique().tolist()):
            raise InputError(f"The runs share no setting {verdict_for!r}. They share {some_of(shared) or 'none'}.")

        if clips.empty:
            unshared = "They have no setting, stratum and descriptor in common whose clips count."
            records, verdict, conclusion = [], INCONCLUSIVE, [CANNOT_TELL, unshared]
        else:
            groups = _worst_first(compared_groups(clips, tolerance))
            deciding = groups[groups.setting == verdict_for] if verdict_for else groups
            recorded = all(run.record.get("model") for run in (old, new))
            same_model = recorded and not {"models", "calibrations", "settings"} & differing.keys()
            reasons = [*_unfinished(old, new), *doubts(deciding, tolerance, same_model)]
            records, verdict = _as_records(groups), verdict_of(deciding, reasons)
            conclusion = list(sentences(deciding, reasons, tolerance))
        if caveats := [what for what in _MAY_EXPLAIN if what in differing]:
            conclusion.append(f"Mind that the runs' {some_of(caveats, len(caveats))} differ.")
        summary = ComparisonSummary(
            kind=_KIND,
            format=1,
            verdict=verdict,
            verdict_for=verdict_for,
            fail_above=fail_above,
            conclusion=conclusion,
            differences=differing,
            notes=list(notes(old.record, new.record, matched)),
            old=_described(names[0], old),
            new=_described(names[1], new),
            groups=records,
        )
        return cls(summary)

    def chart(self) -> Figure | None:
        """The old and new rates of the groups that changed most. None where no group could be compared."""
        return change_chart(self.groups)

    def write(self, folder: Path) -> None:
        check_comparison_folder(folder)
        drawn = embedded({} if (chart := self.chart()) is None else {"changes": chart})
        page = render("comparison-report.html", summary=self.summary, **drawn)
        write_whole(folder / DATA, json.dumps(self.summary, indent=1, allow_nan=False) + "\n")
        write_whole(folder / PAGE, page)


def check_comparison_folder(folder: Path) -> None:
    if folder.is_file():
        raise InputError(f"{folder} is a file. A comparison needs a folder.")
    for name in (DATA, PAGE):
        check_replaceable(folder / name, lambda data: f'"{_KIND}"'.encode() in data[:200])


def _under_one_name(old: Run, new: Run) -> tuple[Run, dict[str, str]]:
    """Two runs of one setting each are set against each other, whatever those are."""
    was, now = (run.clips.setting.unique() for run in (old, new))
    if len(was) > 1 or len(now) > 1 or was[0].casefold() == now[0].casefold():
        return old, {}
    said = f"The settings differ: the old run's {was[0]} is compared with the new run's {now[0]}."
    return old._replace(clips=old.clips.assign(setting=now[0])), {"settings": said}


def _with_targets(clips: pd.DataFrame, old: Run, new: Run, given: float | None) -> tuple[pd.DataFrame, dict[str, str]]:
    """A bare CSV with no targets of its own gets none here, so that the other run's apply to it."""
    was, now = (given or run.record.get("target") for run in (old, new))
    target = clips.row_target.fillna(clips.is_new.map({False: was or now or 0.5, True: now or was or 0.5}))
    silent = [
        is_new
        for is_new, run in ((True, new), (False, old))
        if "target" not in run.record and clips.row_target[clips.is_new == is_new].isna().all()
    ]
    clips = clips.assign(target=target.mask(clips.is_new.isin(silent[:1])).astype(float))
    by_run = clips.groupby([*PROMPT, "is_new"]).target.mean().groupby(PROMPT)
    change = "some rows have another" * bool((by_run.max() - by_run.min() > 1e-6).any())
    if was and now and was != now and clips.row_target.isna().any():
        change = f"it was {100 * was:g}%, and is {100 * now:g}%"
    if change:
        return clips, {"targets": f"The targets differ: {change}. Both runs are held to the new one."}
    return clips, {}


def _unfinished(old: Run, new: Run) -> Iterator[str]:
    for name, (clips, record) in (("old", old), ("new", new)):
        if len(clips) < (planned := record.get("planned_clips", 0)):
            yield f"The {name} run is unfinished, with {len(clips):,} of {planned:,} clips."
        elif (shard := record.get("shard", [1, 1]))[1] > 1:
            yield f"The {name} run is only shard {shard[0]} of {shard[1]}."


def _worst_first(groups: pd.DataFrame) -> pd.DataFrame:
    keys = {"rank": groups.verdict.map(_ORDER), "size": -groups.change.abs()}
    return groups.assign(**keys).sort_values(list(keys), kind="stable")


def _described(name: str, run: Run) -> dict[str, Any]:
    listed = {"name": name, "clips": len(run.clips), "list": run.record.get("input", {}).get("name")}
    return listed | {field: run.record.get(field) for field in _RECORDED}


def _as_records(groups: pd.DataFrame) -> list[dict[str, Any]]:
    percent = {name: (100 * groups[share].astype(float)).round(2) + 0.0 for share, name in _IN_PERCENT.items()}
    return json.loads(groups.assign(**percent)[_COLUMNS].to_json(orient="records"))
