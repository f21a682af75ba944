"""What the Audit tab's fields hold, and the list and options that they stand for."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ittsdemo.api.audit_steps import AuditOptions, preview_audit
from ittsdemo.api.reading import read_prompts
from ittsdemo.audit.preview import Preview
from ittsdemo.prompts.files import read_bytes, read_table
from ittsdemo.prompts.prompt import PromptList
from ittsdemo.report.markup import render
from ittsdemo.runtime.errors import InputError, NoHeader
from ittsdemo.runtime.limits import limit
from ittsdemo.scoring.quality import DEFAULT_PREDICTOR
from ittsdemo.ui.fields import typed_alpha, typed_seed
from ittsdemo.ui.hosting.config import PageConfig
from ittsdemo.ui.hosting.visitors import Visitor

AUTO, NONE = "(automatic)", "(none)"
ROLES = ("description", "text", "stratum", "descriptor", "file")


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


def options_of(form: Form, config: PageConfig, visitor: Visitor) -> AuditOptions:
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


def checked_preview(listed: PromptList, options: AuditOptions) -> Preview:
    preview = preview_audit(listed, options)
    if preview.clips > limit("MAX_PAGE_CLIPS"):
        raise InputError(
            f"That is {preview.clips:,} clips, and this page makes at most {limit('MAX_PAGE_CLIPS'):,} in one audit. "
            "Use fewer prompts, repeats or settings, or the command line."
        )
    return preview


def preview_view(form: Form, config: PageConfig, visitor: Visitor) -> str:
    listed, options = read_list(form), options_of(form, config, visitor)
    preview, audio = checked_preview(listed, options), options.audio
    return render("preview.html", listed=listed.as_recorded() if audio else listed, preview=preview, audio=audio)
