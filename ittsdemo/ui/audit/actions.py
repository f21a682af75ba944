"""Auditing, calibrating and explaining for a visitor, whether from the page or through the API."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ittsdemo.api.audit_steps import AuditOptions, prepare_audit
from ittsdemo.api.calibrating import run_calibration
from ittsdemo.api.explaining import explain
from ittsdemo.audit.record import deciding
from ittsdemo.calibrate.budget import DEFAULT_CLIPS, FEWEST_CLIPS
from ittsdemo.calibrate.resolve import calibration_for
from ittsdemo.listen.words import DEFAULT_REPEATS, most_clips
from ittsdemo.models.protocol import ModelCard
from ittsdemo.models.registry import load_model
from ittsdemo.prompts.prompt import PromptList
from ittsdemo.report.explanation import Explanation
from ittsdemo.report.findings import Findings
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.limits import limit
from ittsdemo.runtime.progress import Progress
from ittsdemo.steering.calibration import Calibration
from ittsdemo.ui.audit.form import checked_preview
from ittsdemo.ui.audit.run_folders import run_folder
from ittsdemo.ui.hosting.config import public_name
from ittsdemo.ui.hosting.downloads import download_path
from ittsdemo.ui.hosting.line import slot
from ittsdemo.ui.hosting.visitors import Visitor
from ittsdemo.ui.streaming import Channel


class Begun(NamedTuple):
    """An audit's folder, and how its clips are to be summarised."""

    folder: str
    tolerance: float
    group_by: list[str]


def auditing(
    listed: PromptList, options: AuditOptions, calibration_name: str, owner: str, on_begun: Callable[[Begun], None]
) -> Callable[[Channel], Findings]:
    """Refuses at once what it can, and gives the long work."""
    longest_wait = checked_preview(listed, options).seconds or math.inf

    def work(channel: Channel) -> Findings:
        channel.longest_wait = longest_wait
        prepared = prepare_audit(listed, options, channel.progress, calibration_name)
        if model := prepared.record.get("model"):
            prepared.record["model"] = public_name(model)
        with run_folder(owner, deciding(prepared.record)) as folder:
            on_begun(Begun(str(folder), options.tolerance, list(prepared.asked.group_by)))
            return prepared.run(folder)

    return work


def calibrating(
    listed: PromptList | None, card: ModelCard, seed: int, judge: str, in_use: Calibration | None, visitor: Visitor
) -> Callable[[Channel], tuple[Calibration, str]]:
    """The work gives the calibration and its file. It becomes the visitor's own unless it does worse than `in_use`."""
    labels = max(FEWEST_CLIPS, min(DEFAULT_CLIPS, limit("MAX_PAGE_CLIPS")))

    def work(channel: Channel) -> tuple[Calibration, str]:
        def report(stage: str, done: int, total: int) -> None:
            step = f"Calibrating takes dozens of steps. This one: {stage[0].lower()}{stage[1:]}"
            channel.progress.report(step, done, total)

        stop, model = channel.progress.stop, public_name(card.name)
        fitted = run_calibration(
            card.name, dev=listed, labels=labels, seed=seed, judge=judge, in_use=in_use, progress=report, stop=stop
        )
        made_by = {name: value.replace(card.name, model) for name, value in fitted.made_by.items()}
        fitted = fitted.replace(model=model, made_by=made_by)
        fitted.save(path := download_path(f"{Path(model).name.replace(':', '-')}.{fitted.hash}.json"))
        if not fitted.did_worse:
            visitor.keep_calibration(card, fitted, f"fitted on the page{f' to {listed.name}' if listed else ''}")
        return fitted, str(path)

    return work


def explained(description: str, progress: Progress, repeats: int = DEFAULT_REPEATS, **options: Any) -> Explanation:
    """It waits in the same line as audits. `options` are those of `explain`."""
    if (clips := most_clips(description, repeats)) > limit("MAX_PAGE_CLIPS"):
        raise InputError(f"That may take {clips:,} clips, which is past this page's limit. Use fewer words.")
    with slot(progress):
        return explain(description, repeats=repeats, progress=progress.report, stop=progress.stop, **options)


def use_upload(path: str, card: ModelCard, visitor: Visitor, progress: Progress) -> Calibration:
    """A name proves nothing about the weights, so the model is loaded to check the file."""
    uploaded = Calibration.load(path)
    calibration_for(load_model(card, progress), uploaded)
    visitor.keep_calibration(card, uploaded, Path(path).name)
    return uploaded
