"""Audits and reports."""

import threading
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from ittsdemo.api.audit_steps import AuditOptions, prepare_audit
from ittsdemo.api.gating import GivenWords
from ittsdemo.api.keywords import ArgumentError, as_names, checked
from ittsdemo.api.reading import Columns, Prompts, Templates, read_prompts
from ittsdemo.audit.files import CLIPS
from ittsdemo.audit.folder_list import list_and_audio
from ittsdemo.audit.store import FILE
from ittsdemo.calibrate.resolve import Chosen
from ittsdemo.models.registry import ModelChoice
from ittsdemo.report.findings import Findings
from ittsdemo.report.merge import merge_runs
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.progress import OnProgress, watched
from ittsdemo.scoring.judge import DEFAULT_JUDGE, JudgeChoice
from ittsdemo.scoring.quality import DEFAULT_PREDICTOR
from ittsdemo.stats.verdict import DEFAULT_TOLERANCE
from ittsdemo.steering.settings import Alpha, check_target


@checked
def run_audit(
    prompts: Prompts | None = None,
    out: str | Path | None = None,
    *,
    columns: Columns = None,
    template: Templates = None,
    sheet: str | None = None,
    header_row: int | None = None,
    text: str | None = None,
    model: ModelChoice = None,
    settings: str | Sequence[str] | None = None,
    repeats: int | None = None,
    until_decided: bool | None = None,
    max_clips: int | None = None,
    min_clips: int = 0,
    limit: int | None = None,
    seed: int = 0,
    shard: tuple[int, int] = (1, 1),
    alpha: Alpha | None = None,
    calibration: Chosen = None,
    judge: JudgeChoice = DEFAULT_JUDGE,
    lexicon: str = "full",
    gate_words: GivenWords = None,
    quality: bool | str | None = None,
    audio: str | Path | None = None,
    skip_unusable: bool = False,
    keep_audio: bool = False,
    whole_clips: bool = False,
    ignore_controls: bool = False,
    target: float | None = None,
    tolerance: float = DEFAULT_TOLERANCE,
    group_by: str | Sequence[str] = (),
    verdict_for: str | None = None,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> Findings:
    """Audit a list into the folder `out`, or resume the run there. The keywords are `ittsdemo audit`'s options.

    `prompts` is whatever `read_prompts` takes, or a folder or zip of audio. `progress` is called with (stage, done,
    total). Setting `stop`, or Ctrl-C, ends the run early: the findings so far are written, and `Stopped` or the
    interrupt is raised.
    """
    if out is None:
        raise ArgumentError("run_audit() needs `out`, the folder for the run.")
    prompts, audio = list_and_audio(prompts, audio)
    settings = None if settings is None else as_names(settings)
    group_by = [group_by] if isinstance(group_by, str) else group_by
    quality = DEFAULT_PREDICTOR if quality is True else quality or None
    given = locals()
    asked = AuditOptions(**{field.name: given[field.name] for field in fields(AuditOptions)})
    with watched(progress, stop) as watch:
        return prepare_audit(read_prompts(prompts, columns, template, sheet, header_row, text), asked, watch).run(
            Path(out)
        )


@checked
def make_report(
    runs: Sequence[str | Path] | str | Path,
    out: str | Path,
    *,
    target: float | None = None,
    tolerance: float = DEFAULT_TOLERANCE,
    group_by: str | Sequence[str] = (),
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
    if target is not None:
        record["target"] = check_target(target)
    findings = Findings.of(clips, record, tolerance, [group_by] if isinstance(group_by, str) else group_by, verdict_for)
    from_store = paths[0].is_dir() and (folder / FILE).exists() and not record.get("edited")
    findings.write(folder, with_clips=from_store or not in_place)
    return findings
