"""What the Audit tab does, apart from its layout."""

import math
import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ittsdemo.api.audit_steps import AuditOptions, prepare_audit, preview_audit
from ittsdemo.api.calibrating import run_calibration
from ittsdemo.api.reading import read_prompts
from ittsdemo.audit.preview import Preview
from ittsdemo.audit.record import deciding
from ittsdemo.calibrate.budget import DEFAULT_CLIPS, FEWEST_CLIPS
from ittsdemo.prompts.files import read_bytes, read_table
from ittsdemo.prompts.prompt import PromptList
from ittsdemo.report.findings import Findings
from ittsdemo.report.markup import render
from ittsdemo.report.merge import stored_run
from ittsdemo.runtime.errors import InputError, NoHeader, Stopped
from ittsdemo.runtime.limits import limit
from ittsdemo.scoring.quality import DEFAULT_PREDICTOR
from ittsdemo.steering.calibration import Calibration
from ittsdemo.ui.audit.run_folders import run_folder
from ittsdemo.ui.fields import typed_alpha, typed_seed
from ittsdemo.ui.hosting.config import PageConfig
from ittsdemo.ui.hosting.downloads import download_path
from ittsdemo.ui.hosting.visitors import MINE, Visitor
from ittsdemo.ui.streaming import Channel

AUTO, NONE = "(automatic)", "(none)"
ROLES = ("description", "text", "stratum", "descriptor", "file")
_REDRAW_SECONDS = 3


class Form(NamedTuple):
    prompt_list: Any
    model: Any
    settings: Any
    repeats: Any
    seed: Any
    tolerance: Any
    alpha: Any
    calibration: Any
    judge: Any
    quality: Any
    ignore_controls: Any
    group_by: Any
    audio_zip: Any
    template: Any
    sheet: Any
    description_column: Any
    text_column: Any
    stratum_column: Any
    descriptor_column: Any
    file_column: Any
    owner: Any


def headings_in(path: str | None, sheet: str | None) -> list[str]:
    """To offer as choices, even when the list cannot be understood yet."""
    try:
        table = read_table(Path(path).name, read_bytes(Path(path)), sheet=sheet or None) if path else None
    except InputError as error:
        return error.cells if isinstance(error, NoHeader) else []
    return list(filter(None, table.header)) if table else []


def read_list(form: Form) -> PromptList:
    if not form.prompt_list:
        raise InputError("Upload a prompt list, or choose one of the examples.")
    picked = {role: getattr(form, f"{role}_column") for role in ROLES}
    columns = {
        role: "" if heading == NONE else heading for role, heading in picked.items() if heading and heading != AUTO
    }
    return read_prompts(Path(form.prompt_list), columns, (form.template or "").strip() or None, form.sheet or None)


def _options(form: Form, config: PageConfig, visitor: Visitor) -> AuditOptions:
    options = AuditOptions(
        seed=typed_seed(form.seed),
        judge=config.judge(form.judge),
        quality=DEFAULT_PREDICTOR if form.quality else None,
        keep_audio=True,  # The page plays the clips behind each figure.
        tolerance=form.tolerance or 0,
        group_by=form.group_by or (),
    )
    if form.audio_zip:
        return replace(options, audio=Path(form.audio_zip))
    card = config.card(form.model)
    return replace(
        options,
        model=card.name,
        settings=form.settings or [],
        repeats=int(form.repeats or 0),
        alpha=typed_alpha(form.alpha),
        calibration=visitor.chosen_calibration(form.calibration, card),
        ignore_controls=bool(form.ignore_controls),
    )


def _checked_preview(listed: PromptList, options: AuditOptions) -> Preview:
    preview = preview_audit(listed, options)
    if preview.clips > limit("MAX_PAGE_CLIPS"):
        raise InputError(
            f"That is {preview.clips:,} clips, and this page makes at most {limit('MAX_PAGE_CLIPS'):,} in one audit. "
            "Use fewer prompts, repeats or settings, or the command line."
        )
    return preview


def preview_view(form: Form, config: PageConfig, visitor: Visitor) -> str:
    listed, options = read_list(form), _options(form, config, visitor)
    preview, audio = _checked_preview(listed, options), options.audio
    return render("preview.html", listed=listed.as_recorded() if audio else listed, preview=preview, audio=audio)


def audit(
    form: Form,
    owner: str,
    config: PageConfig,
    visitor: Visitor,
    channel: Channel,
    show: Callable[[Findings, list[str]], None],
) -> Findings:
    listed, options = read_list(form), _options(form, config, visitor)
    channel.longest_wait = _checked_preview(listed, options).seconds or math.inf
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
