"""Running an audit into a folder, or resuming the one that is there."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ittsdemo.audit.controls import run_controls
from ittsdemo.audit.plan import Gated, Plan
from ittsdemo.audit.sources import Job, Result, Source, Spoken
from ittsdemo.audit.store import FILE, Store
from ittsdemo.errors import InputError
from ittsdemo.progress import Progress, silent
from ittsdemo.prompts.prompt import PromptList
from ittsdemo.provenance import versions
from ittsdemo.seeds import digest
from ittsdemo.steering.calibration import format_alpha
from ittsdemo.steering.settings import Setting

_CHUNK = 512
# What may differ between a run and its resumption, or between its shards.
INCIDENTAL = ("input", "started", "versions", "controls", "notes")


def fill_run(
    folder: Path,
    prompts: PromptList,
    plan: Plan,
    source: Source,
    settings: Sequence[Setting],
    target: float = 0.5,
    keep_audio: bool = False,
    ignore_controls: bool = False,
    progress: Progress = silent,
) -> None:
    record = _record(prompts, plan, source, settings, target, keep_audio)
    with _claimed(folder), closing(Store(folder)) as store:
        if earlier := store.record():
            _check_same(earlier, record, folder)
        else:
            record["controls"] = {"status": "none"}
            if isinstance(source, Spoken):
                record["controls"] = run_controls(source.renderer, ignore_controls, progress)
            store.begin(record, {gated.prompt.id: prompt_fields(gated) for gated in plan.gated})
        done, total = len(store), record["planned_clips"]
        progress("Auditing", done, total)
        for jobs in job_chunks(plan, settings, done):
            for result in source.results(jobs, keep_audio):
                fields = clip_fields(result)
                if keep_audio:
                    fields["audio"] = _keep(result, folder)
                store.add(done, result.job[0].gated.prompt.id, fields)
                done += 1
                progress("Auditing", done, total)


def job_chunks(plan: Plan, settings: Sequence[Setting], skip: int = 0) -> Iterator[list[Job]]:
    jobs = islice(((slot, setting) for slot in plan.slots() for setting in settings), skip, None)
    # Chunks end between slots, so the settings of a bypassed prompt always share its one clip.
    size = _CHUNK // len(settings) * len(settings)
    chunk = list(islice(jobs, size - skip % len(settings)))
    while chunk:
        yield chunk
        chunk = list(islice(jobs, size))


def prompt_fields(gated: Gated) -> dict[str, Any]:
    prompt = gated.prompt
    fields = {name: getattr(prompt, name) for name in ("description", "text", "stratum", "descriptor")}
    fields |= {
        "bypass": int(bool(gated.requested)),
        "requested": gated.requested,
        "not_english": int(gated.not_english),
    }
    return fields | ({"file": prompt.file} if prompt.file else {}) | dict(prompt.extras)


def clip_fields(result: Result) -> dict[str, Any]:
    (slot, setting), clip = result.job, result.clip
    fields = {"setting": setting.name, "seed": slot.seed, **clip.judgement.as_json(), "repeat": slot.repeat}
    fields |= {"alpha": result.alpha, **clip.details, **dict(zip(("naturalness", "wer"), clip.scores, strict=False))}
    return fields | ({"fault": clip.fault} if clip.fault else {})


def _keep(result: Result, folder: Path) -> str:
    if result.clip.audio is None or result.clip.fault:
        return ""
    name = f"audio/{result.clip.key}.flac"
    if not (folder / name).exists():
        (folder / "audio").mkdir(exist_ok=True)
        draft = folder / "audio" / ".part"
        draft.write_bytes(result.clip.audio.encoded("FLAC"))
        draft.replace(folder / name)
    return name


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. A run needs a folder.")
    if not (folder / FILE).exists() and (folder / "clips.csv").exists():
        raise InputError(f"{folder} holds a clips.csv that this run would overwrite. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".lock", timeout=0):
            yield
    except Timeout as error:
        raise InputError("This audit is already running. Wait for it, or stop it first.") from error


def _record(
    prompts: PromptList, plan: Plan, source: Source, settings: Sequence[Setting], target: float, keep_audio: bool
) -> dict[str, Any]:
    calibration = next((setting.calibration for setting in settings if setting.calibration), None)
    steered = next((setting for setting in settings if setting.name == "global"), None)
    alpha = steered and calibration and (steered.alpha or calibration.alpha)
    return {
        **source.record,
        "setting_names": [setting.name for setting in settings],
        "calibration": calibration and {"hash": calibration.hash, "status": calibration.status},
        "alpha": format_alpha(alpha) if alpha else None,
        "target": target,
        "gate": plan.gate.lexicon,
        "seed": plan.seed,
        "repeats": plan.repeats,
        "min_clips": plan.min_clips,
        "limit": plan.limit,
        "shard": list(plan.shard),
        "keep_audio": keep_audio,
        "prompts": digest(*(digest(*gated.prompt, *gated[1:]) for gated in plan.gated)),
        "planned_clips": len(plan) * len(settings),
        "input": {
            "name": prompts.name,
            "sha256": prompts.sha256 or None,
            "prompts": len(prompts.prompts),
            "strata": list(dict.fromkeys(gated.prompt.stratum for gated in plan.gated)),
            "skipped_rows": len(prompts.skipped),
        },
        "notes": [setting.caveat for setting in settings if setting.caveat],
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": versions(),
    }


def _check_same(earlier: dict[str, Any], now: dict[str, Any], folder: Path) -> None:
    for name in now:
        if name not in INCIDENTAL and earlier.get(name) != now[name]:
            change = "other prompts" if name == "prompts" else f"{name} {earlier.get(name)}, not {now[name]}"
            raise InputError(
                f"{folder} holds a run with {change}. Resume it with the same inputs, or choose another folder."
            )
