"""Running an audit into a folder, or resuming the one that is there."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ittsdemo.audit.controls import Controls, run_controls
from ittsdemo.audit.files import CLIPS, check_report_files, was_edited
from ittsdemo.audit.plan import Plan
from ittsdemo.audit.record import RunRecord, check_same, topped_up
from ittsdemo.audit.rounds import OpenGroups, Rounds
from ittsdemo.audit.short_clips import COLUMN as SHORT
from ittsdemo.audit.sources import Job, Result, Source, Spoken
from ittsdemo.audit.store import FILE, Held, Key, Store
from ittsdemo.runtime.errors import InputError, UserError
from ittsdemo.runtime.paths import check_replaceable
from ittsdemo.runtime.progress import Progress
from ittsdemo.steering.gated_prompt import GatedPrompt
from ittsdemo.steering.settings import Setting

_FAULTS_TO_GIVE_UP = 50  # When not one clip has come before them.


def fill_run(
    folder: Path,
    record: RunRecord,
    plan: Plan,
    source: Source,
    settings: Sequence[Setting],
    ignore_controls: bool,
    open_groups: OpenGroups,
    progress: Progress,
) -> int:
    """Make the clips that the run lacks, and try again those for which no audio came. Gives how many it had."""
    with _locked(folder), closing(Store(folder)) as store:
        fill = partial(_fill, folder, store, record, plan, source, settings, ignore_controls, open_groups, progress)
        kept = fill()
        if source.short_clips and source.short_clips.agreement["poor"]:
            fill()  # The short clips that came before that was known are now made whole.
        return kept


def _fill(
    folder: Path,
    store: Store,
    record: RunRecord,
    plan: Plan,
    source: Source,
    settings: Sequence[Setting],
    ignore_controls: bool,
    open_groups: OpenGroups,
    progress: Progress,
) -> int:
    held, earlier, short = store.held(), store.record(), source.short_clips
    if earlier:
        check_same(earlier, record, folder)
    record = topped_up(earlier, record, len(held), sum(not plan.has(*key[:2]) for key in held))
    if short and "short_clips" in record:
        short.agreement = record["short_clips"].copy()
    again = [key for key, clip in held.items() if clip.faulty]
    if "short_clips" in record and (not short or short.agreement["poor"]):
        again += _short_keys(store)
    done = kept = len(held) - len(again)
    chunks = _missing_jobs(store, held, again, plan, settings, open_groups, source.jobs_at_once)
    if first := next(chunks, None):
        if was_edited(folder, store):
            raise InputError(
                f"{folder / CLIPS} was edited, and adding clips would undo that. Move it elsewhere to resume the "
                "run, or use `ittsdemo report` on it as it is."
            )
        record = _checked_controls(store, record, plan, source, ignore_controls, progress)
        if again:  # Once those rows change in the store, the old file would pass for an edited one.
            (folder / CLIPS).unlink(missing_ok=True)
        progress("Auditing", done, total := record["planned_clips"])
        any_audio = kept > 0
        for jobs in chain([first], chunks):
            for result in source.results(jobs, record["keep_audio"]):
                is_shortening = short and (short.agreement["checked"] or SHORT in result.clip.details)
                if short and is_shortening and short.agreement != record.get("short_clips"):
                    store.amend(record := record | {"short_clips": short.agreement.copy()})
                fields = clip_fields(result) | ({"audio": _keep(result, folder)} if record["keep_audio"] else {})
                position, _ = held.setdefault(key := _key(result.job), Held(len(held), faulty=False))
                store.add(position, key[0], fields)
                done, any_audio = done + 1, any_audio or not result.clip.fault
                if not any_audio and done == min(total, _FAULTS_TO_GIVE_UP):
                    raise UserError(
                        f"None of the first {done} clips had audio. Once that is mended, the same run tries them "
                        f"again. {result.clip.fault}"
                    )
                progress("Auditing", done, total)
    store.amend(record | {"planned_clips": len(held)})
    return kept


def _short_keys(store: Store) -> list[Key]:
    """Those that went on are among them. If only they were kept, uncertain voices would count too often."""
    clips = store.clips().reindex(columns=["prompt_id", "repeat", "setting", SHORT])
    return [key[:3] for key in clips.dropna().itertuples(index=False, name=None)]


def _key(job: Job) -> Key:
    return job[0].gated.prompt.id, job[0].repeat, job[1].name


def _missing_jobs(
    store: Store,
    held: Mapping[Key, Held],
    again: Sequence[Key],
    plan: Plan,
    settings: Sequence[Setting],
    open_groups: OpenGroups,
    at_once: int,
) -> Iterator[list[Job]]:
    """A chunk must be in the store and in `held` before the next is asked for."""
    by_name = {setting.name: setting for setting in settings}

    def in_chunks(jobs: Iterator[Job]) -> Iterator[list[Job]]:
        # Chunks end between draws, so the settings of a bypassed prompt share its one clip.
        while chunk := list(islice(jobs, at_once // len(settings) * len(settings))):
            yield chunk

    def jobs_of(keys: Sequence[Key], audit_round: int | None) -> Iterator[Job]:
        return ((plan.draw(each, repeat, audit_round), by_name[name]) for each, repeat, name in keys)

    audit_round = store.last_round() or (None if plan.max_clips is None else 1)
    yield from in_chunks(jobs_of(again, audit_round))
    if plan.max_clips is None:
        planned = ((draw, setting) for draw in plan.draws() for setting in settings)
        yield from in_chunks(job for job in planned if _key(job) not in held)
        return
    rounds, begun = Rounds(plan, list(by_name), open_groups), audit_round or 1
    for number in count(begun):
        clips = store.clips()
        wanted = rounds.next_round(clips[~clips.audit_round.ge(number)] if "audit_round" in clips else clips)
        keys = [key for key in wanted if key not in held][: max(0, plan.max_clips - len(held))]
        if not keys and number > begun:
            return
        yield from in_chunks(jobs_of(keys, number))


def _checked_controls(
    store: Store, record: RunRecord, plan: Plan, source: Source, ignore: bool, progress: Progress
) -> RunRecord:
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
    return record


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
    fields |= {} if prompt.target is None else {"row_target": prompt.target}
    return fields | ({} if prompt.steer else {"steer": "no"}) | dict(prompt.extras)


def clip_fields(result: Result) -> dict[str, Any]:
    (draw, setting), clip = result.job, result.clip
    fields = {"setting": setting.name, "seed": draw.seed, **clip.judgement.as_json(), "repeat": draw.repeat}
    fields |= {"alpha": result.alpha, **clip.details, **result.scores}
    fields |= {"clip_key": clip.key[:16], "cut_off": int(clip.cut_off)}
    fields |= {"audit_round": draw.audit_round} if draw.audit_round else {}
    fields |= {"reason": clip.judgement.reason} if clip.judgement.reason else {}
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
