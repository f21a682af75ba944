"""The Audit tab. It starts a task and then asks how that is going, so no connection has to stay open."""

import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import gradio as gr

from ittsdemo.audit.files import SUMMARY
from ittsdemo.audit.store import FILE
from ittsdemo.report.findings import Findings
from ittsdemo.report.markup import render
from ittsdemo.report.merge import stored_run
from ittsdemo.runtime.limits import limit
from ittsdemo.steering.calibration import Calibration
from ittsdemo.ui.audit import actions, tasks
from ittsdemo.ui.audit.fields import READING, Fields
from ittsdemo.ui.audit.form import Form
from ittsdemo.ui.audit.history import History
from ittsdemo.ui.audit.results import AuditResults
from ittsdemo.ui.audit.run_files import current_findings, downloads
from ittsdemo.ui.audit.words import WordsPanel
from ittsdemo.ui.hosting.config import PageConfig
from ittsdemo.ui.hosting.jobs import job_of
from ittsdemo.ui.hosting.kept_fields import AT_ONCE, keep_fields, uploads_in
from ittsdemo.ui.hosting.messages import for_visitor
from ittsdemo.ui.hosting.visitors import EXPIRED, MINE, Visitor, visitor_of
from ittsdemo.ui.listen.presses import in_browser
from ittsdemo.ui.pickers import Pickers
from ittsdemo.ui.playback import markup
from ittsdemo.ui.streaming import Channel, Updates, notice, streamed, streaming_to, with_form

_LOOK_SECONDS = 1
_REDRAW_SECONDS = 3
# A refusal is of the form as it was. Any other status is of the task, and stays.
_DROP_REFUSAL = "() => (document.querySelector('#audit-status .refusal') ? '' : {__type__: 'update'})"


class Seen(NamedTuple):
    """What a tab shows of its task. The tab holds this, and sends it with each look."""

    task: str = ""
    ended: bool = False
    redraw_at: float = 0


def _saying(text: str, kind: str) -> str:
    """A script that gives a notice without asking the server."""
    return f"() => {json.dumps(notice(text, kind))}"


def _status_below(field: Any, elem_id: str) -> gr.HTML:
    with field.parent:
        status = markup("", elem_id)
    siblings = field.parent.children
    siblings.insert(siblings.index(field) + 1, siblings.pop())
    return status


def _or_its_error(draw: Callable[..., Updates]) -> Callable[..., Updates]:
    """A look that failed would be repeated for ever, and would show nothing."""

    def drawn(tab: "AuditTab", *values: Any) -> Updates:
        try:
            return draw(tab, *values)
        except Exception as error:
            return {tab._status: notice(for_visitor(error), "error")}

    return drawn


