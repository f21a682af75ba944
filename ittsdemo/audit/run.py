"""Running an audit into a folder, or resuming the one that is there."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ittsdemo.audit.controls import Controls, run_controls
from ittsdemo.audit.files import CLIPS, check_report_files, was_edited
from ittsdemo.audit.plan import Plan
from ittsdemo.audit.record import RunRecord, check_same
from ittsdemo.audit.sources import Job, Result, Source, Spoken
from ittsdemo.audit.store import FILE, Store
from ittsdemo.runtime.errors import InputError, UserError
from ittsdemo.runtime.paths import check_replaceable
from ittsdemo.runtime.progress import Progress
from ittsdemo.steering.gated_prompt import GatedPrompt
from ittsdemo.steering.settings import Setting

_CHUNK = 512
_FAULTS_TO_GIVE_UP = 50  # When not one clip has come before them.


def fill_run(
    folder: Path,
    record: RunRecord,
    plan: Plan,
    source: Source,
    settings: Sequence[Setting],
    ignore_controls: bool,
    progress: Progress,
    on_clip: Callable[[], None],
) -> int:
    """Make the clips that the run lacks, and try again those for which no audio came. Gives how many it had."""
    with _locked(folder), closing(Store(folder)) as store:
        if earlier := store.record():
            check_same(earlier, record, folder)
            # The same prompts may have come from a file with another name this time.
            store.amend(record := earlier | {"input": record["input"]})
        stored, faulty, total = len(store), store.faulty(), record["planned_clips"]
        done = kept = stored - len(faulty)
        if done == total:
            return kept
        if was_edited(folder, store):
            raise InputError(
                f"{folder / CLIPS} was edited, and adding clips would undo that. Move it elsewhere to resume the run, "
                "or use `ittsdemo report` on it as it is."
            )
        _check_controls(store, record, plan, source, ignore_controls, progress)
        if faulty:  # Once those rows change in the store, the old file would pass for an edited one.
            (folder / CLIPS).unlink(missing_ok=True)

        progress("Auditing", done, total)
        any_audio = kept > 0
        for chunk in job_chunks(plan, settings):
            jobs = {position: job for position, job in chunk.items() if position >= stored or position in faulty}
            for position, result in zip(jobs, source.results(list(jobs.values()), record["keep_audio"]), strict=True):
                fields = clip_fields(result) | ({"audio": _keep(result, folder)} if record["keep_audio"] else {})
                store.add(position, result.job[0].gated.prompt.id, fields)
                done, any_audio = done + 1, any_audio or not result.clip.fault
                if not any_audio and done == min(total, _FAULTS_TO_GIVE_UP):
                    raise UserError(
                        f"None of the first {done} clips had audio. Once that is mended, the same run tries them "
                        f"again. {result.clip.fault}"
                    )
                progress("Auditing", done, total)
                on_clip()
        return kept


def _check_controls(
    store: Store, record: RunRecord, plan: Plan, source: Source, ignore: bool, progress: Progress
) -> None:
    """They run again on resuming, since a remote model may have changed. An override stays on the record."""
    overridden = record.get("controls", {}).get("status") == "overridden"
    if not overridden:
        controls = Controls(status="none")
        if isinstance(source, Spoken):
            controls = run_controls(source.renderer, plan.gated, ignore, progress)
        record = record | {"controls": controls}
    if store.record():
        store.amend(record)
    else:
        has_speakers = any(gated.prompt.speaker for gated in plan.gated)
        store.begin(record, {gated.prompt.id: prompt_fields(gated, has_speakers) for gated in plan.gated})


def job_chunks(plan: Plan, settings: Sequence[Setting]) -> Iterator[dict[int, Job]]:
    """Jobs by their position. Chunks end between draws, so the settings of a bypassed prompt share its one clip."""
    jobs = enumerate((draw, setting) for draw in plan.draws() for setting in settings)
    while chunk := dict(islice(jobs, _CHUNK // len(settings) * len(settings))):
        yield chunk


def prompt_fields(gated: GatedPrompt, has_speakers: bool) -> dict[str, Any]:
    prompt = gated.prompt
    fields = {name: getattr(prompt, name) for name in ("description", "text", "stratum", "descriptor")}
    fields |= {
        "bypass": int(gated.bypass),
        "requested": gated.requested,
        "not_english": int(gated.not_english),
    }
    fields |= {"file": prompt.file} if prompt.file else {}
    fields |= {"speaker": prompt.speaker, "shared_draw": int(bool(prompt.speaker))} if has_speakers else {}
    return fields | ({} if prompt.steer else {"steer": "no"}) | dict(prompt.extras)


def clip_fields(result: Result) -> dict[str, Any]:
    (draw, setting), clip = result.job, result.clip
    fields = {"setting": setting.name, "seed": draw.seed, **clip.judgement.as_json(), "repeat": draw.repeat}
    fields |= {"alpha": result.alpha, **clip.details, **result.scores}
    fields |= {"clip_key": clip.key[:16], "cut_off": int(clip.cut_off)}
    return fields | ({"fault": clip.fault} if clip.fault else {})


def _keep(result: Result, folder: Path) -> str:
    if result.clip.audio is None or result.clip.fault:
        return ""
    name = f"audio/{result.clip.key}.flac"
    if not (folder / name).exists():
        (folder / "audio").mkdir(exist_ok=True)
        draft = folder / "audio" / f".{result.clip.key}.part"
        draft.write_bytes(result.clip.audio.encoded("FLAC"))
        draft.replace(folder / name)
    return name


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. A run needs a folder.")
    check_report_files(folder)
    check_replaceable(folder / CLIPS, lambda table: (folder / FILE).exists())
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / f".{FILE}.lock", timeout=0):
            yield
    except Timeout as error:
        raise InputError("This audit is already running. Wait for it, or stop it first.") from error
