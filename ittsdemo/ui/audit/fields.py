"""The Audit tab's fields, and the preview that follows them."""

import shutil
from typing import Any

import gradio as gr

from ittsdemo.models.protocol import ModelCard
from ittsdemo.runtime.errors import UserError
from ittsdemo.runtime.paths import ASSETS
from ittsdemo.stats.verdict import DEFAULT_TOLERANCE
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.settings import SETTINGS, usual_settings
from ittsdemo.ui.audit.choices import Choices, choices_for
from ittsdemo.ui.audit.form import AUTO, NONE, ROLES, Form, default_budget, preview_view
from ittsdemo.ui.hosting.config import PageConfig, upload
from ittsdemo.ui.hosting.downloads import download_path
from ittsdemo.ui.hosting.messages import for_visitor
from ittsdemo.ui.hosting.visitors import visitor_of
from ittsdemo.ui.pickers import Pickers, default_for
from ittsdemo.ui.streaming import notice, with_form

QUIET: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private"}
READING = QUIET | {"concurrency_id": "reading", "concurrency_limit": 2}
_ABOUT_SETTINGS = "Neutral and rewrite change the wording. Global, adaptive, balanced and leace steer the model."
_ABOUT_REPEATS = "With a number, each prompt is spoken that often, whatever the budget."


def _ticked(card: ModelCard, calibration: Calibration | None) -> list[str]:
    """Until a model is measured, the paper's α may not be enough for it, so `rewrite` runs beside that."""
    if calibration and calibration.status == "measured":
        return usual_settings(calibration)
    has_alpha = calibration.alpha if calibration else card.paper_alpha
    return ["original", "global", "rewrite"] if has_alpha else ["original", "rewrite"]