class AuditTab:
    def __init__(self, config: PageConfig, other_pickers: Pickers) -> None:
        self._config = config
        self._lay_out()
        self._pickers = [self._fields.pickers, other_pickers]
        self._wire()

    def _lay_out(self) -> None:
        with gr.Row():
            with gr.Column(scale=2, min_width=300):
                self._fields = Fields(self._config)
            with gr.Column(scale=3, min_width=300):
                self._preview = markup(
                    notice("Upload a prompt list, or choose an example, to see how it is understood."), "preview"
                )
                with gr.Row():
                    self._run = gr.Button("Run audit", variant="primary", min_width=90)
                    self._stop = gr.Button("Stop", min_width=70)
                    self._calibrate = gr.Button("Calibrate to this list", min_width=140)
                self._status = markup("", "audit-status")
                self._calibration_file = gr.File(
                    label="Your calibration", interactive=False, elem_id="calibration-file"
                )
        self._upload_status = _status_below(self._fields.own_calibration, "upload-status")
        self._calibrated = markup("", "calibrated")
        self._history = History()
        self._results = AuditResults(**READING)
        self._words = WordsPanel(self._config)
        self._seen, self._timer = gr.Textbox(json.dumps(Seen()), visible=False), gr.Timer(_LOOK_SECONDS, active=False)

    def _wire(self) -> None:
        form, status, own = self._fields.form, self._status, self._fields.own_calibration
        in_browser([field.change for field in form], _DROP_REFUSAL, None, status)
        self._fields.wire(self._preview)
        models, calibrations = [each.model for each in self._pickers], [each.calibration for each in self._pickers]
        shown = [status, self._seen, self._timer, *self._results.outputs]
        shown += [self._calibration_file, self._calibrated, *calibrations]
        shown += [*self._history.outputs, *self._words.panel]
        for change in self._history.wire(self._results):
            change.success(**self._words.refresh)
        looking: dict[str, Any] = AT_ONCE | {"fn": self._look, "inputs": [self._seen, *models], "outputs": shown}
        self._timer.tick(**looking)
        # A press goes by the queue, because only then does ZeroGPU learn whose quota to use.
        queued: dict[str, Any] = AT_ONCE | {"queue": True}
        for button, press in ((self._run, self._press("audit")), (self._calibrate, self._press("calibration"))):
            button.click(None, None, status, js=_saying("Checking the list…", "busy"))
            pressed = button.click(press, list(form), shown, **queued)
            pressed.failure(None, None, status, js=_saying("The server did not take that. Press again.", "error"))
        self._stop.click(self._stop_task, None, [status, self._timer], **AT_ONCE)
        waiting: dict[str, Any] = {"concurrency_id": "listening", "concurrency_limit": limit("MAX_LISTENERS")}
        own.upload(self._use_upload, [own, *models], **streaming_to(self._upload_status, own, *calibrations), **waiting)
        restored = keep_fields(tasks.FIELDS, form._asdict())
        restored.then(self._reopen, form.model, [*shown, form.model], **AT_ONCE)

    def _press(self, kind: tasks.Kind) -> Callable[..., Updates]:
        def press(form: Form, request: gr.Request) -> Updates:
            visitor, uploads = visitor_of(request), uploads_in(self._fields.form._asdict(), form._asdict())
            try:
                tasks.begin(kind, form, uploads, self._config, visitor)
            except Exception as error:
                reason = for_visitor(error)
                if job := job_of(visitor.owner):
                    job.remark = notice(reason, "error")
                return {self._status: notice(reason, "error refusal")}
            return self._following(visitor)

        return with_form(Form, press)

    def _following(self, visitor: Visitor) -> Updates:
        """Leaves it to the next look to show what the task has made."""
        job, task = job_of(visitor.owner), visitor.kept(tasks.TASK)
        status = notice("Finishing…", "busy") if "ending" in task else tasks.status_of(task, job)
        shown = {self._status: status, self._seen: json.dumps(Seen(task["id"])), self._timer: gr.Timer(active=True)}
        return shown | (self._results.cleared() if task["kind"] == "audit" else {})

    def _stop_task(self, request: gr.Request) -> Updates:
        if not (job := job_of(visitor_of(request).owner)):
            return {self._status: notice("Nothing is running.")}
        job.remark = ""
        job.stop.set()
        return {self._status: notice("Stopping…", "busy"), self._timer: gr.Timer(active=True)}

    def _reopen(self, model: str, request: gr.Request) -> Updates:
        """What a tab shows when it opens."""
        visitor, pickers, card = visitor_of(request), self._fields.pickers, self._config.card(model)
        job, task = job_of(visitor.owner), visitor.kept(tasks.TASK)
        choices = visitor.calibration_choices(card)
        shown = {pickers.model: gr.update(info=card.about), pickers.calibration: gr.update(choices=choices)}
        shown |= self._fitted(visitor) | self._findings(visitor.run)
        shown |= self._words.offering(visitor)
        if task and job:
            return shown | self._following(visitor)
        if task and "begun" in task and not Path(actions.Begun(*task["begun"]).folder).exists():
            return shown | {self._status: notice(EXPIRED)}
        return shown | ({self._status: tasks.status_of(task, None)} if task else {})

    def _look(self, request: gr.Request, last: str, *models: str) -> Updates:
        visitor, seen = visitor_of(request), Seen(*json.loads(last))
        with visitor.lock:
            job, task = job_of(visitor.owner), visitor.kept(tasks.TASK)
        # The timer stops one look late, or a slow answer about an old task could stop it for a new one.
        if not task or (seen.ended and seen.task == task["id"]):
            return {self._timer: gr.Timer(active=False)}
        if seen.task != task["id"]:
            return self._following(visitor)
        shown: Updates = {self._status: tasks.status_of(task, job)}
        begun = actions.Begun(*task["begun"]) if "begun" in task else None
        if "ending" in task or not job:
            seen = seen._replace(ended=True)
            if begun:
                visitor.run = Path(begun.folder)
                shown |= self._findings(visitor.run) | self._history.listing(visitor) | self._words.offering(visitor)
            elif task["kind"] == "calibration":
                shown |= self._fitted(visitor)
                shown |= self._selecting(task["form"]["model"], models, visitor) if task.get("selected") else {}
        elif begun and (began := time.time()) > seen.redraw_at:
            shown |= self._so_far(begun, visitor) | self._history.listing(visitor)
            # Redrawing takes at most a tenth of the time, however large the run grows.
            seen = seen._replace(redraw_at=time.time() + max(_REDRAW_SECONDS, 9 * (time.time() - began)))
        return shown | {self._seen: json.dumps(seen)}

    @_or_its_error
    def _so_far(self, begun: actions.Begun, visitor: Visitor) -> Updates:
        folder = Path(begun.folder)
        if not ((folder / FILE).exists() and len((run := stored_run(folder)).clips)):
            return {}
        visitor.run = folder
        return self._results.showing(Findings.of(*run, begun.tolerance, begun.group_by), [])

    @_or_its_error
    def _findings(self, folder: Path | None) -> Updates:
        if not (folder and (folder / SUMMARY).exists()):
            return {}
        return self._results.showing(current_findings(folder), downloads(folder))

    @_or_its_error
    def _fitted(self, visitor: Visitor) -> Updates:
        if not ((path := visitor.kept(tasks.FITTED)) and Path(path).is_file()):
            return {}
        table = render("calibrated.html", calibration=Calibration.load(path))
        return {self._calibrated: table, self._calibration_file: path}

    def _selecting(self, model: str, models: tuple[str, ...], visitor: Visitor) -> Updates:
        """`models` are those that the tabs have chosen. A tab with another model keeps its calibration."""
        choices = visitor.calibration_choices(self._config.card(model))
        pickers = [each for each, chosen in zip(self._pickers, models, strict=True) if chosen == model]
        return {each.calibration: gr.Dropdown(choices, value=MINE) for each in pickers}

    def _use_upload(self, request: gr.Request, path: str, *models: str) -> Iterator[Updates]:
        visitor = visitor_of(request)

        def work(channel: Channel) -> None:
            # The box is emptied, so that a refused file does not seem to be in use.
            channel.send({self._fields.own_calibration: None})
            uploaded = actions.use_upload(path, self._config.card(models[0]), visitor, channel.progress)
            selected = notice(f"Your calibration {uploaded.hash}, from {Path(path).name}, is selected.")
            channel.send(self._selecting(models[0], models, visitor) | {self._upload_status: selected})

        yield from streamed(work, visitor.begin("upload"), self._upload_status)
