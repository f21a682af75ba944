"""The lower half of the Audit tab: an audit's charts, tables, clips and downloads."""

import zipfile
from pathlib import Path
from typing import Any

import gradio as gr

from ittsdemo.audit.store import FILE
from ittsdemo.report.clip_table import completed
from ittsdemo.report.findings import Findings
from ittsdemo.report.markup import render
from ittsdemo.report.merge import stored_run
from ittsdemo.runtime.audio import read_audio
from ittsdemo.runtime.errors import InputError, UserError
from ittsdemo.ui.hosting.downloads import download_path
from ittsdemo.ui.hosting.visitors import visitor_of
from ittsdemo.ui.playback import markup, playable
from ittsdemo.ui.streaming import Updates, notice

_CLIPS_A_PAGE = 12  # A page holds this many clips of each setting.


class AuditResults:
    def __init__(self, **reading: Any) -> None:
        """`reading` are the event options of work that reads files."""
        self._plots: dict[str, gr.Plot] = {}
        with gr.Column(visible=False) as self._area:
            self._add_plots("errors", "rates")
            self._findings = markup("", "findings")
            self._add_plots("descriptors", "scores")
            with gr.Row():
                self._group = gr.Dropdown(
                    [], value=None, label="Listen to the clips of", allow_custom_value=True, scale=4
                )
                self._page = gr.Number(1, label="Page", precision=0, min_width=90)
            self._clips = markup("", "clips", "samples.js")
            self._files = gr.File(label="Downloads", file_count="multiple", interactive=False, elem_id="downloads")
            pack = gr.Button("Pack the audio for download", size="md")
            self._zip = gr.File(label="Audio", visible=False, interactive=False)
        self.outputs = [self._files, self._findings, *self._plots.values()]
        self.outputs += [self._area, self._group, self._clips, self._zip]

        chosen: list[Any] = [self._group, self._page]
        self._group.input(lambda: 1, None, self._page, **reading)
        gr.on([each.change for each in chosen], _clips_view, chosen, self._clips, trigger_mode="always_last", **reading)
        pack.click(_audio_zip, None, self._zip, api_name="audio", show_progress="hidden")

    def _add_plots(self, *names: str) -> None:
        with gr.Row():
            self._plots |= {name: gr.Plot(show_label=False, min_width=320, elem_id=f"chart-{name}") for name in names}

    def cleared(self) -> Updates:
        hidden = {self._area: gr.Column(visible=False), self._zip: gr.File(visible=False)}
        return hidden | {self._group: gr.Dropdown(value=None), self._clips: ""}

    def showing(self, findings: Findings, files: list[str]) -> Updates:
        charts, settings = findings.charts(), findings.summary["settings"].values()
        groups = dict.fromkeys(f"stratum: {name}" for each in settings for name in each["strata"])
        groups |= dict.fromkeys(f"descriptor: {name}" for each in settings for name in each["by_descriptor"])
        return {plot: gr.Plot(charts.get(name), visible=name in charts) for name, plot in self._plots.items()} | {
            self._area: gr.Column(visible=True),
            self._findings: render("findings.html", summary=findings.summary),
            self._group: gr.Dropdown(list(groups)),
            self._files: files or None,
        }


def _latest_run(request: gr.Request) -> Path:
    folder = visitor_of(request).run
    if not (folder and (folder / FILE).exists()):
        raise InputError("Run an audit first.")
    return folder


def _clips_view(group: str | None, page: int | None, request: gr.Request) -> str:
    """`group` is "stratum: NAME" or "descriptor: NAME"."""
    kind, _, name = (group or "").partition(": ")
    if kind not in ("stratum", "descriptor"):
        return ""
    try:
        folder = _latest_run(request)
        clips = completed(stored_run(folder).clips)
        chosen = clips[clips[kind].where(clips[kind] != "", clips.description) == name]
        if chosen.empty:
            return ""
        on_page = chosen.groupby("setting", sort=False).cumcount() // _CLIPS_A_PAGE + 1
        page = min(max(1, page or 1), on_page.max())
        shown = chosen[on_page == page].to_dict("records")
        sounds = {
            file: playable(read_audio(folder / file))["src"] for file in {clip["audio"] for clip in shown} if file
        }
    except UserError as error:
        return notice(str(error), "error")
    return render("clips.html", clips=shown, total=len(chosen), page=page, pages=on_page.max(), sounds=sounds)


def _audio_zip(request: gr.Request) -> gr.File:
    try:
        folder = _latest_run(request)
    except UserError as error:
        raise gr.Error(str(error), print_exception=False) from None
    with zipfile.ZipFile(path := download_path("audio.zip"), "w") as archive:
        for file in [*folder.glob("audio/*.flac"), *folder.glob("clips.csv"), *folder.glob("report.html")]:
            archive.write(file, file.relative_to(folder))
    return gr.File(str(path), visible=True)
