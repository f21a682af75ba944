"""Audits and reports, from the names of files and models."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ittsdemo.api.gating import gate_for
from ittsdemo.api.speaking import Chosen, settings_for
from ittsdemo.audit.findings import Findings, check_tolerance
from ittsdemo.audit.merge import merge_runs, open_run
from ittsdemo.audit.plan import Plan, check_transcripts
from ittsdemo.audit.preview import Preview, preview
from ittsdemo.audit.run import fill_run
from ittsdemo.audit.sources import Imported, Source, Spoken
from ittsdemo.audit.store import FILE
from ittsdemo.audit.summary import find_column
from ittsdemo.audit.verdict import DEFAULT_TOLERANCE
from ittsdemo.errors import InputError, Stopped
from ittsdemo.models.protocol import ModelCard
from ittsdemo.models.registry import load_model, model_card
from ittsdemo.progress import Progress, silent
from ittsdemo.prompts.prompt import PromptList
from ittsdemo.prompts.reader import read_prompts
from ittsdemo.render.renderer import Renderer
from ittsdemo.scoring.judge import DEFAULT_JUDGE, check_judge_name, load_judge
from ittsdemo.scoring.quality import check_predictor, load_quality
from ittsdemo.steering.settings import ORIGINAL, Alpha, check_request, check_target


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
    judge: str = DEFAULT_JUDGE
    lexicon: str = "full"
    quality: str | None = None
    audio: str | Path | None = None  # A folder or zip of clips made elsewhere, in place of a model.
    keep_audio: bool = False
    ignore_controls: bool = False
    target: float | None = None
    tolerance: float = DEFAULT_TOLERANCE
    group_by: Sequence[str] = ()


class _Checked(NamedTuple):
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
    plan = Plan(listed.prompts, gate, asked.seed, asked.repeats, asked.min_clips, asked.limit, asked.shard)
    usual = ["original", "global"] if card and card.streams else ["original"]
    names = usual if asked.settings is None else list(asked.settings)
    if card:
        check_request(names, asked.alpha, card.streams)
        check_transcripts([gated.prompt for gated in plan.gated], card)
    elif asked.repeats > 1 or asked.min_clips or names != usual or asked.alpha is not None or asked.calibration:
        raise InputError("Imported audio is judged once, as it is: it takes no repeats, settings or calibration.")
    return _Checked(plan, card, names, target)


def preview_audit(listed: PromptList, **options: Any) -> Preview:
    """What `run_audit` would do with the same options. No model is loaded."""
    asked = AuditOptions(**options)
    plan, card, names, target = _check(listed, asked)
    return preview(plan, len(names), card, target or 0.5, asked.tolerance)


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
    listed, folder = prompts if isinstance(prompts, PromptList) else read_prompts(prompts), Path(out)
    asked = AuditOptions(**options)
    plan, card, names, target = _check(listed, asked)
    judge, quality = load_judge(asked.judge, progress), load_quality(asked.quality, progress) if asked.quality else None
    source: Source
    if card:
        model, named = load_model(card.name, progress), None if asked.settings is None else list(names)
        settings, target = settings_for(model, named, asked.calibration, asked.alpha, target, progress)
        source = Spoken(Renderer(model, judge, stop=stop), quality)
    else:
        settings, source = (
            [ORIGINAL],
            Imported(Path(asked.audio or ""), [gated.prompt for gated in plan.gated], judge, quality),
        )

    def write() -> Findings:
        progress("Writing the report", 0, 0)
        findings = Findings.of(*open_run(folder), asked.tolerance, asked.group_by)
        findings.write(folder)
        return findings

    def watched(stage: str, done: int, total: int) -> None:
        if stop and stop.is_set():
            raise Stopped
        progress(stage, done, total)

    try:
        fill_run(
            folder, listed, plan, source, settings, target or 0.5, asked.keep_audio, asked.ignore_controls, watched
        )
    except (Stopped, KeyboardInterrupt):
        if (folder / FILE).exists() and len(open_run(folder).clips):
            write()
        raise
    return write()


def make_report(
    runs: Sequence[str | Path] | str | Path,
    out: str | Path,
    *,
    target: float | None = None,
    tolerance: float = DEFAULT_TOLERANCE,
    group_by: Sequence[str] = (),
) -> Findings:
    """The summary and report again, from run folders or clips.csv files."""
    paths, folder = [Path(run) for run in ([runs] if isinstance(runs, str | Path) else runs)], Path(out)
    in_place = {folder.resolve(), (folder / "clips.csv").resolve()} & {path.resolve() for path in paths}
    holds_clips = (folder / FILE).exists() or (
        (folder / "clips.csv").exists() and not (folder / "report.html").exists()
    )
    if (in_place and len(paths) > 1) or (holds_clips and not in_place):
        raise InputError(f"{folder} holds clips that this report would overwrite. Choose another folder.")
    clips, record = merge_runs(paths, folder)
    if clips.empty:
        raise InputError("There are no judged clips to report on yet.")
    record |= {} if target is None else {"target": check_target(target)}
    findings = Findings.of(clips, record, tolerance, group_by)
    findings.write(folder, with_clips=not in_place or (folder in paths and (folder / FILE).exists()))
    return findings
