"""The Audit tab."""

import secrets
import shutil
from collections.abc import Callable, Iterator
from typing import Any

import gradio as gr

from ittsdemo.models.protocol import ModelCard
from ittsdemo.prompts.columns import header_score
from ittsdemo.report.markup import render
from ittsdemo.runtime.errors import UserError
from ittsdemo.runtime.limits import limit
from ittsdemo.runtime.paths import ASSETS
from ittsdemo.stats.verdict import DEFAULT_TOLERANCE
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.settings import SETTINGS, usual_settings
from ittsdemo.ui.audit import actions
from ittsdemo.ui.audit.actions import AUTO, NONE, ROLES, Form
from ittsdemo.ui.audit.results import AuditResults
from ittsdemo.ui.hosting.config import PageConfig, upload
from ittsdemo.ui.hosting.downloads import download_path
from ittsdemo.ui.hosting.visitors import MINE, Visitor, visitor_of
from ittsdemo.ui.pickers import Pickers, default_for
from ittsdemo.ui.playback import markup
from ittsdemo.ui.streaming import Channel, Updates, for_visitor, notice, streamed, streaming_to, with_form

_QUIET: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private"}
_READING = _QUIET | {"concurrency_id": "reading", "concurrency_limit": 2}
_ABOUT_SETTINGS = "Neutral and rewrite change the wording. Global, adaptive, balanced and leace steer the model."


def _ticked(card: ModelCard, calibration: Calibration | None) -> list[str]:
    """Until a model is measured, the paper's α may not be enough for it, so `rewrite` runs beside that."""
    if calibration and calibration.status == "measured":
        return usual_settings(calibration)
    return ["original", "global", "rewrite"] if card.streams else ["original", "rewrite"]


