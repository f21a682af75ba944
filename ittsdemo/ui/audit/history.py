"""A visitor's own runs, to open again, compare or delete."""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import gradio as gr
from gradio.events import Dependency

from ittsdemo.audit.store import FILE, Store
from ittsdemo.report.compare.comparison import Comparison
from ittsdemo.report.markup import render
from ittsdemo.report.merge import open_run
from ittsdemo.runtime.errors import InputError
from ittsdemo.stats.verdict import DEFAULT_TOLERANCE
from ittsdemo.ui.audit.fields import READING
from ittsdemo.ui.audit.results import AuditResults
from ittsdemo.ui.audit.run_files import comparison_downloads, current_findings, downloads
from ittsdemo.ui.audit.run_folders import delete_runs, folders_of, is_running
from ittsdemo.ui.hosting.visitors import Visitor, visitor_of
from ittsdemo.ui.playback import markup
from ittsdemo.ui.streaming import Channel, Updates, notice, streamed, streaming_to

_ABOUT = "Tick one to open, or two to compare. Only this browser sees them."
# Gradio checks ticks against choices that it forgets on a busy server. So they travel as text, which we look up.
_SEND = "(ticked, _, ...rest) => [[], ticked.join(' '), ...rest]"
_CONFIRM = "(ticked) => [[], ticked.length && confirm('Delete these runs and their audio?') ? ticked.join(' ') : '']"


class OwnRun(NamedTuple):
    folder: Path
    label: str


def own_runs(visitor: Visitor) -> dict[str, OwnRun]:
    """By name, the latest first."""
    found = {name: (*_described(folder), folder) for name, folder in folders_of(visitor.owner).items()}
    latest = sorted(found.items(), key=lambda each: each[1], reverse=True)
    return {name: OwnRun(folder, label) for name, (_, label, folder) in latest if label}


def _described(folder: Path) -> tuple[str, str]:
    """When it began, and its label. One that never got past its controls has neither."""
    if not (folder / FILE).exists():
        return "", ""
    try:
        with closing(Store(folder)) as store:
            record, clips = store.record(), len(store)
    except InputError:
        return "", "A damaged run"
    if not record:
        return "", ""
    state = ", running" if is_running(folder) else ", unfinished" * (clips < record["planned_clips"])
    began, settings = record["started"][:19].replace("T", " "), " + ".join(record["setting_names"])
    settings += f" (α = {record['alpha']})" if record["alpha"] else ""
    what = f"{record['input']['name']}, {record['model']}, {settings}, seed {record['seed']}"
    return record["started"], f"{what}: {clips:,} clips{state} ({began} UTC)"


def chosen_runs(visitor: Visitor, names: list[str]) -> list[OwnRun]:
    """The latest first."""
    if not (runs := [run for name, run in own_runs(visitor).items() if name in names]) and names:
        raise InputError("That run is not among yours. It may have been deleted, or removed to make room.")
    return runs


class History:
    """`listing` updates `outputs`."""

    def __init__(self) -> None:
        with gr.Accordion("Your runs", open=False, elem_id="history") as self._panel:
            self._runs = gr.CheckboxGroup([], show_label=False, info=_ABOUT, elem_id="own-runs")
            self._names = gr.Textbox(visible=False)
            with gr.Row():
                self._buttons = [gr.Button(name, size="md", min_width=80) for name in ("Open", "Compare", "Delete")]
            with gr.Row():
                self._above = gr.Number(DEFAULT_TOLERANCE, label="A regression is over, pp", min_width=120)
                self._swap = gr.Checkbox(False, label="Take the later run as the old one", min_width=120)
            self._status = markup("", "history-status")
            with gr.Column(elem_id="compared"):
                self._conclusion = markup("", "comparison")
                self._chart = gr.Plot(show_label=False, elem_id="chart-changes")
                self._files = gr.File(label="Comparison", file_count="multiple", interactive=False)
        self.outputs = [self._runs]

    def wire(self, results: AuditResults) -> list[Dependency]:
        """Gives the events that may change `visitor.run`."""
        self._results = results
        self._panel.expand(self._list, None, self.outputs, **READING)
        open_, compare, delete = self._buttons
        own = (self._runs, self._conclusion, self._chart, self._files)
        options: dict[str, Any] = streaming_to(self._status, *own, *results.outputs) | READING
        ticks: list[Any] = [self._runs, self._names]
        compare.click(self._handler(self._compare), [*ticks, self._above, self._swap], js=_SEND, **options)
        return [
            open_.click(self._handler(self._open), ticks, js=_SEND, **options),
            delete.click(self._handler(self._delete), ticks, js=_CONFIRM, **options),
        ]

    def _handler(self, work: Callable[..., Updates]) -> Callable[..., Iterator[Updates]]:
        def handler(request: gr.Request, ticked: list[str], names: str | None, *values: Any) -> Iterator[Updates]:
            visitor = visitor_of(request)

            def run(channel: Channel) -> None:
                channel.progress("Reading your runs")
                channel.send(work(visitor, (names or "").split(), *values))

            yield from streamed(run, visitor.begin("history"), self._status)

        return handler

    def _list(self, request: gr.Request) -> Updates:
        return self.listing(visitor_of(request))

    def listing(self, visitor: Visitor) -> Updates:
        choices = [(run.label, name) for name, run in own_runs(visitor).items()]
        return {self._runs: gr.update(choices=choices, info=_ABOUT if choices else "You have no runs yet.")}

    def _open(self, visitor: Visitor, names: list[str]) -> Updates:
        if len(runs := chosen_runs(visitor, names)) != 1:
            raise InputError("Tick one run to open.")
        if any(map(is_running, folders_of(visitor.owner).values())):
            raise InputError("An audit is running, and its findings are on show. Wait for it, or stop it first.")
        folder, label = runs[0]
        findings = current_findings(folder)
        visitor.run = folder
        shown = self._results.cleared() | self._results.showing(findings, downloads(folder))
        return shown | {self._conclusion: "", self._status: notice(f"Opened {label}.")}

    def _compare(self, visitor: Visitor, names: list[str], above: float | None, swap: bool) -> Updates:
        if len(runs := chosen_runs(visitor, names)) != 2:
            raise InputError("Tick two runs to compare.")
        old, new = runs if swap else runs[::-1]
        above = DEFAULT_TOLERANCE if above is None else above
        comparison = Comparison.of(open_run(old.folder), open_run(new.folder), above, names=(old.label, new.label))
        chart = comparison.chart()
        return {
            self._conclusion: render("comparison.html", summary=comparison.summary),
            self._chart: gr.Plot(chart, visible=chart is not None),
            self._files: comparison_downloads(comparison),
        }

    def _delete(self, visitor: Visitor, names: list[str]) -> Updates:
        if not (folders := [run.folder for run in chosen_runs(visitor, names)]):
            return {self._status: notice("Nothing was deleted. Tick the runs to delete, and confirm.")}
        delete_runs(folders)
        shown: Updates = self.listing(visitor) | {self._conclusion: ""}
        shown[self._runs]["value"] = []
        if visitor.run in folders:
            visitor.run = None
            shown |= self._results.cleared()
        return shown | {self._status: notice(f"Deleted {len(folders)} of your runs.")}
