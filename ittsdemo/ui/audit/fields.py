"""The Audit tab's fields, and the preview that follows them."""

import shutil
from typing import Any

import gradio as gr

from ittsdemo.models.protocol import ModelCard
from ittsdemo.prompts.columns import header_score
from ittsdemo.runtime.errors import UserError
from ittsdemo.runtime.paths import ASSETS
from ittsdemo.stats.verdict import DEFAULT_TOLERANCE
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.settings import SETTINGS, usual_settings
from ittsdemo.ui.audit.form import AUTO, NONE, ROLES, Form, headings_in, preview_view
from ittsdemo.ui.hosting.config import PageConfig, upload
from ittsdemo.ui.hosting.downloads import download_path
from ittsdemo.ui.hosting.visitors import visitor_of
from ittsdemo.ui.pickers import Pickers, default_for
from ittsdemo.ui.streaming import for_visitor, notice, with_form

QUIET: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private"}
READING = QUIET | {"concurrency_id": "reading", "concurrency_limit": 2}
_ABOUT_SETTINGS = "Neutral and rewrite change the wording. Global, adaptive, balanced and leace steer the model."


def _ticked(card: ModelCard, calibration: Calibration | None) -> list[str]:
    """Until a model is measured, the paper's α may not be enough for it, so `rewrite` runs beside that."""
    if calibration and calibration.status == "measured":
        return usual_settings(calibration)
    return ["original", "global", "rewrite"] if card.streams else ["original", "rewrite"]


class Fields:
    def __init__(self, config: PageConfig, owner: gr.BrowserState) -> None:
        self._config, self._owner = config, owner
        prompts = upload("Prompt list: CSV, TSV, XLSX, JSON, JSON Lines or text", height=130, elem_id="prompt-list")
        with gr.Row(elem_classes="examples"):
            self._examples = {
                path: gr.Button(path.name, size="sm", min_width=0) for path in sorted((ASSETS / "examples").iterdir())
            }
        # A row wraps, so these fields appear two to a line.
        with gr.Accordion("Columns", open=False) as self._columns_panel, gr.Row():
            choice: dict[str, Any] = {"allow_custom_value": True, "min_width": 170}
            self._columns = [
                gr.Dropdown([AUTO, NONE], value=AUTO, label=f"{role.title()} column", **choice) for role in ROLES
            ]
            group_by = gr.Dropdown([], value=[], multiselect=True, label="Also group by", **choice)
            line: dict[str, Any] = {"max_lines": 1, "min_width": 170}
            template = gr.Textbox(label="Template", placeholder="Speak as {a} {job}", **line)
            sheet = gr.Textbox(label="Sheet", placeholder="of a workbook", **line)
        settings = gr.CheckboxGroup(
            list(SETTINGS),
            value=default_for(_ticked, self._config.card(next(iter(self._config.models)))),
            label="Settings",
            info=_ABOUT_SETTINGS,
        )
        with gr.Row():
            repeats = gr.Number(1, label="Repeats", precision=0, min_width=70)
            seed = gr.Number(0, label="Seed", precision=0, min_width=70)
            tolerance = gr.Number(DEFAULT_TOLERANCE, label="Tolerance, pp", min_width=110)
        with gr.Accordion("Model, judge and more", open=False):
            self.pickers = Pickers(self._config)
            alpha = gr.Textbox(label="α for global", placeholder="calibrated", max_lines=1)
            self.own_calibration = upload("Upload a calibration", height=110, elem_id="own-calibration")
            quality = gr.Checkbox(False, label="Score naturalness (Distill-MOS) and word errors")
            ignore = gr.Checkbox(False, label="Ignore the controls if they fail")
            audio = upload(
                "Audio made elsewhere: a zip, named by the list's file column", height=110, elem_id="audio-zip"
            )
        pickers = self.pickers
        running = (settings, repeats, seed, tolerance, alpha, pickers.calibration, pickers.judge, quality, ignore)
        reading = (group_by, audio, template, sheet, *self._columns)
        self.form = Form._make([prompts, pickers.model, *running, *reading, self._owner])

    def wire(self, preview: gr.HTML) -> None:
        form, inputs = self.form, list(self.form)
        self.pickers.keep_at_default(form.settings, _ticked)
        # These describe one list, and would make the next one read as something that it is not.
        of_one_list, blank = [form.template, form.sheet, form.audio_zip], ("", "", None)
        form.prompt_list.clear(lambda: blank, None, of_one_list, **QUIET)
        for path, button in self._examples.items():
            button.click(
                lambda path=path: (str(shutil.copyfile(path, download_path(path.name))), *blank),
                None,
                [form.prompt_list, *of_one_list],
                **QUIET,
            )
        gr.on(
            [form.prompt_list.change, form.sheet.submit],
            self._list_columns,
            [form.prompt_list, form.sheet],
            [*self._columns, form.group_by, self._columns_panel],
            **READING,
        )
        changes = [field.change for field in form if field is not self._owner]
        gr.on(
            changes,
            with_form(Form, self._show_preview),
            inputs,
            preview,
            trigger_mode="always_last",
            api_name="preview",
            **READING | {"api_visibility": "public"},
        )

    def _list_columns(self, path: str | None, sheet: str | None) -> list[Any]:
        headings = headings_in(path, sheet)
        roles = [gr.Dropdown([AUTO, NONE, *headings], value=AUTO) for _ in ROLES]
        panel = gr.Accordion(open=True) if header_score(headings) < len(headings) else gr.skip()
        return [*roles, gr.Dropdown(headings, value=[]), panel]

    def _show_preview(self, form: Form, request: gr.Request) -> str:
        try:
            return preview_view(form, self._config, visitor_of(request))
        except UserError as error:
            return notice(for_visitor(error), "error" if form.prompt_list else "note")