class AuditTab:
    def __init__(self, config: PageConfig, owner: gr.BrowserState, other_pickers: Pickers) -> None:
        self._config, self._owner = config, owner
        self._lay_out()
        self._calibration_pickers = [self._pickers.calibration, other_pickers.calibration]
        self._wire()

    def _lay_out(self) -> None:
        with gr.Row():
            with gr.Column(scale=2, min_width=300):
                prompts = upload(
                    "Prompt list: CSV, TSV, XLSX, JSON, JSON Lines or text", height=130, elem_id="prompt-list"
                )
                with gr.Row(elem_classes="examples"):
                    self._examples = {
                        path: gr.Button(path.name, size="sm", min_width=0)
                        for path in sorted((ASSETS / "examples").iterdir())
                    }
                # A row wraps, so these fields appear two to a line.
                with gr.Accordion("Columns", open=False) as self._columns_panel, gr.Row():
                    choice: dict[str, Any] = {"allow_custom_value": True, "min_width": 170}
                    self._columns = [
                        gr.Dropdown([AUTO, NONE], value=AUTO, label=f"{role.title()} column", **choice)
                        for role in ROLES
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
                    self._pickers = Pickers(self._config)
                    alpha = gr.Textbox(label="α for global", placeholder="calibrated", max_lines=1)
                    self._own_calibration = upload("Upload a calibration", height=110, elem_id="own-calibration")
                    quality = gr.Checkbox(False, label="Score naturalness (Distill-MOS) and word errors")
                    ignore = gr.Checkbox(False, label="Ignore the controls if they fail")
                    audio = upload(
                        "Audio made elsewhere: a zip, named by the list's file column", height=110, elem_id="audio-zip"
                    )
            with gr.Column(scale=3, min_width=300):
                self._preview = markup(
                    notice("Upload a prompt list, or choose an example, to see how it is understood."), "preview"
                )
                with gr.Row():
                    self._run = gr.Button("Run audit", variant="primary", min_width=90)
                    self._stop = gr.Button("Stop", min_width=70)
                    self._calibrate = gr.Button("Calibrate to this list", min_width=140)
                self._status = markup("", "audit-status")
                self._calibration_file = gr.File(label="Your calibration", visible=False, interactive=False)
        self._calibrated = markup("", "calibrated")
        self._results = AuditResults(**_READING)
        pickers = self._pickers
        running = (settings, repeats, seed, tolerance, alpha, pickers.calibration, pickers.judge, quality, ignore)
        reading = (group_by, audio, template, sheet, *self._columns)
        self._form = Form._make([prompts, pickers.model, *running, *reading, self._owner])

    def _wire(self) -> None:
        form, inputs = self._form, list(self._form)
        self._pickers.keep_at_default(form.settings, _ticked)
        # These describe one list, and would make the next one read as something that it is not.
        of_one_list, blank = [form.template, form.sheet, form.audio_zip], ("", "", None)
        form.prompt_list.clear(lambda: blank, None, of_one_list, **_QUIET)
        for path, button in self._examples.items():
            button.click(
                lambda path=path: (str(shutil.copyfile(path, download_path(path.name))), *blank),
                None,
                [form.prompt_list, *of_one_list],
                **_QUIET,
            )
        gr.on(
            [form.prompt_list.change, form.sheet.submit],
            self._list_columns,
            [form.prompt_list, form.sheet],
            [*self._columns, form.group_by, self._columns_panel],
            **_READING,
        )
        changes = [field.change for field in form if field is not self._owner]
        gr.on(
            changes,
            with_form(Form, self._show_preview),
            inputs,
            self._preview,
            trigger_mode="always_last",
            api_name="preview",
            **_READING | {"api_visibility": "public"},
        )

        long: dict[str, Any] = {"concurrency_id": "auditing", "concurrency_limit": limit("MAX_PAGE_AUDITS")}
        shown = streaming_to(self._status, *self._results.outputs)
        fitted = streaming_to(self._status, self._calibration_file, self._calibrated, *self._calibration_pickers)
        self._run.click(self._long(self._audit), inputs, api_name="audit", **shown, **long)
        self._calibrate.click(self._long(self._fit), inputs, api_name="calibrate", **fitted, **long)
        self._stop.click(self._stop_audit, None, None, api_name="stop", concurrency_limit=None, show_progress="hidden")
        self._own_calibration.upload(
            self._use_upload,
            [self._own_calibration, form.model],
            [*self._calibration_pickers, self._status],
            api_name="upload_calibration",
            show_progress="hidden",
        )

    def _long(self, work: Callable[[Form, str, Visitor, Channel], None]) -> Callable[..., Any]:
        def handler(form: Form, request: gr.Request) -> Iterator[Updates]:
            visitor, owner = visitor_of(request), str(form.owner or request.session_hash or secrets.token_hex(16))
            yield from streamed(
                lambda channel: work(form, owner, visitor, channel),
                visitor.begin("audit"),
                self._status,
                drop_when_stopped=False,
            )

        return with_form(Form, handler)

    def _list_columns(self, path: str | None, sheet: str | None) -> list[Any]:
        headings = actions.headings_in(path, sheet)
        roles = [gr.Dropdown([AUTO, NONE, *headings], value=AUTO) for _ in ROLES]
        panel = gr.Accordion(open=True) if header_score(headings) < len(headings) else gr.skip()
        return [*roles, gr.Dropdown(headings, value=[]), panel]

    def _show_preview(self, form: Form, request: gr.Request) -> str:
        try:
            return actions.preview_view(form, self._config, visitor_of(request))
        except UserError as error:
            return notice(for_visitor(error), "error" if form.prompt_list else "note")

    def _audit(self, form: Form, owner: str, visitor: Visitor, channel: Channel) -> None:
        channel.send(self._results.cleared())
        summary = actions.audit(
            form, owner, self._config, visitor, channel, lambda *shown: channel.send(self._results.showing(*shown))
        ).summary
        verdicts = "; ".join(f"{name}: {figures['verdict']}" for name, figures in summary["settings"].items())
        channel.send({self._status: notice(f"Finished {summary['clips']:,} clips ({verdicts}). The findings follow.")})

    def _fit(self, form: Form, owner: str, visitor: Visitor, channel: Channel) -> None:
        fitted, path = actions.calibrate(form, self._config, visitor, channel)
        shown: Updates = {self._calibrated: render("calibrated.html", calibration=fitted)}
        shown |= {self._calibration_file: gr.File(path, visible=True)}
        if fitted.did_worse:
            channel.send(shown | {self._status: notice(f"Calibrated, but not selected. {fitted.notes[0]}", "error")})
        else:
            status = notice(f"Calibrated and selected. {fitted.notes[0]} The figures follow.")
            channel.send(shown | self._select_mine(form.model, visitor) | {self._status: status})

    def _select_mine(self, model: str, visitor: Visitor) -> Updates:
        choices = visitor.calibration_choices(self._config.card(model))
        return {picker: gr.Dropdown(choices, value=MINE) for picker in self._calibration_pickers}

    def _use_upload(self, calibration: str, model: str, request: gr.Request) -> Updates:
        visitor = visitor_of(request)
        try:
            uploaded = actions.use_upload(calibration, visitor)
        except UserError as error:
            return {self._status: notice(str(error), "error")}
        return self._select_mine(model, visitor) | {
            self._status: notice(f"Your calibration of {uploaded.model} is selected.")
        }

    @staticmethod
    def _stop_audit(request: gr.Request) -> None:
        visitor_of(request).stop("audit")
