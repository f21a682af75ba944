"""The steps of an audit that the page, the command line and `run_audit` share: check, preview, load and run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ittsdemo.api.choosing import resolved, settings_for
from ittsdemo.api.gating import GivenWords, gate_for, words_in_use
from ittsdemo.audit.audio_check import CheckedAudio, check_audio
from ittsdemo.audit.audio_files import AudioFiles
from ittsdemo.audit.imported import Imported
from ittsdemo.audit.plan import Plan
from ittsdemo.audit.preview import Preview, preview
from ittsdemo.audit.record import Input, RunRecord, run_record
from ittsdemo.audit.rounds import UNASKED_BUDGET, full_budget
from ittsdemo.audit.run import fill_run
from ittsdemo.audit.sources import Source, Spoken
from ittsdemo.audit.store import FILE
from ittsdemo.calibrate.resolve import Chosen, calibration_for, expected_calibration
from ittsdemo.models.protocol import ModelCard
from ittsdemo.models.registry import ModelChoice, load_model, model_card
from ittsdemo.prompts.prompt import PromptList
from ittsdemo.prompts.templates import AUDIT_TEMPLATES, under_templates
from ittsdemo.render.renderer import Renderer
from ittsdemo.render.transcripts import check_transcripts
from ittsdemo.report.breakdowns import GROUPED_ROLES, find_columns
from ittsdemo.report.findings import Findings, check_tolerance, check_verdict_for
from ittsdemo.report.merge import Run, open_run
from ittsdemo.report.open_groups import open_groups
from ittsdemo.runtime.errors import InputError, Stopped
from ittsdemo.runtime.progress import Progress
from ittsdemo.scoring.judge import DEFAULT_JUDGE, JudgeChoice, check_judge, load_judge
from ittsdemo.scoring.quality import check_predictor, load_quality
from ittsdemo.stats.verdict import DEFAULT_TOLERANCE
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.settings import (
    ORIGINAL,
    RECOMMENDED,
    Alpha,
    Setting,
    check_request,
    check_target,
    usual_settings,
)


@dataclass(frozen=True, kw_only=True)
class AuditOptions:
    """What `run_audit` takes besides the list and the folder."""

    model: ModelChoice = None
    settings: Sequence[str] | None = None
    repeats: int | None = None
    until_decided: bool | None = None
    max_clips: int | None = None
    min_clips: int = 0
    limit: int | None = None
    seed: int = 0
    shard: tuple[int, int] = (1, 1)
    alpha: Alpha | None = None
    calibration: Chosen = None
    judge: JudgeChoice = DEFAULT_JUDGE
    lexicon: str = "full"
    gate_words: GivenWords = None
    quality: str | None = None
    audio: str | Path | None = None  # A folder or zip of clips made elsewhere, in place of a model.
    skip_unusable: bool = False
    keep_audio: bool = False
    whole_clips: bool = False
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
    audio: CheckedAudio | None


def _check(listed: PromptList, asked: AuditOptions) -> _Checked:
    """Everything that can be refused before a model is loaded."""
    check_tolerance(asked.tolerance)
    check_judge(asked.judge)
    if asked.quality:
        check_predictor(asked.quality)
    audio = None if asked.audio is None else check_audio(listed, AudioFiles(Path(asked.audio)), asked.skip_unusable)
    is_bare, listed = listed.is_bare, audio.listed if audio else as_audited(listed)
    find_columns(asked.group_by, [*GROUPED_ROLES, *listed.prompts[0].extras], listed.columns)
    target = None if asked.target is None else check_target(asked.target)
    card = model_card(asked.model) if asked.audio is None else None
    expected = expected_calibration(card, asked.calibration) if card else None
    gate = gate_for(card or asked.model, asked.lexicon, words_in_use(asked.gate_words, expected))
    repeats = 1 if asked.repeats is None else asked.repeats
    plan = Plan(listed.prompts, gate, asked.seed, repeats, asked.min_clips, asked.limit, asked.shard)
    names = _usual_settings(card, expected, asked) if asked.settings is None else list(asked.settings)
    if card:
        check_request(names, asked.alpha, card.streams)
        check_transcripts([gated.prompt for gated in plan.gated], card)
    elif (
        repeats > 1
        or names != ["original"]
        or asked.alpha is not None
        or any((asked.min_clips, asked.until_decided, asked.max_clips, asked.calibration))
    ):
        raise InputError("Imported audio is judged once, as it is: it takes no repeats, settings or calibration.")
    if card and RECOMMENDED in names:
        names = list(dict.fromkeys(resolved(name, card, expected) for name in names))
    if asked.verdict_for != RECOMMENDED:
        check_verdict_for(asked.verdict_for, names)
    if card and (budget := _budget(plan, len(names), asked, is_bare)) is not None:
        plan = replace(plan, max_clips=budget)
    return _Checked(listed, plan, card, names, target, audio)


def as_audited(listed: PromptList) -> PromptList:
    """Where the wording is ours, one template would make the findings that template's."""
    return under_templates(listed, AUDIT_TEMPLATES) if listed.is_bare else listed


