"""The findings and files of a run that was made on the page."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from ittsdemo.audit.files import CLIPS, DESCRIPTORS, REPORT, SUMMARY, as_csv, is_as_reported
from ittsdemo.audit.record import RunRecord
from ittsdemo.report.compare.comparison import DATA, PAGE, Comparison
from ittsdemo.report.findings import Findings
from ittsdemo.report.merge import stored_run
from ittsdemo.report.summary import Summary
from ittsdemo.runtime.version import __version__
from ittsdemo.stats.verdict import DEFAULT_TOLERANCE
from ittsdemo.ui.audit.run_folders import is_running
from ittsdemo.ui.hosting.downloads import download_path


def current_findings(folder: Path) -> Findings:
    """Its files are written again if it has gained clips or answers since they were."""
    written = json.loads((folder / SUMMARY).read_bytes()) if (folder / SUMMARY).exists() else {}
    clips, stored = stored_run(folder)
    record: RunRecord = stored | {"notes": written.get("notes", stored["notes"]), "edited": False}
    # Another release may have summarised the same clips in another way.
    is_ours = record["versions"]["ittsdemo"] == __version__
    if is_ours and record.items() <= written.items() and is_as_reported(folder, as_csv(clips).encode()):
        return Findings(clips, cast(Summary, written))
    findings = Findings.of(clips, record, written.get("tolerance", DEFAULT_TOLERANCE), written.get("group_by", ()))
    if findings.summary != written and not is_running(folder):
        findings.write(folder)
    return findings


def downloads(folder: Path, names: Sequence[str] = (REPORT, SUMMARY, CLIPS, DESCRIPTORS)) -> list[str]:
    return [str(shutil.copyfile(folder / name, download_path(name))) for name in names]


def comparison_downloads(comparison: Comparison) -> list[str]:
    comparison.write(folder := download_path(PAGE).parent)
    return [str(folder / name) for name in (PAGE, DATA)]
