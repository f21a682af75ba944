"""An audit's findings, and the three files that hold them."""

import io
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
from plotly.graph_objects import Figure
from plotly.offline import get_plotlyjs

from ittsdemo.audit.charts import charts
from ittsdemo.audit.clip_table import completed
from ittsdemo.audit.summary import summarise
from ittsdemo.audit.verdict import DEFAULT_TOLERANCE, worst_verdict
from ittsdemo.errors import InputError
from ittsdemo.markup import render
from ittsdemo.paths import write_whole
from ittsdemo.spreadsheet import write_csv

_OUR_AUDIO = re.compile(r"(.*/)?audio/[0-9a-f]{32}\.flac")
_SAMPLES_A_GROUP = 4


def check_tolerance(tolerance: float) -> None:
    if not 0 < tolerance < 100:
        raise InputError("The tolerance is in percentage points, above 0 and below 100.")


@dataclass(frozen=True, eq=False)
class Findings:
    clips: pd.DataFrame
    summary: dict[str, Any]

    @classmethod
    def of(
        cls,
        clips: pd.DataFrame,
        record: dict[str, Any],
        tolerance: float = DEFAULT_TOLERANCE,
        group_by: Sequence[str] = (),
    ) -> "Findings":
        """`record` says what was run."""
        check_tolerance(tolerance)
        target, strata = record.get("target", 0.5), record.get("input", {}).get("strata", ())
        if record.get("input", {}).get("name") == "benchmark" and "unseen" in clips:
            group_by = list(dict.fromkeys([*group_by, "unseen"]))
        settings = summarise(completed(clips), target, tolerance, strata, group_by) if len(clips) else {}
        finished = len(clips) >= record.get("planned_clips", 0)
        whole = finished and record.get("shard", [1, 1])[1] == 1
        verdicts = [figures["verdict"] for figures in settings.values()] + ["inconclusive"] * (not whole)
        outcome = {
            "clips": len(clips),
            "finished": finished,
            "tolerance": tolerance,
            "verdict": worst_verdict(verdicts),
        }
        return cls(clips, {"format": 1, **record, "target": target, **outcome, "settings": settings})

    def charts(self) -> dict[str, Figure]:
        return charts(self.summary)

    def write(self, folder: Path, with_clips: bool = True) -> None:
        if with_clips:
            table = io.StringIO()
            cells = self.clips.astype(object).where(self.clips.notna(), None)
            write_csv(table, [cells.columns, *cells.itertuples(index=False, name=None)])
            write_whole(folder / "clips.csv", table.getvalue())
        write_whole(folder / "summary.json", json.dumps(self.summary, indent=1, allow_nan=False) + "\n")
        options = {"displaylogo": False, "responsive": True}
        drawn = [
            chart.to_html(options, full_html=False, include_plotlyjs=False, div_id=name)
            for name, chart in self.charts().items()
        ]
        page = render("report.html", summary=self.summary, charts=drawn, plotly=get_plotlyjs(), samples=self._samples())
        write_whole(folder / "report.html", page)

    def _samples(self) -> dict[str, list[dict[Any, Any]]]:
        """A few kept clips of each descriptor and setting, by stratum, for the report to link to."""
        if "audio" not in self.clips:
            return {}
        kept = completed(self.clips[self.clips.audio.fillna("").str.fullmatch(_OUR_AUDIO.pattern)])
        few = kept.groupby(["stratum", "descriptor", "setting"], sort=False).head(_SAMPLES_A_GROUP).head(5000)
        few = few.assign(link="./" + few.audio.map(quote).astype(str)).sort_values("descriptor", kind="stable")
        return {str(stratum): part.to_dict("records") for stratum, part in few.groupby("stratum", sort=False)}
