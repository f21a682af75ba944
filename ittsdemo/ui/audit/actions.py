"""What the Audit tab does, apart from its layout."""

import math
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ittsdemo.api.audit_steps import prepare_audit
from ittsdemo.api.calibrating import run_calibration
from ittsdemo.audit.record import deciding
from ittsdemo.calibrate.budget import DEFAULT_CLIPS, FEWEST_CLIPS
from ittsdemo.report.findings import Findings
from ittsdemo.report.merge import stored_run
from ittsdemo.runtime.errors import Stopped
from ittsdemo.runtime.limits import limit
from ittsdemo.steering.calibration import Calibration
from ittsdemo.ui.audit.form import Form, checked_preview, options_of, read_list
from ittsdemo.ui.audit.run_folders import run_folder
from ittsdemo.ui.fields import typed_seed
from ittsdemo.ui.hosting.config import PageConfig
from ittsdemo.ui.hosting.downloads import download_path
from ittsdemo.ui.hosting.visitors import MINE, Visitor
from ittsdemo.ui.streaming import Channel

_REDRAW_SECONDS = 3


def audit(
    form: Form,
    owner: str,
    config: PageConfig,
    visitor: Visitor,
    channel: Channel,
    show: Callable[[Findings, list[str]], None],
) -> Findings:
    listed, options = read_list(form), options_of(form, config, visitor)
    channel.longest_wait = checked_preview(listed, options).seconds or math.inf
    name = visitor.calibration_name if form.calibration == MINE else form.calibration
    prepared = prepare_audit(listed, options, channel.progress, name)
    with run_folder(owner, deciding(prepared.record)) as folder:
        visitor.run, due = folder, time.monotonic() + _REDRAW_SECONDS

        def so_far() -> Findings:
            return Findings.of(*stored_run(folder), options.tolerance, options.group_by)

        def redraw() -> None:
            nonlocal due
            if (began := time.monotonic()) > due:
                show(so_far(), [])
                # Redrawing takes at most a tenth of the run, however large it grows.
                due = time.monotonic() + max(_REDRAW_SECONDS, 9 * (time.monotonic() - began))

        try:
            findings = prepared.run(folder, redraw)
        except Stopped:
            if (folder / "summary.json").exists():
                show(so_far(), _downloads(folder))
            raise
        show(findings, _downloads(folder))
        return findings


def _downloads(folder: Path) -> list[str]:
    return [
        str(shutil.copyfile(folder / name, download_path(name)))
        for name in ("report.html", "summary.json", "clips.csv")
    ]


def calibrate(form: Form, config: PageConfig, visitor: Visitor, channel: Channel) -> tuple[Calibration, str]:
    """The calibration and its file. It becomes the visitor's own unless it does worse than the one they chose."""
    card, listed = config.card(form.model), read_list(form)
    options: dict[str, Any] = {
        "seed": typed_seed(form.seed),
        "judge": config.judge(form.judge),
        "in_use": visitor.chosen_calibration(form.calibration, card),
    }
    labels = max(FEWEST_CLIPS, min(DEFAULT_CLIPS, limit("MAX_PAGE_CLIPS")))

    def progress(stage: str, done: int, total: int) -> None:
        channel.progress.report(
            f"Calibrating takes dozens of steps. This one: {stage[0].lower()}{stage[1:]}", done, total
        )

    fitted = run_calibration(
        card.name, dev=listed, labels=labels, progress=progress, stop=channel.progress.stop, **options
    )
    fitted.save(path := download_path(f"{form.model.replace('/', '-')}.json"))
    if not fitted.did_worse:
        visitor.calibration, visitor.calibration_name = fitted, f"fitted on the page to {listed.name}"
    return fitted, str(path)


def use_upload(path: str, visitor: Visitor) -> Calibration:
    visitor.calibration, visitor.calibration_name = Calibration.load(path), Path(path).name
    return visitor.calibration