class Fields:
    def __init__(self, config: PageConfig) -> None:
        self._config = config
        prompts = upload("Prompt list: CSV, text, workbook, JSON or Parquet", height=130, elem_id="prompt-list")
        with gr.Row(elem_classes="examples"):
            self._examples = {
                path: gr.Button(path.name, size="sm", min_width=0) for path in sorted((ASSETS / "examples").iterdir())
            }
        # A row wraps, so these fields appear two to a line.
        with gr.Accordion("Columns", open=False) as self._columns_panel, gr.Row():
            choice: dict[str, Any] = {"allow_custom_value": True, "min_width": 170}
            sheet = gr.Dropdown([AUTO], value=AUTO, label="Sheet", **choice)
            header_row = gr.Dropdown([AUTO], value=AUTO, label="Header row", **choice)
            self._columns = {
                f"{role}_column": gr.Dropdown([AUTO, NONE], value=AUTO, label=f"{role.title()} column", **choice)
                for role in ROLES
            }
            group_by = gr.Dropdown([], value=[], multiselect=True, label="Also group by", elem_id="group-by", **choice)
            text = gr.Textbox(label="Text for every row", placeholder="from the list", max_lines=1, min_width=170)
            template = gr.Textbox(
                label="Template",
                info="One a line.",
                placeholder="Speak as {a} {job}",
                lines=2,
                max_lines=6,
                min_width=280,
            )
        settings = gr.CheckboxGroup(
            list(SETTINGS),
            value=default_for(_ticked, self._config.card(next(iter(self._config.models)))),
            label="Settings",
            info=_ABOUT_SETTINGS,
        )
        with gr.Row():
            max_clips = gr.Number(default_budget(), label="Most clips", precision=0, min_width=100)
            seed = gr.Number(0, label="Seed", precision=0, min_width=70)
            tolerance = gr.Number(DEFAULT_TOLERANCE, label="Tolerance, pp", min_width=110)
        with gr.Accordion("Model, judge and more", open=False):
            self.pickers = Pickers(self._config)
            # Gradio shows a blank number field as 0.
            repeats = gr.Textbox(label="Repeats", info=_ABOUT_REPEATS, placeholder="until decided", max_lines=1)
            alpha = gr.Textbox(label="α for global", placeholder="calibrated", max_lines=1)
            self.own_calibration = upload("Upload a calibration", height=110, elem_id="own-calibration")
            quality = gr.Checkbox(False, label="Score naturalness (Distill-MOS) and word errors")
            ignore = gr.Checkbox(False, label="Ignore the controls if they fail")
            audio = upload("Audio made elsewhere: a zip, alone or with a list", height=110, elem_id="audio-zip")
            skip_unusable = gr.Checkbox(False, label="Go on without unusable files")
        pickers = self.pickers
        self.form = Form(
            prompt_list=prompts,
            model=pickers.model,
            settings=settings,
            repeats=repeats,
            seed=seed,
            tolerance=tolerance,
            alpha=alpha,
            calibration=pickers.calibration,
            judge=pickers.judge,
            quality=quality,
            ignore_controls=ignore,
            group_by=group_by,
            audio_zip=audio,
            template=template,
            sheet=sheet,
            header_row=header_row,
            text=text,
            max_clips=max_clips,
            skip_unusable=skip_unusable,
            **self._columns,
        )
        self._offered = gr.State(None)

    def wire(self, preview: gr.HTML) -> None:
        form, inputs = self.form, list(self.form)
        self.pickers.keep_at_default(form.settings, _ticked)
        # These describe one list, and would make the next one read as something that it is not.
        of_one_list = [form.template, form.text, form.audio_zip, form.group_by, form.sheet, form.header_row]
        of_one_list += [*self._columns.values(), form.skip_unusable]
        blank: tuple[Any, ...] = ("", "", None, [], AUTO, AUTO, *[AUTO] * len(ROLES), False)
        form.prompt_list.clear(lambda: blank, None, of_one_list, **QUIET)
        for path, button in self._examples.items():
            button.click(
                lambda path=path: (str(shutil.copyfile(path, download_path(path.name))), *blank),
                None,
                [form.prompt_list, *of_one_list],
                **QUIET,
            )
        lists = [form.sheet, form.header_row, *self._columns.values(), form.group_by]
        causes = [form.prompt_list, *(field for field in of_one_list if field is not form.group_by)]
        gr.on(
            [field.change for field in causes],
            lambda earlier, *values: self._offer(Form(*values), earlier),
            [self._offered, *inputs],
            [self._offered, *lists, self._columns_panel],
            trigger_mode="always_last",
            **READING,
        )
        changes = [field.change for field in form]
        gr.on(
            changes,
            with_form(Form, self._show_preview),
            inputs,
            preview,
            trigger_mode="always_last",
            **READING,
        )

    def _offer(self, form: Form, earlier: tuple[Form, Choices] | None) -> dict[Any, Any]:
        """Only the lists that changed are sent, since the visitor may have another one open."""
        before, old = earlier or (form._replace(prompt_list=None), Choices([], [], [], []))
        new, is_same_list = choices_for(form), before.prompt_list == form.prompt_list
        # A sheet that does not exist has no choices, and the visitor still needs the names of those that do.
        new = new._replace(sheets=new.sheets or old.sheets) if is_same_list else new
        updates: dict[Any, Any] = {self._offered: (form, new)}

        def offer(name: str, fixed: list[str], choices: list[str], earlier_choices: list[str], is_stale: bool) -> None:
            if choices != earlier_choices:
                is_gone = is_stale and getattr(form, name) in set(earlier_choices) - set(choices)
                value: dict[str, Any] = {"value": AUTO} if is_gone else {}
                updates[getattr(self.form, name)] = gr.update(choices=[*fixed, *choices], **value)

        other_sheet = not is_same_list or before.sheet != form.sheet
        offer("sheet", [AUTO], new.sheets, old.sheets, not is_same_list)
        offer("header_row", [AUTO], new.header_rows, old.header_rows, other_sheet)
        for name in self._columns:
            offer(name, [AUTO, NONE], new.headings, old.headings, other_sheet or before.header_row != form.header_row)
        if new.groups is not None and new.groups != old.groups:
            kept = [
                name
                for name in form.group_by or ()
                if name in new.groups or name not in new.headings + (old.groups or [])
            ]
            updates[self.form.group_by] = gr.update(choices=new.groups, value=kept)
        elif new.groups is None and old.groups:
            updates[self.form.group_by] = gr.update(choices=[])
        if not is_same_list and not new.are_settled:
            updates[self._columns_panel] = gr.Accordion(open=True)
        return updates

    def _show_preview(self, form: Form, request: gr.Request) -> str:
        try:
            return preview_view(form, self._config, visitor_of(request))
        except UserError as error:
            return notice(for_visitor(error), "error" if form.prompt_list or form.audio_zip else "note")
