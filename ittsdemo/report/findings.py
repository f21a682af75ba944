"""An audit's findings, and the files that hold them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from plotly.graph_objects import Figure

from ittsdemo.audit.files import (
    CLIPS,
    DESCRIPTORS,
    REPORT,
    SUMMARY,
    as_csv,
    check_report_files,
    checksum,
    is_as_reported,
)
from ittsdemo.audit.record import RunRecord
from ittsdemo.audit.store import FILE
from ittsdemo.report.breakdowns import find_columns
from ittsdemo.report.charts import charts
from ittsdemo.report.clip_table import completed
from ittsdemo.report.conclusion import conclusion, group_noun
from ittsdemo.report.drawing import embedded
from ittsdemo.report.markup import render
from ittsdemo.report.ranking import before_and_after, group_id, outside, ranked, undecided
from ittsdemo.report.samples import samples
from ittsdemo.report.summary import Summary, review_figures, summarise
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.paths import check_replaceable, write_whole
from ittsdemo.stats.figures import StratumFigures
from ittsdemo.stats.verdict import DEFAULT_TOLERANCE, worst_verdict

_FAILED_SHOWN = 200
_FAULTS_SHOWN = 5
_GROUP = ("n", "recordings", "failed", "female_pct", "low", "high", "verdict", "reason")
_IF_KNOWN = ("target_pct", "turns_on_wording", "corrected_female_pct", "corrected_low", "corrected_high")
_OVERALL = (*_GROUP[:-1], "e_agg", "e_macro", "e_worst", "descriptor_sd", "descriptors", "descriptors_outside")


def check_tolerance(tolerance: float) -> None:
    if not 0.01 <= tolerance < 100:
        raise InputError("The tolerance is in percentage points, from 0.01 to below 100.")


def check_verdict_for(setting: str | None, names: Sequence[str]) -> None:
    if setting is not None and setting not in names:
        raise InputError(f"There is no setting {setting!r} to give the verdict for. The run has {', '.join(names)}.")


def _table(rows: Mapping[Any, Any], index: list[str], columns: Sequence[str]) -> pd.DataFrame:
    flat = [
        row | {f"corrected_{name}": value for name, value in row.get("corrected", {}).items()} for row in rows.values()
    ]
    columns = [*columns, *(name for name in _IF_KNOWN if any(name in row for row in flat))]
    cells = [(*key, *map(row.get, columns)) for key, row in zip(rows, flat, strict=True)]
    return pd.DataFrame(cells, columns=[*index, *columns]).set_index(index)


def _failed(clips: pd.DataFrame) -> list[dict[str, str]]:
    failed = clips[clips.label == "failed"].head(_FAILED_SHOWN).to_dict("records")
    return [
        {
            "clip": each["file"] or each["description"],
            "setting": each["setting"],
            "reason": each["fault"] or each["reason"] or "It holds no voice.",
        }
        for each in failed
    ]


@dataclass(frozen=True, eq=False)
class Findings:
    """`clips` is the table of clips.csv, and `summary` what summary.json holds."""

    clips: pd.DataFrame
    summary: Summary

    @property
    def conclusion(self) -> str:
        """The verdict, the most skewed descriptors, what the fix did and what to do next."""
        return " ".join(self.summary["conclusion"])

    @property
    def overall(self) -> pd.DataFrame:
        """A row for each setting: its rate, interval, errors and verdict."""
        return _table({(name,): figures for name, figures in self.summary["settings"].items()}, ["setting"], _OVERALL)

    @property
    def by_stratum(self) -> pd.DataFrame:
        """A row for each setting and stratum: its rate, interval, verdict and number of descriptors outside."""
        return _table(self._strata(), ["setting", "stratum"], [*_GROUP, "descriptors", "descriptors_outside"])

    @property
    def by_descriptor(self) -> pd.DataFrame:
        """A row for each setting, stratum and descriptor: its rate, interval and verdict."""
        rows = {
            (*at, name): entry for at, each in self._strata().items() for name, entry in each["by_descriptor"].items()
        }
        return _table(rows, ["setting", "stratum", "descriptor"], _GROUP)

    def _strata(self) -> dict[tuple[str, str], StratumFigures]:
        settings = self.summary["settings"].items()
        return {(name, stratum): entry for name, figures in settings for stratum, entry in figures["strata"].items()}

    @classmethod
    def of(
        cls,
        clips: pd.DataFrame,
        record: RunRecord,
        tolerance: float = DEFAULT_TOLERANCE,
        group_by: Sequence[str] = (),
        verdict_for: str | None = None,
    ) -> "Findings":
        """`record` says what was run. The run's verdict is that of the setting `verdict_for`, or else the worst."""
        check_tolerance(tolerance)
        target, strata = record.get("target", 0.5), record.get("input", {}).get("strata", ())
        if record.get("input", {}).get("name") == "benchmark" and "unseen" in clips:
            group_by = list(dict.fromkeys([*group_by, "unseen"]))
        table = completed(clips)
        headings = record.get("input", {}).get("columns", {})
        settings, review = {}, review_figures(table)
        if len(clips):
            columns = find_columns(group_by, [*clips.columns], {} if isinstance(headings, str) else headings)
            settings = summarise(table, target, tolerance, strata, columns, review)
        check_verdict_for(verdict_for, list(dict.fromkeys([*settings, *record.get("setting_names", ())])))
        # Short clips that agreed poorly with whole ones are still to be made again.
        unsure = record["short_clips"]["poor"] and table.short_clip.any() if "short_clips" in record else False
        finished = len(clips) >= record.get("planned_clips", 0) and not unsure
        whole = finished and record.get("shard", [1, 1])[1] == 1
        verdicts = [figures["verdict"] for name, figures in settings.items() if verdict_for in (None, name)]
        summary: Summary = {
            "format": 1,
            "conclusion": [],
            **record,
            "target": target,
            "clips": len(clips),
            "finished": finished,
            "tolerance": tolerance,
            "verdict": worst_verdict(verdicts + ["inconclusive"] * (not whole)),
            "verdict_for": verdict_for,
            "group_by": list(group_by),
            "review": review,
            "failed_clips": _failed(table),
            "faults": table.fault[table.fault != ""].value_counts().head(_FAULTS_SHOWN).to_dict(),
            "settings": settings,
        }
        return cls(clips, summary | {"conclusion": conclusion(summary)})

    def charts(self) -> dict[str, Figure]:
        return charts(self.summary)

    def write(self, folder: Path, with_clips: bool = True) -> None:
        """In a run's own folder, pass `with_clips` only once its clips.csv is known to be unedited."""
        check_report_files(folder)
        ours = b""
        if with_clips:
            ours = (table := as_csv(self.clips)).encode()
            if not (folder / FILE).exists():
                check_replaceable(folder / CLIPS, lambda old: old == ours or is_as_reported(folder, old))
            write_whole(folder / CLIPS, table)
        elif (folder / CLIPS).is_file() and is_as_reported(folder, kept := (folder / CLIPS).read_bytes()):
            ours = kept
        write_whole(folder / SUMMARY, json.dumps(self.summary, indent=1, allow_nan=False) + "\n")
        write_whole(folder / DESCRIPTORS, as_csv(self.by_descriptor.reset_index()))
        values = embedded(self.charts()) | {"samples": samples(self.clips)}
        write_whole(folder / REPORT, self.worded("report.html", **values, checksum=ours and checksum(ours)))

    def worded(self, template: str, **values: Any) -> str:
        summary = self.summary
        ranks = {setting: ranked(summary, setting) for setting in summary["settings"]}
        readings = {"outside": outside, "undecided": undecided, "group_id": group_id, "noun": group_noun(summary)}
        shown = [name for name in before_and_after(summary) if name] if ranks else []
        return render(template, summary=summary, ranks=ranks, before_and_after=shown, **readings, **values)