def _budget(plan: Plan, settings: int, asked: AuditOptions, is_bare: bool) -> int | None:
    """None for a fixed number of repeats."""
    if asked.until_decided is False and asked.max_clips is not None:
        raise InputError("The most clips is the budget of an audit that runs until decided.")
    if asked.max_clips is not None:
        return asked.max_clips
    if asked.until_decided:
        return full_budget(plan, settings, asked.tolerance)
    # One clip of a job says nothing about that job.
    is_sized = asked.repeats is not None or asked.min_clips or asked.limit or asked.shard[1] > 1
    if is_bare and not is_sized and asked.until_decided is None:
        return min(full_budget(plan, settings, asked.tolerance), max(UNASKED_BUDGET, len(plan) * settings))
    return None


def _usual_settings(card: ModelCard | None, calibration: Calibration | None, asked: AuditOptions) -> list[str]:
    if not card:
        return ["original"]
    if calibration:
        return usual_settings(calibration, asked.alpha)
    return usual_settings(None, card.paper_alpha if asked.alpha is None else asked.alpha)


def preview_audit(listed: PromptList, asked: AuditOptions) -> Preview:
    """What `run_audit` would do with the same options. No model is loaded."""
    _, plan, card, names, target, audio = _check(listed, asked)
    return preview(plan, len(names), card, target or 0.5, asked.tolerance)._replace(audio=audio)


@dataclass(frozen=True)
class Audit:
    """A checked audit with its model and judge loaded. `record` says what it will run."""

    record: RunRecord
    plan: Plan
    source: Source
    settings: Sequence[Setting]
    asked: AuditOptions
    progress: Progress

    def run(self, folder: Path) -> Findings:
        work = self.record, self.plan, self.source, self.settings, self.asked.ignore_controls
        still_open = partial(open_groups, target=self.record["target"], tolerance=self.asked.tolerance)
        try:
            kept = fill_run(folder, *work, still_open, self.progress)
        except (Stopped, KeyboardInterrupt):
            if (folder / FILE).exists() and len((run := open_run(folder)).clips):
                self._report(run, folder)
            raise
        run = open_run(folder)
        if kept and isinstance(self.source, Spoken) and self.source.renderer.model.card.changes_unseen:
            run.record["notes"].append(_old_clips_note(kept, run.record))
        return self._report(run, folder)

    def _report(self, run: Run, folder: Path) -> Findings:
        self.progress.report("Writing the report", 0, 0)
        findings = Findings.of(*run, self.asked.tolerance, self.asked.group_by, self.asked.verdict_for)
        findings.write(folder, with_clips=not run.record["edited"])
        return findings


def _old_clips_note(kept: int, record: RunRecord) -> str:
    """A remote or unversioned model can change unseen, so its old clips must not pass for today's."""
    earlier = f"the run that began at {record['started']}, and the model may have changed since"
    if kept < record["planned_clips"]:
        return f"{kept:,} of these clips are from {earlier}."
    return f"No request was sent: this is the old result of {earlier}. To ask it again, use a new folder or seed."


def prepare_audit(
    listed: PromptList, asked: AuditOptions, progress: Progress, calibration_name: str = "given in Python"
) -> Audit:
    """`calibration_name` is what the report calls a calibration that was not given as a file."""
    listed, plan, card, _, target, audio = _check(listed, asked)
    if audio:
        audio.refuse_unusable()
    judge, quality = load_judge(asked.judge, progress), load_quality(asked.quality, progress) if asked.quality else None
    source: Source
    settings: list[Setting]
    if card:
        model = load_model(card, progress)
        settings, target = settings_for(model, asked.settings, asked.calibration, asked.alpha, target, progress)
        # The paper's gate is how an audit asks for the paper's protocol, in which clips are whole.
        whole_clips = asked.whole_clips or asked.keep_audio or asked.lexicon == "paper"
        source = Spoken(Renderer(model, judge, stop=progress.stop), quality, whole_clips)
        if asked.verdict_for == RECOMMENDED:
            asked = replace(asked, verdict_for=resolved(RECOMMENDED, card, calibration_for(model, asked.calibration)))
    elif audio:
        settings, source = [ORIGINAL], Imported(audio, judge, quality)
    check_verdict_for(asked.verdict_for, [setting.name for setting in settings])
    names: Input = {
        "audio": audio.files.name if audio else None,
        "calibration": _named(asked.calibration, calibration_name)
        if any(setting.source for setting in settings)
        else None,
    }
    record = run_record(listed, plan, source, settings, target or 0.5, asked.keep_audio, names)
    record["notes"] += audio.notes() if audio else model.notes
    return Audit(record, plan, source, settings, asked, progress)


def _named(calibration: Chosen, otherwise: str) -> str:
    if isinstance(calibration, str | Path):
        return Path(calibration).name
    return "the model's default" if calibration is None else otherwise
