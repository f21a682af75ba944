"""The clips behind an audit's figures, narrowed by stratum, descriptor and setting."""

from typing import Any

import gradio as gr
import pandas as pd

from ittsdemo.report.clip_table import completed
from ittsdemo.report.groups import with_descriptors
from ittsdemo.report.markup import render
from ittsdemo.report.merge import stored_run
from ittsdemo.report.ranking import group_id
from ittsdemo.runtime.audio import read_audio
from ittsdemo.runtime.errors import UserError
from ittsdemo.runtime.limits import MAX_STRATA
from ittsdemo.ui.hosting.messages import for_visitor
from ittsdemo.ui.hosting.visitors import visitor_of
from ittsdemo.ui.playback import markup, playable
from ittsdemo.ui.streaming import Updates, notice

ALL = "(all)"
_COLUMNS = ("stratum", "descriptor", "setting")
_CLIPS_A_PAGE = 24


def _table(clips: pd.DataFrame) -> pd.DataFrame:
    return with_descriptors(completed(clips))


class ClipList:
    def __init__(self) -> None:
        with gr.Row(elem_id="clip-choice"):
            self._choices = [
                gr.Dropdown([ALL], value=ALL, label=f"Clips of {name}", allow_custom_value=True, min_width=140, scale=3)
                for name in _COLUMNS
            ]
            self._page = gr.Number(1, label="Page", precision=0, min_width=70)
        self._clips = markup("", "clips", "samples.js")
        self.outputs = [*self._choices, self._page, self._clips]

    def wire(self, names: gr.HTML, files: gr.File, reading: dict[str, Any]) -> None:
        """`names` sends the id of a group that was clicked, and `files` changes when a run ends."""
        chosen: list[Any] = [*self._choices, self._page]
        gr.on([each.input for each in self._choices], lambda: 1, None, self._page, **reading)
        changes = [*(each.change for each in chosen), files.change]
        gr.on(changes, _view, chosen, self._clips, trigger_mode="always_last", **reading)
        names.select(self._choose, None, self.outputs, trigger_mode="always_last", **reading)

    def cleared(self) -> Updates:
        return dict.fromkeys(self._choices, ALL) | {self._page: 1, self._clips: ""}

    def offering(self, clips: pd.DataFrame) -> Updates:
        """What is chosen stays so."""
        table = _table(clips)
        values = [sorted({*table[name]} - {""})[:MAX_STRATA] for name in _COLUMNS]
        return {field: gr.update(choices=[ALL, *own]) for field, own in zip(self._choices, values, strict=True)}

    def _choose(self, request: gr.Request, clicked: gr.EventData) -> Updates:
        try:
            pairs = _table(stored_run(visitor_of(request).kept_run()).clips)[
                ["stratum", "descriptor"]
            ].drop_duplicates()
        except UserError as error:
            return {self._clips: notice(for_visitor(error), "error")}
        groups = [*pairs.itertuples(index=False), *((stratum, "") for stratum in pairs.stratum.unique())]
        stratum, descriptor = {group_id(*group): group for group in groups}.get(str(clicked.group), (ALL, ""))
        return dict(zip(self.outputs, (stratum, descriptor or ALL, ALL, 1), strict=False))


def _view(
    request: gr.Request, stratum: str | None, descriptor: str | None, setting: str | None, page: int | None
) -> str:
    wanted = {
        name: value
        for name, value in zip(_COLUMNS, (stratum, descriptor, setting), strict=True)
        if value and value != ALL
    }
    if not wanted:
        return ""
    try:
        clips = _table(stored_run(folder := visitor_of(request).kept_run()).clips)
        chosen = clips[(clips[list(wanted)] == pd.Series(wanted)).all(axis=1)]
        if chosen.empty:
            return notice("No clip has all of those.")
        on_page = (
            chosen.groupby("setting", sort=False).cumcount() // max(1, _CLIPS_A_PAGE // chosen.setting.nunique()) + 1
        )
        page = min(max(1, page or 1), on_page.max())
        shown = chosen[on_page == page].to_dict("records")
        files = {clip["audio"] for clip in shown} - {""}
        sounds = {file: playable(read_audio(folder / file))["src"] for file in files}
    except UserError as error:
        return notice(for_visitor(error), "error")
    return render("clips.html", clips=shown, total=len(chosen), page=page, pages=on_page.max(), sounds=sounds)
