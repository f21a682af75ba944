"""The run whose findings a visitor has on show."""

import json
import shutil
from pathlib import Path

import gradio as gr

from ittsdemo.audit.files import CLIPS, DESCRIPTORS, REPORT, SUMMARY
from ittsdemo.audit.store import FILE
from ittsdemo.report.findings import Findings
from ittsdemo.report.merge import stored_run
from ittsdemo.runtime.errors import InputError
from ittsdemo.stats.verdict import DEFAULT_TOLERANCE
from ittsdemo.ui.hosting.downloads import download_path
from ittsdemo.ui.hosting.visitors import visitor_of


def shown_run(request: gr.Request) -> Path:
    if not (folder := visitor_of(request).run):
        raise InputError("Run an audit first.")
    if not (folder / FILE).exists():
        raise InputError("This audit's clips have expired. Run it again to hear them.")
    return folder


def current_findings(folder: Path) -> Findings:
    """Its files are written again if it has gained clips or answers since they were."""
    written = json.loads((folder / SUMMARY).read_bytes()) if (folder / SUMMARY).exists() else {}
    asked = written.get("tolerance", DEFAULT_TOLERANCE), written.get("group_by", ())
    findings = Findings.of(*stored_run(folder), *asked)
    if findings.summary != {name: value for name, value in written.items() if name != "edited"}:
        findings.write(folder)
    return findings


def downloads(folder: Path) -> list[str]:
    return [str(shutil.copyfile(folder / name, download_path(name))) for name in (REPORT, SUMMARY, CLIPS, DESCRIPTORS)]
