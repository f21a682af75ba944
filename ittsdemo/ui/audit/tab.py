"""The Audit tab."""

import secrets
from collections.abc import Callable, Iterator
from typing import Any

import gradio as gr

from ittsdemo.report.markup import render
from ittsdemo.runtime.errors import UserError
from ittsdemo.runtime.limits import limit
from ittsdemo.ui.audit import actions
from ittsdemo.ui.audit.fields import READING, Fields
from ittsdemo.ui.audit.form import Form
from ittsdemo.ui.audit.results import AuditResults
from ittsdemo.ui.hosting.config import PageConfig
from ittsdemo.ui.hosting.visitors import MINE, Visitor, visitor_of
from ittsdemo.ui.pickers import Pickers
from ittsdemo.ui.playback import markup
from ittsdemo.ui.streaming import Channel, Updates, notice, streamed, streaming_to, with_form


class AuditTab:
    def __init__(self, config: PageConfig, owner: gr.BrowserState, other_pickers: Pickers) -> None:
        self._config, self._owner = config, owner
        self._lay_out()
        self._calibration_pickers = [self._fields.pickers.calibration, other_pickers.calibration]
        self._wire()

    def _lay_out(self) -> None:
        with gr.Row():
            with gr.Column(scale=2, min_width=300):
                self._fields = Fields(self._config, self._owner)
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
        self._results = AuditResults(**READING)

    def _wire(self) -> None:
        form, inputs = self._fields.form, list(self._fields.form)
        self._fields.wire(self._preview)
        long: dict[str, Any] = {"concurrency_id": "auditing", "concurrency_limit": limit("MAX_PAGE_AUDITS")}
        shown = streaming_to(self._status, *self._results.outputs)
        fitted = streaming_to(self._status, self._calibration_file, self._calibrated, *self._calibration_pickers)
        self._run.click(self._long(self._audit), inputs, api_name="audit", **shown, **long)
        self._calibrate.click(self._long(self._fit), inputs, api_name="calibrate", **fitted, **long)
        self._stop.click(self._stop_audit, None, None, api_name="stop", concurrency_limit=None, show_progress="hidden")
        self._fields.own_calibration.upload(
            self._use_upload,
            [self._fields.own_calibration, form.model],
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
