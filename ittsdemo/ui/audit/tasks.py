"""The audit or calibration that a browser last asked for. It is kept on disk, so any tab or later server finds it."""

import secrets
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Literal, TypedDict

from ittsdemo.runtime.device import on_zero_gpu
from ittsdemo.runtime.errors import Stopped
from ittsdemo.runtime.progress import StopToken
from ittsdemo.ui.audit import actions
from ittsdemo.ui.audit.form import Form, list_to_audit, options_of, read_list
from ittsdemo.ui.fields import typed_seed
from ittsdemo.ui.hosting.config import PageConfig
from ittsdemo.ui.hosting.jobs import Job, job_of
from ittsdemo.ui.hosting.messages import for_visitor
from ittsdemo.ui.hosting.storage import visitors_folder
from ittsdemo.ui.hosting.visitors import MINE, Visitor, visitor_named
from ittsdemo.ui.streaming import Channel, notice

TASK, FIELDS, FITTED = "task", "audit-fields", "fitted"  # The names under which a visitor keeps things.
_MOST_RESUMES = 3  # The task itself may be what brings the server down.

Kind = Literal["audit", "calibration"]


class Task(TypedDict, total=False):
    id: str
    kind: Kind
    title: str
    form: dict[str, Any]
    resumes: int
    begun: actions.Begun
    selected: bool  # Whether its calibration became the visitor's own.
    ending: str  # The notice that it ended with.


def begin(kind: Kind, form: Form, uploads: Sequence[str], config: PageConfig, visitor: Visitor) -> None:
    """Asking again for what is running changes nothing, and asking for anything else replaces it."""
    with visitor.lock:
        job, last = job_of(visitor.owner), visitor.kept(TASK, {})
        running = job and not job.stop.is_set() and "title" in last
        if job and running and (last["kind"], last["form"]) == (kind, form._asdict()):
            job.remark = notice(f"Your {last['title']} has already begun.")
            return
        task = Task(id=secrets.token_hex(8), kind=kind, form=form._asdict(), resumes=0)
        work = _checked_work(task, config, visitor)
        visitor.keep(TASK, task, uploads)
        job = _start(task, work, visitor)
        if running:
            job.remark = notice(f"This replaces your {last['title']}, whose finished clips are kept.")


def resume_all(config: PageConfig) -> None:
    """Takes up what the last server left unfinished, in the order in which it was last heard of."""
    for path in sorted(visitors_folder().glob(f"*/{TASK}.json"), key=lambda path: path.stat().st_mtime):
        visitor = visitor_named(path.parent.name)
        task: Task = visitor.kept(TASK)
        # ZeroGPU lends its GPU only to a visitor's own request.
        if "ending" in task or task["resumes"] >= _MOST_RESUMES or on_zero_gpu():
            continue
        try:
            work = _checked_work(task, config, visitor)
        except Exception as error:  # One visitor's task must not keep the page from starting.
            _amend(task, visitor, ending=notice(for_visitor(error), "error"))
        else:
            _amend(task, visitor, resumes=task["resumes"] + 1)
            _start(task, work, visitor)


def status_of(task: Task, job: Job | None) -> str:
    if "ending" in task:
        return task["ending"]
    if not job:
        return notice(
            f"The server restarted during your {task['title']}. Its clips are kept: start it again to resume."
        )
    return job.remark + (notice("Stopping…", "busy") if job.stop.is_set() else job.channel.status())


def _checked_work(task: Task, config: PageConfig, visitor: Visitor) -> Callable[[Channel], str]:
    """The work gives the notice to end with."""
    form = Form(**task["form"])
    listed, card = (list_to_audit if task["kind"] == "audit" else read_list)(form), config.card(form.model)
    task["title"] = f"{task['kind']} {'of' if task['kind'] == 'audit' else 'to'} {listed.name}"

    if task["kind"] == "audit":
        options, name = options_of(form, config, visitor), visitor.calibration_name(form.calibration, card)

        def note(begun: actions.Begun) -> None:
            if _amend(task, visitor, begun=begun):
                visitor.run = Path(begun.folder)

        audit = actions.auditing(listed, options, name, visitor.owner, note)

        def report(channel: Channel) -> str:
            summary = audit(channel).summary
            verdicts = "; ".join(f"{name}: {figures['verdict']}" for name, figures in summary["settings"].items())
            return notice(f"Finished {summary['clips']:,} clips of {listed.name} ({verdicts}). The findings follow.")

        return report

    in_use = visitor.chosen_calibration(form.calibration, card)
    calibrate = actions.calibrating(listed, card, typed_seed(form.seed), config.judge(form.judge), in_use, visitor)

    def select(channel: Channel) -> str:
        fitted, path = calibrate(channel)
        visitor.keep(FITTED, path, [path])
        if fitted.did_worse:
            return notice(f"Calibrated, but not selected. {fitted.notes[0]}", "error")
        with visitor.lock:  # The visitor may be away, and should find it selected.
            if (fields := visitor.kept(FIELDS, {})).get("model") == form.model:
                visitor.keep(FIELDS, fields | {"calibration": MINE})
        _amend(task, visitor, selected=True)
        return notice(f"Calibration {fitted.hash} is made and selected. {fitted.notes[0]} The figures follow.")

    return select


def _start(task: Task, work: Callable[[Channel], str], visitor: Visitor) -> Job:
    def end(outcome: Future[str]) -> None:
        if error := outcome.exception():
            _amend(task, visitor, ending=notice(for_visitor(error), "note" if isinstance(error, Stopped) else "error"))
        else:
            _amend(task, visitor, ending=outcome.result())

    return Job(visitor.owner, work, StopToken(), end)


def _amend(task: Task, visitor: Visitor, **changes: Any) -> bool:
    """Does nothing once another task has replaced this one."""
    with visitor.lock:
        if is_current := (kept := visitor.kept(TASK, {})).get("id") == task["id"]:
            visitor.keep(TASK, kept | changes)
        return is_current
