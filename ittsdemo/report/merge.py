"""Opening run folders and clips.csv files, and joining several into one."""

import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, cast

import pandas as pd

from ittsdemo.audit.files import CLIPS, SUMMARY, our_summary, was_edited
from ittsdemo.audit.record import RunRecord, deciding
from ittsdemo.audit.short_clips import pooled
from ittsdemo.audit.store import FILE, Store
from ittsdemo.report.clip_table import read_clips
from ittsdemo.report.review import with_answers
from ittsdemo.runtime.errors import InputError

# Clips that differ in one of these do not measure the same thing.
_MUST_AGREE = ("model", "revision", "precision", "judge_revision", "adapter_version", "target", "gate", "gate_words")
_MUST_AGREE_IF_SET = ("calibration", "alpha", "quality")


class Run(NamedTuple):
    clips: pd.DataFrame
    record: RunRecord  # Empty for a bare CSV.


def stored_run(folder: Path) -> Run:
    """The clips as they were judged, with a listener's answers."""
    with closing(Store(folder)) as store:
        return Run(with_answers(store.clips(), folder), store.record() or {})


def open_run(path: Path) -> Run:
    """Where a run's clips.csv was edited, the edits count."""
    # SQLite cannot open its log in a folder that is read-only, but the run's clips.csv holds the same.
    if (path / FILE).is_file() and os.access(path, os.W_OK):
        with closing(Store(path)) as store:
            edited, record = was_edited(path, store), store.record() or {}
            clips = read_clips(path / CLIPS) if edited else store.clips()
            return Run(with_answers(clips, path), record | {"edited": edited})
    table = path / CLIPS if path.is_dir() else path
    if not table.is_file():
        raise InputError(f"{path} is neither a run folder nor a file of clips.")
    summary = table.with_name(SUMMARY)
    if table.name != CLIPS or not summary.is_file():
        return Run(read_clips(table), {})
    return Run(with_answers(read_clips(table), table.parent), _record_in(summary))


def _record_in(summary: Path) -> RunRecord:
    if not (saved := our_summary(summary.read_bytes())):
        raise InputError(
            f"{summary} is damaged, or is not a summary of format 1. Move it to report on the clips alone."
        )
    return cast(RunRecord, {name: value for name, value in saved.items() if name in RunRecord.__annotations__})


def merge_runs(paths: Sequence[Path], out: Path) -> Run:
    if not paths:
        raise InputError("Name at least one run folder or clips.csv.")
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("The same run or shard is repeated, which would count its clips twice.")
    runs = [open_run(path) for path in paths]
    records = [run.record for run in runs if run.record.get("model")]
    record = _merged_record(records) if records else runs[0].record
    if records and len(records) < len(runs):
        record["notes"] = [*record["notes"], "Some clips came from a bare CSV, to which this record may not apply."]
    for path, run in zip(paths, runs, strict=True):
        if "audio" in run.clips:  # Its paths are relative to its own folder.
            base = Path(os.path.relpath(path if path.is_dir() else path.parent, out))
            run.clips["audio"] = [(base / name).as_posix() if name else "" for name in run.clips.audio.fillna("")]
    clips = pd.concat([run.clips for run in runs if len(run.clips)] or [runs[0].clips], ignore_index=True)
    if {"prompt_id", "seed"} <= set(clips):
        keys = clips[["prompt_id", "seed", "setting"]].dropna().astype(str)
        if (repeated := keys.duplicated() & (keys.prompt_id != "")).any():
            raise InputError(f"{repeated.sum():,} clips are repeated across these runs, and would count twice.")
    return Run(clips, record)


def _merged_record(records: list[RunRecord]) -> RunRecord:
    _check_shards(records)
    merged: Any = dict(records[0])
    for name in (*_MUST_AGREE, *_MUST_AGREE_IF_SET):
        values = [record.get(name) for record in records if name in _MUST_AGREE or record.get(name)] or [None]
        if other := [value for value in values if value != values[0]]:
            raise InputError(f"These runs differ in {name} ({values[0]} and {other[0]}), so they cannot be pooled.")
        merged[name] = values[0]
    for name in ("seed", "repeats", "min_clips", "max_clips", "limit", "prompts"):
        merged[name] = _shared([record.get(name) for record in records])
    inputs = list({_reading(record["input"]): record["input"] for record in records}.values())
    if len(inputs) > 1:
        merged["input"] = {name: ", ".join(str(each.get(name)) for each in inputs) for name in ("name", "sha256")}
        for name in ("sheet", "columns", "template", "audio", "calibration"):
            merged["input"][name] = _shared([each.get(name) for each in inputs])
        merged["input"] |= {
            "prompts": sum(each["prompts"] for each in inputs),
            "skipped_rows": sum(each["skipped_rows"] for each in inputs),
            "exempt_rows": sum(each.get("exempt_rows", 0) for each in inputs),
            "exempt": [f"{each['name']}, {row}" for each in inputs for row in each.get("exempt", ())],
        }
    merged["input"] = merged["input"] | {"strata": _union(record["input"]["strata"] for record in records)}
    if checks := [record["short_clips"] for record in records if "short_clips" in record]:
        merged["short_clips"] = pooled(checks)
    return merged | {
        "shard": [1, 1],
        "edited": any(record.get("edited") for record in records),
        "planned_clips": sum(record["planned_clips"] for record in records),
        "setting_names": _union(record["setting_names"] for record in records),
        "notes": _union(record["notes"] for record in records),
        "controls": next(
            (each["controls"] for each in records if each["controls"]["status"] != "passed"), merged["controls"]
        ),
    }


def _reading(listed: Mapping[str, object]) -> str:
    """Two sheets or templates of one file are two lists."""
    return json.dumps([listed.get(name) for name in ("sha256", "sheet", "columns", "template", "audio")])


def _shared(values: list[Any]) -> Any:
    return values[0] if all(value == values[0] for value in values) else "several"


def _union(lists: Any) -> list[str]:
    return list(dict.fromkeys(item for items in lists for item in items))


def _check_shards(records: list[RunRecord]) -> None:
    splits: dict[tuple[str, int], Counter[int]] = {}
    for record in records:
        number, count = record["shard"]
        if count > 1:
            same = deciding(record) | {"shard": None, "size": [record.get("repeats"), record.get("min_clips")]}
            splits.setdefault((json.dumps(same, sort_keys=True), count), Counter())[number] += 1
    for (_, count), numbers in splits.items():
        if repeated := [str(number) for number, times in numbers.items() if times > 1]:
            raise InputError(f"Shard {', '.join(repeated)} of {count} is repeated.")
        if missing := [str(number) for number in range(1, count + 1) if number not in numbers]:
            other = ", or was run with other inputs" if len(splits) > 1 else ""
            raise InputError(f"Shard {', '.join(missing[:20])} of {count} is missing{other}.")
