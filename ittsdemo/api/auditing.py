"""Audits and reports, from the names of files and models."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ittsdemo.api.gating import gate_for
from ittsdemo.api.speaking import settings_for
from ittsdemo.audit.files import CLIPS
from ittsdemo.audit.plan import Plan, check_transcripts
from ittsdemo.audit.preview import Preview, preview
from ittsdemo.audit.record import run_record
from ittsdemo.audit.run import fill_run
from ittsdemo.audit.sources import Imported, Source, Spoken
from ittsdemo.audit.store import FILE
from ittsdemo.calibrate.resolve import Chosen, expected_calibration
from ittsdemo.models.protocol import ModelCard
from ittsdemo.models.registry import load_model, model_card
from ittsdemo.prompts.prompt import PromptList
from ittsdemo.prompts.reader import read_prompts
from ittsdemo.render.renderer import Renderer
from ittsdemo.report.findings import Findings, check_tolerance, check_verdict_for
from ittsdemo.report.merge import Run, merge_runs, open_run
from ittsdemo.report.summary import find_column
from ittsdemo.runtime.errors import InputError, Stopped
from ittsdemo.runtime.progress import Progress, silent
from ittsdemo.scoring.judge import DEFAULT_JUDGE, check_judge_name, load_judge
from ittsdemo.scoring.quality import check_predictor, load_quality
from ittsdemo.stats.verdict import DEFAULT_TOLERANCE
from ittsdemo.steering.settings import ORIGINAL, Alpha, Setting, check_request, check_target, usual_settings


@dataclass(frozen=True, kw_only=True)
class AuditOptions:
    """The keywords of `run_audit` and `preview_audit`."""

    model: str | None = None
    settings: Sequence[str] | None = None
    repeats: int = 1
    min_clips: int = 0
    limit: int | None = None
    seed: int = 0
    shard: tuple[int, int] = (1, 1)
    alpha: Alpha | None = None
    calibration: Chosen = None
    calibration_name: str | None = None  # For the report, where `calibration` is not a file.
    judge: str = DEFAULT_JUDGE
    lexicon: str = "full"
    quality: str | None = None
    audio: str | Path | None = None  # A folder or zip of clips made elsewhere, in place of a model.
    keep_audio: bool = False
    ignore_controls: bool = False
    target: float | None = None
    tolerance: float = DEFAULT_TOLERANCE
    group_by: Sequence[str] = ()
    verdict_for: str | None = None  # The setting whose verdict is the run's. With none, the worst one's is.


class _Checked(NamedTuple):
    listed: PromptList
    plan: Plan
    card: ModelCard | None  # None for imported audio.
    names: Sequence[str]
    target: float | None


def _check(listed: PromptList, asked: AuditOptions) -> _Checked:
    """Everything that can be refused before a model is loaded."""
    check_tolerance(asked.tolerance)
    check_judge_name(asked.judge)
    if asked.quality:
        check_predictor(asked.quality)
    for column in asked.group_by:
        find_column(column, ["description", "text", "stratum", "descriptor", *listed.prompts[0].extras])
    target = None if asked.target is None else check_target(asked.target)
    card = model_card(asked.model) if asked.audio is None else None
    gate = gate_for(card.name if card else asked.model, asked.lexicon)
    listed = listed if card else listed.as_recorded()
    plan = Plan(listed.prompts, gate, asked.seed, asked.repeats, asked.min_clips, asked.limit, asked.shard)
    names = _usual_settings(card, asked) if asked.settings is None else list(asked.settings)
    if card:
        check_request(names, asked.alpha, card.streams)
        check_transcripts([gated.prompt for gated in plan.gated], card)
    elif asked.repeats > 1 or asked.min_clips or names != ["original"] or asked.alpha is not None or asked.calibration:
        raise InputError("Imported audio is judged once, as it is: it takes no repeats, settings or calibration.")
    check_verdict_for(asked.verdict_for, names)
    return _Checked(listed, plan, card, names, target)


def _usual_settings(card: ModelCard | None, asked: AuditOptions) -> list[str]:
    if not (card and card.streams):
        return ["original"]
    if calibration := expected_calibration(card, asked.calibration):
        return usual_settings(calibration, asked.alpha)
    return usual_settings(None, card.paper_alpha if asked.alpha is None else asked.alpha)


def preview_audit(listed: PromptList, **options: Any) -> Preview:
    """What `run_audit` would do with the same options. No model is loaded."""
    asked = AuditOptions(**options)
    _, plan, card, names, target = _check(listed, asked)
    return preview(plan, len(names), card, target or 0.5, asked.tolerance)


@dataclass(frozen=True)
class Audit:
    """A checked audit with its model and judge loaded. `record` says what it will run."""

    record: dict[str, Any]
    plan: Plan
    source: Source
    settings: Sequence[Setting]
    asked: AuditOptions

    def run(self, folder: Path, progress: Progress = silent, stop: threading.Event | None = None) -> Findings:
        def watched(stage: str, done: int, total: int) -> None:
            if stop and stop.is_set():
                raise Stopped
            progress(stage, done, total)

        try:
            kept = fill_run(
                folder, self.record, self.plan, self.source, self.settings, self.asked.ignore_controls, watched
            )
        except (Stopped, KeyboardInterrupt):
            if (folder / FILE).exists() and len((run := open_run(folder)).clips):
                self._report(run, folder, progress)
            raise
        run = open_run(folder)
        if kept and isinstance(self.source, Spoken) and self.source.renderer.model.card.remote:
            run.record["notes"].append(_old_clips_note(kept, run.record))
        return self._report(run, folder, progress)

    def _report(self, run: Run, folder: Path, progress: Progress) -> Findings:
        progress("Writing the report", 0, 0)
        findings = Findings.of(*run, self.asked.tolerance, self.asked.group_by, self.asked.verdict_for)
        findings.write(folder, with_clips=not run.record["edited"])
        return findings


def _old_clips_note(kept: int, record: dict[str, Any]) -> str:
    """A remote model can change unseen, so its old clips must not pass for today's."""
    earlier = f"the run that began at {record['started']}, and the model may have changed since"
    if kept < record["planned_clips"]:
        return f"{kept:,} of these clips are from {earlier}."
    return f"No request was sent: this is the old result of {earlier}. To ask it again, use a new folder or seed."


