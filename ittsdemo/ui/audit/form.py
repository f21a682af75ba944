"""What the Audit tab's fields hold, and the list and options that they stand for."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ittsdemo.api.audit_steps import AuditOptions, as_audited, preview_audit
from ittsdemo.api.reading import read_prompts
from ittsdemo.audit.folder_list import is_folder_or_zip, list_and_audio
from ittsdemo.audit.preview import Preview
from ittsdemo.audit.rounds import UNASKED_BUDGET
from ittsdemo.prompts.files.table import Reading
from ittsdemo.prompts.prompt import PromptList
from ittsdemo.report.markup import render
from ittsdemo.runtime.errors import Hint, InputError
from ittsdemo.runtime.limits import limit
from ittsdemo.scoring.quality import DEFAULT_PREDICTOR
from ittsdemo.ui.fields import typed_alpha, typed_seed
from ittsdemo.ui.hosting.config import PageConfig
from ittsdemo.ui.hosting.visitors import Visitor

AUTO, NONE, NO_HEADER = "(automatic)", "(none)", "(no header)"
ROLES = ("description", "text", "stratum", "descriptor", "file", "target")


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
    target_column: Any
    header_row: Any
    text: Any
    max_clips: Any
    skip_unusable: Any


def default_budget() -> int:
    return min(UNASKED_BUDGET, limit("MAX_PAGE_CLIPS"))


def _chosen(value: Any) -> str | None:
    return None if value in (None, "", AUTO) else str(value)


def templates_of(form: Form) -> list[str]:
    return [line.strip() for line in (form.template or "").splitlines() if line.strip()]


def _header_row(value: Any) -> int | None:
    """A choice starts with its row's number."""
    if (choice := _chosen(value)) is None:
        return None
    if not (number := re.match(r"[0-9]{1,9}(?=:|$)", "0" if choice == NO_HEADER else choice.strip())):
        raise InputError(f"The header row must be a number, not {choice[:20]!r}.", Hint("header-row"))
    return int(number[0])


def _repeats(typed: str | None) -> int | None:
    if not (text := (typed or "").strip()):
        return None
    if not re.fullmatch(r"-?[0-9]{1,30}(\.0)?", text):
        raise InputError(f"Repeats must be a whole number, or blank, not {text[:20]!r}.")
    return int(text.removesuffix(".0"))


def reading_of(form: Form) -> Reading:
    picked = {role: _chosen(getattr(form, f"{role}_column")) for role in ROLES}
    columns = {role: "" if heading == NONE else heading for role, heading in picked.items() if heading}
    template, text = next(iter(templates_of(form)), None), (form.text or "").strip() or None
    return Reading(columns, template, _chosen(form.sheet), _header_row(form.header_row), text)


def read_list(form: Form) -> PromptList:
    if not form.prompt_list:
        raise InputError("Upload a prompt list, or choose one of the examples.")
    asked = reading_of(form)
    return read_prompts(
        Path(form.prompt_list), asked.columns, templates_of(form), asked.sheet, asked.header_row, asked.text
    )


def _audio(form: Form) -> str | None:
    """A zip may stand in place of the list."""
    return form.audio_zip or (form.prompt_list if is_folder_or_zip(form.prompt_list or "") else None)


def list_to_audit(form: Form) -> PromptList:
    source = list_and_audio(form.prompt_list or None, form.audio_zip)[0] if _audio(form) else None
    return read_prompts(source, text=reading_of(form).text) if isinstance(source, PromptList) else read_list(form)


def as_spoken(listed: PromptList, form: Form) -> PromptList:
    return listed.as_recorded() if _audio(form) else as_audited(listed)


def options_of(form: Form, config: PageConfig, visitor: Visitor) -> AuditOptions:
    options = AuditOptions(
        seed=typed_seed(form.seed),
        judge=config.judge(form.judge),
        quality=DEFAULT_PREDICTOR if form.quality else None,
        keep_audio=True,  # The page plays the clips behind each figure.
        tolerance=form.tolerance or 0,
        group_by=form.group_by or (),
    )
    if audio := _audio(form):
        return replace(options, audio=Path(audio), skip_unusable=bool(form.skip_unusable))
    card = config.card(form.model)
    if (repeats := _repeats(form.repeats)) is None:
        budget = default_budget() if form.max_clips is None else min(int(form.max_clips), limit("MAX_PAGE_CLIPS"))
        options = replace(options, until_decided=True, max_clips=budget)
    else:
        options = replace(options, repeats=repeats, until_decided=False)
    return replace(
        options,
        model=card.name,
        settings=form.settings or [],
        alpha=typed_alpha(form.alpha, card.streams),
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
    listed, options = list_to_audit(form), options_of(form, config, visitor)
    preview, spoken = checked_preview(listed, options), as_spoken(listed, form)
    once_each = len(spoken.prompts) * len(options.settings or ())
    return render("preview.html", listed=spoken, preview=preview, audio=options.audio, once_each=once_each)
