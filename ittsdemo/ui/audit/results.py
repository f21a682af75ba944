"""The lower half of the Audit tab: an audit's conclusion, charts, clips, tables and downloads."""

from typing import Any

import gradio as gr

from ittsdemo.report.findings import Findings
from ittsdemo.runtime.errors import InputError, UserError
from ittsdemo.ui.audit.clip_list import ClipList
from ittsdemo.ui.audit.review import ReviewPanel
from ittsdemo.ui.audit.run_files import current_findings, downloads
from ittsdemo.ui.audit.run_folders import is_running
from ittsdemo.ui.hosting.downloads import pack_audio
from ittsdemo.ui.hosting.messages import for_visitor
from ittsdemo.ui.hosting.visitors import visitor_of
from ittsdemo.ui.playback import markup
from ittsdemo.ui.streaming import Updates, notice


class AuditResults:
    def __init__(self, **reading: Any) -> None:
        """`reading` are the event options of work that reads files."""
        self._plots: dict[str, gr.Plot] = {}
        # page.css hides what is empty. In Gradio 6.17, a component that starts hidden can miss its first showing.
        with gr.Column(elem_id="audit-results"):
            self._conclusion = markup("", "conclusion", "groups.js", "choose-group.js")
            for name in ("descriptors", "targets", "crossed"):
                self._add_plots(name)
            self._clips = ClipList()
            self._review = ReviewPanel(reading)
            self._findings = markup("", "findings")
            self._add_plots("errors", "rates", "scores")
            self._files = gr.File(label="Downloads", file_count="multiple", interactive=False, elem_id="downloads")
            pack = gr.Button("Pack the audio for download", size="md")
            self._packed = markup("", "packed")
            self._zip = gr.File(label="Audio", interactive=False, elem_id="audio-download")
        self.outputs = [self._files, self._conclusion, self._findings, *self._plots.values(), *self._clips.outputs]
        self.outputs += [self._packed, self._zip, self._review.clip, self._review.status]

        self._clips.wire(self._conclusion, self._files, reading)
        self._review.update.click(self._corrected, None, self.outputs, **reading)
        pack.click(self._pack, None, [self._packed, self._zip], **reading)

    def _add_plots(self, *names: str) -> None:
        with gr.Row():
            self._plots |= {name: gr.Plot(show_label=False, min_width=320, elem_id=f"chart-{name}") for name in names}

    def cleared(self) -> Updates:
        blank = {self._conclusion: "", self._files: None, self._zip: None, self._packed: ""}
        return blank | self._clips.cleared() | self._review.cleared()

    def showing(self, findings: Findings, files: list[str]) -> Updates:
        charts = findings.charts()
        shown: Updates = {plot: gr.Plot(charts.get(name), visible=name in charts) for name, plot in self._plots.items()}
        return (
            shown
            | self._clips.offering(findings.clips)
            | {
                self._conclusion: findings.worded("conclusion.html"),
                self._findings: findings.worded("findings.html"),
                self._files: files or None,
            }
        )

    def _corrected(self, request: gr.Request) -> Updates:
        try:
            if is_running(folder := visitor_of(request).kept_run()):
                raise InputError("The audit is still running, and will use your answers when it ends.")
            findings = current_findings(folder)
        except UserError as error:
            return {self._review.status: notice(for_visitor(error), "error")}
        said = findings.worded("reviewed.txt") if findings.summary["review"] else "No clip has an answer yet."
        return self.showing(findings, downloads(folder)) | {self._review.status: notice(said)}

    def _pack(self, request: gr.Request) -> Updates:
        try:
            folder = visitor_of(request).kept_run()
        except UserError as error:
            return {self._packed: notice(for_visitor(error), "error")}
        return {self._zip: str(pack_audio(folder)), self._packed: notice("The audio is packed, with its report.")}