def prepare_audit(
    listed: PromptList, progress: Progress = silent, stop: threading.Event | None = None, **options: Any
) -> Audit:
    asked = AuditOptions(**options)
    listed, plan, card, _, target = _check(listed, asked)
    judge, quality = load_judge(asked.judge, progress), load_quality(asked.quality, progress) if asked.quality else None
    source: Source
    if card:
        model = load_model(card.name, progress)
        settings, target = settings_for(model, asked.settings, asked.calibration, asked.alpha, target, progress)
        source = Spoken(Renderer(model, judge, stop=stop), quality)
    else:
        settings = [ORIGINAL]
        source = Imported(Path(asked.audio or ""), [gated.prompt for gated in plan.gated], judge, quality)
    check_verdict_for(asked.verdict_for, [setting.name for setting in settings])
    names = {
        "audio": None if card else Path(asked.audio or "").resolve().name,
        "calibration": _calibration_name(asked) if any(setting.calibration for setting in settings) else None,
    }
    record = run_record(listed, plan, source, settings, target or 0.5, asked.keep_audio, names)
    return Audit(record, plan, source, settings, asked)


def _calibration_name(asked: AuditOptions) -> str:
    if isinstance(asked.calibration, str | Path):
        return Path(asked.calibration).name
    return "the model's default" if asked.calibration is None else asked.calibration_name or "given in Python"


def run_audit(
    prompts: PromptList | str | Path,
    out: str | Path,
    *,
    progress: Progress = silent,
    stop: threading.Event | None = None,
    **options: Any,
) -> Findings:
    """Audit a list into the folder `out`, or resume the run there. `options` are those of `AuditOptions`.

    Setting `stop`, or Ctrl-C, ends the run early: the findings so far are written, and `Stopped`
    or the interrupt is raised.
    """
    listed = prompts if isinstance(prompts, PromptList) else read_prompts(prompts)
    return prepare_audit(listed, progress, stop, **options).run(Path(out), progress, stop)


def make_report(
    runs: Sequence[str | Path] | str | Path,
    out: str | Path,
    *,
    target: float | None = None,
    tolerance: float = DEFAULT_TOLERANCE,
    group_by: Sequence[str] = (),
    verdict_for: str | None = None,
) -> Findings:
    """The summary and report again, from run folders or clips.csv files."""
    paths, folder = [Path(run) for run in ([runs] if isinstance(runs, str | Path) else runs)], Path(out)
    in_place = {folder.resolve(), (folder / CLIPS).resolve()} & {path.resolve() for path in paths}
    if (in_place and len(paths) > 1) or (not in_place and (folder / FILE).exists()):
        raise InputError(f"{folder} holds clips that this report would overwrite. Choose another folder.")
    clips, record = merge_runs(paths, folder)
    if clips.empty:
        raise InputError("There are no judged clips to report on yet.")
    record |= {} if target is None else {"target": check_target(target)}
    findings = Findings.of(clips, record, tolerance, group_by, verdict_for)
    from_store = paths[0].is_dir() and (folder / FILE).exists() and not record.get("edited")
    findings.write(folder, with_clips=from_store or not in_place)
    return findings
