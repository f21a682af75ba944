"""The findings and files of a run that was made on the page."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from ittsdemo.audit.files import CLIPS, DESCRIPTORS, REPORT, SUMMARY
from ittsdemo.report.findings import Findings
from ittsdemo.report.merge import stored_run
from ittsdemo.stats.verdict import DEFAULT_TOLERANCE
from ittsdemo.ui.audit.run_folders import is_running
from ittsdemo.ui.hosting.downloads import download_path


def current_findings(folder: Path) -> Findings:
    """Its files are written again if it has gained clips or answers since they were."""
    written = json.loads((folder / SUMMARY).read_bytes()) if (folder / SUMMARY).exists() else {}
    asked = written.get("tolerance", DEFAULT_TOLERANCE), written.get("group_by", ())
    clips, record = stored_run(folder)
    findings = Findings.of(clips, record | {"notes": written.get("notes", record["notes"]), "edited": False}, *asked)
    if findings.summary != written and not is_running(folder):
        findings.write(folder)
    return findings


def downloads(folder: Path, names: Sequence[str] = (REPORT, SUMMARY, CLIPS, DESCRIPTORS)) -> list[str]:
    return [str(shutil.copyfile(folder / name, download_path(name))) for name in names]
